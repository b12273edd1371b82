"""Clusters beside k-means and a one-level mixture, on people left out of the fit."""

import time

import numpy as np
from sklearn.cluster import KMeans
from sklearn.svm import LinearSVC

from geodesic_pose_prior import KeyPoses
from geodesic_pose_prior.body import bones
from geodesic_pose_prior.body.joints import TORSO
from geodesic_pose_prior.body.level import Z_UP, turns

from ..data import Data, clips
from ..tables import print_table

HALVES = ("1", "3", "5"), ("2", "4", "6")


def normalised(joints):
    """Without position, heading or size."""
    vectors = bones.to_bones(joints)
    size = (
        np.linalg.norm(vectors[:, : bones.N_BONES], axis=2).sum(axis=1) / bones.ADULT_BONES_M.sum()
    )
    return (joints - joints[:, [TORSO]]) @ turns(bones.headings(vectors)) / size[:, None, None]


def k_means(training, joints, size, seed):
    training, joints = (normalised(each).reshape(len(each), -1) for each in (training, joints))
    return KMeans(size, n_init=1, random_state=seed).fit(training).predict(joints)


def two_level(training, joints, size, seed):
    return KeyPoses.fit([training], Z_UP, size, seed).predict(joints, Z_UP)


def twelve_cells(training, joints, size, seed):
    return KeyPoses.fit([training], Z_UP, size, seed, n_cells=12).predict(joints, Z_UP)


def one_level(training, joints, size, seed):
    return KeyPoses.fit([training], Z_UP, size, seed, one_level=True).predict(joints, Z_UP)


def histograms(labels, size):
    parts = labels, *np.array_split(labels, 2)
    return np.sqrt(
        np.concatenate([np.bincount(part, minlength=size) / len(part) for part in parts])
    )


def error_and_spread(takes, method, frames, size, half, seed):
    lengths = [len(take.time) for take in takes]
    joints = np.concatenate([take.level_joints() for take in takes])
    known, actions = np.isin([t.subject for t in takes], half), np.array([t.label for t in takes])
    seen = np.repeat(known, lengths)
    labels = method(
        np.random.default_rng(seed).permutation(joints[seen])[:frames], joints, size, seed
    )
    features = np.array(
        [histograms(each, size) for each in np.split(labels, np.cumsum(lengths)[:-1])]
    )
    right = (
        LinearSVC(C=10)
        .fit(features[known], actions[known])
        .score(features[~known], actions[~known])
    )
    poses, labels = normalised(joints[~seen]), labels[~seen]
    for cluster in np.unique(labels):
        poses[labels == cluster] -= poses[labels == cluster].mean(axis=0)
    return 100 * (1 - right), 1000 * np.linalg.norm(poses, axis=2).mean()


def discovery(data: Data):
    """Gesture errors and spread on utd_mhad, and the time to fit an hour."""
    takes, rows = [*clips(data, "utd_mhad").values()], []
    for frames, size in ((2000, 32), (None, 64)):
        for method, seeds in ((k_means, 10), (one_level, 1), (two_level, 5), (twelve_cells, 5)):
            trials = [(half, seed) for half in HALVES for seed in range(seeds)]
            results = [error_and_spread(takes, method, frames, size, *trial) for trial in trials]
            rows.append((frames or "all", size, method.__name__, *np.mean(results, axis=0)))
    print_table(("Frames", "Clusters", "Method", "Gesture errors, %", "Spread, mm"), rows)

    hour = np.concatenate([c.level_joints() for c in [*takes, *clips(data, "cmu").values()]])[
        :108_000
    ]
    began = time.perf_counter()
    count = KeyPoses.fit([hour], Z_UP).n_clusters
    print(f"An hour gave {count} clusters in {time.perf_counter() - began:.0f} s.")
