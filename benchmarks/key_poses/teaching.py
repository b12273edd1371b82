"""Poses taught by one person, and made by others."""

import copy

import numpy as np

from geodesic_pose_prior import KeyPoses
from geodesic_pose_prior.body.bones import ARM_BONES, LEG_BONES, pose_directions
from geodesic_pose_prior.body.level import Z_UP

from ..data import Data, clips
from ..tables import print_table
from .streams import labels_of, runs

# A recording, and the bones whose greatest departure from its start is the pose.
POSES = {
    "knee lifted": ("ui_prmd", "m02_s0{}", LEG_BONES),
    "leg raised straight": ("ui_prmd", "m06_s0{}", LEG_BONES),
    "side lunge": ("ui_prmd", "m04_s0{}", LEG_BONES),
    "deep squat": ("ui_prmd", "m01_s0{}", LEG_BONES),
    "arm back": ("ui_prmd", "m08_s0{}", ARM_BONES),
    "arm ahead": ("ui_prmd", "m10_s0{}", ARM_BONES),
    "arms crossed": ("utd_mhad", "a6_s{}_t1", ARM_BONES),
    "pushing": ("utd_mhad", "a18_s{}_t1", ARM_BONES),
    "seated": ("utd_mhad", "a25_s{}_t1", LEG_BONES),
}


def peak(clip, part):
    """The median of the seven frames around the pose, held for a second."""
    joints = clip.level_joints()
    poses = pose_directions(joints)[:, part.ravel()]
    departure = np.convolve(((poses - poses[0]) ** 2).sum(axis=(1, 2)), np.ones(7), "valid")
    start = np.abs(departure - np.percentile(departure, 95)).argmin()
    return np.repeat(np.median(joints[start : start + 7], axis=0)[None], 30, axis=0)


def teaching(data: Data):
    """How often others are recognised, and how often walking or bowing is."""
    sets = {name: clips(data, name) for name in ("ui_prmd", "utd_mhad", "cmu", "accad")}
    walks = [c for c in sets["cmu"].values() if c.label == "walk"][::6]
    lifts = [c for name, c in sets["accad"].items() if "PickUpBox" in name]
    others = [clip.level_joints() for clip in walks + lifts]
    shipped, rows = KeyPoses.load(), []
    everyone = {
        name: [
            peak(c, part)
            for person in range(1, 8)
            if (c := sets[source].get(pattern.format(person)))
        ]
        for name, (source, pattern, part) in POSES.items()
    }
    for name, takes in everyone.items():
        known, confused, fired = [], [], 0
        wrong = [take for other, theirs in everyone.items() if other != name for take in theirs]
        for take in takes:
            model = copy.copy(shipped)
            # Some of these people are left-handed.
            model.teach("taught", take, Z_UP, mirror=True)
            known += [labels_of(model, t)[-1].name == "taught" for t in takes if t is not take]
            confused += [labels_of(model, t[:9])[-1].name == "taught" for t in wrong]
            for joints in others:
                fired += sum(
                    n == "taught" for n, _, _ in runs(x.name for x in labels_of(model, joints))
                )
        rows.append((name, len(known), 100 * np.mean(known), 100 * np.mean(confused), fired))
    _, pairs, *shares, fired = zip(*rows, strict=True)
    rows.append(("all", sum(pairs), *np.average(shares, axis=1, weights=pairs), sum(fired)))
    heading = (
        "Pose",
        "Pairs of people",
        "Recognised, %",
        "Fired on other poses, %",
        "In walks and bows",
    )
    print_table(heading, rows)
