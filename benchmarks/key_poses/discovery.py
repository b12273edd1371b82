"""Clusters beside k-means and a one-level mixture, on people left out of the fit."""

import time
from collections import Counter, defaultdict
from itertools import compress

import numpy as np
from sklearn.cluster import KMeans
from sklearn.svm import LinearSVC

from geodesic_pose_prior import KeyPoses
from geodesic_pose_prior.body import bones
from geodesic_pose_prior.body.joints import TORSO
from geodesic_pose_prior.body.level import Z_UP, turns

from ..data import Data, clips
from ..tables import print_table
from .streams import labelled

JUDGED = [bones.SPINE, *bones.LIMB_BONES.ravel()]
POSED = {
    "ui_prmd": ["exercise"],
    "utd_mhad": ["06", "07", "18", "19", "25", "26", "27"],
    "kard": ["bend", "drink", "phone", "sit down", "kick", "wave", "umbrella"],
    "everyday/msrc12": ["goggles", "had enough", "shoot", "duck", "bow", "push", "lift"],
    "everyday/hdm05": ["floor", "squat"],
}
HALVES = ("1", "3", "5"), ("2", "4", "6")


def normalised(joints):
    """Without position, heading or size."""
    vectors = bones.to_bones(joints)
    size = (
        np.linalg.norm(vectors[:, : bones.N_BONES], axis=2).sum(axis=1) / bones.ADULT_BONES_M.sum()
    )
    return (joints - joints[:, [TORSO]]) @ turns(bones.headings(vectors)) / size[:, None, None]


def k_means(training, joints, size, seed):
    both = np.concatenate(training), joints
    training, joints = (normalised(each).reshape(len(each), -1) for each in both)
    return KMeans(size, n_init=1, random_state=seed).fit(training).predict(joints)


def two_level(training, joints, size, seed):
    return KeyPoses.fit(training, Z_UP, size, seed).predict(joints, Z_UP)


def chosen_cells(training, joints, size, seed):
    return KeyPoses.fit(training, Z_UP, size, seed, n_cells=0).predict(joints, Z_UP)


def one_level(training, joints, size, seed):
    return KeyPoses.fit(training, Z_UP, size, seed, one_level=True).predict(joints, Z_UP)


def histograms(labels, size):
    parts = labels, *np.array_split(labels, 2)
    return np.sqrt(
        np.concatenate([np.bincount(part, minlength=size) / len(part) for part in parts])
    )


def error_and_spread(takes, method, size, half, seed):
    lengths = [len(take.time) for take in takes]
    joints = np.concatenate([take.level_joints() for take in takes])
    known, actions = np.isin([t.subject for t in takes], half), np.array([t.label for t in takes])
    seen = np.repeat(known, lengths)
    labels = method([t.level_joints() for t in takes if t.subject in half], joints, size, seed)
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


def peak_frames(joints):
    """The eighth of a take that is furthest from standing at ease."""
    departures = ((bones.pose_directions(joints) - bones.AT_EASE)[:, JUDGED] ** 2).sum(axis=(1, 2))
    departures = np.convolve(departures, np.ones(5), "same")
    return joints[departures >= np.percentile(departures, 88)]


def named_right(takes, method, teachers, seed):
    """Each cluster is named by the commonest label of the teachers' peaks in it."""
    peaks, is_known = (
        [peak_frames(joints) for *_, joints in takes],
        [who in teachers for who, *_ in takes],
    )
    training = [joints for who, _, joints in takes if who in teachers]
    found = method(training, np.concatenate(peaks), 32, seed)
    found = np.split(found, np.cumsum([*map(len, peaks)])[:-1])
    votes = defaultdict(Counter)
    for (_, label, _), clusters in compress(zip(takes, found, strict=True), is_known):
        for cluster in clusters:
            votes[cluster][label] += 1 / len(clusters)
    names = {cluster: own.most_common(1)[0][0] for cluster, own in votes.items()}
    return np.mean(
        [
            np.mean([names.get(cluster) == label for cluster in clusters])
            for (who, label, _), clusters in zip(takes, found, strict=True)
            if who not in teachers
        ]
    )


def named_clusters(data):
    rows = []
    for name, labels in POSED.items():
        takes = [(c.subject, c.label, c.level_joints()) for c in labelled(data, name, labels)]
        takes = [
            (who, label, own[np.isfinite(own).all(axis=(1, 2))][:900]) for who, label, own in takes
        ]
        people = sorted({who for who, *_ in takes})
        halves = people[::2], people[1::2], people[:3], people[-3:]
        scores = [
            100 * np.mean([named_right(takes, method, half, n) for n, half in enumerate(halves)])
            for method in (k_means, two_level)
        ]
        rows.append((f"`{name}`", len({label for _, label, _ in takes}), *scores))
    means = np.mean([row[2:] for row in rows], axis=0)
    print_table(("Set", "Poses", "k-means, %", "Ours, %"), [*rows, ("Mean", "", *means)], digits=0)


def discovery(data: Data):
    """Gesture errors and spread on utd_mhad, and the time to fit an hour."""
    takes, rows = [*clips(data, "utd_mhad").values()], []
    for size in (32, 64):
        for method, seeds in ((k_means, 10), (one_level, 1), (two_level, 5), (chosen_cells, 5)):
            trials = [(half, seed) for half in HALVES for seed in range(seeds)]
            results = [error_and_spread(takes, method, size, *trial) for trial in trials]
            rows.append((size, method.__name__, *np.mean(results, axis=0)))
    print_table(("Clusters", "Method", "Gesture errors, %", "Spread, mm"), rows)

    named_clusters(data)
    hour = np.concatenate([c.level_joints() for c in [*takes, *clips(data, "cmu").values()]])[
        :108_000
    ]
    began = time.perf_counter()
    count = KeyPoses.fit([hour], Z_UP).n_clusters
    print(f"An hour gave {count} clusters in {time.perf_counter() - began:.0f} s.")
