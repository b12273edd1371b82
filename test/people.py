"""Simulated people for tests, in a level camera's optical frame."""

from itertools import groupby, pairwise

import numpy as np

from geodesic_pose_prior import Skeleton, Tracker
from geodesic_pose_prior.body import bones
from geodesic_pose_prior.body.bones import ARM_BONES, AT_EASE, LEG_BONES, SPINE
from geodesic_pose_prior.body.joints import RIGHT_ARM
from geodesic_pose_prior.common.arrays import unit
from geodesic_pose_prior.simulation.scene import Actor, Cue, Scene

LEVEL = Scene((), camera_pitch=0.0)


def acted(*cues, rate=30, size=1.0):
    """Joints (T, 15, 3) from the first cue to the last."""
    actor = Actor(cues, size)
    times = np.arange(cues[0].time, cues[-1].time, 1 / rate)
    return LEVEL.to_optical(np.array([actor.joints(time) for time in times]))


def posing(pose="standing", x=3.0, y=0.0, heading=np.pi, size=1.0):
    """One pose (15, 3)."""
    return acted(Cue(0, x, y, heading, pose), Cue(0.01, x, y, heading, pose), size=size)[0]


def bent(spine=0, thighs=(0, 0), shins=(0, 0), apart=0, arms=None, size=1.0):
    """A pose from degrees ahead of hanging (the spine: of upright), and left arm directions."""
    directions = AT_EASE.copy()
    directions[SPINE] = directions[bones.SKULL] = (
        np.sin(np.radians(spine)),
        0,
        np.cos(np.radians(spine)),
    )
    for leg, side, pitches in zip(LEG_BONES, (1, -1), np.radians([thighs, shins]).T, strict=True):
        sideways = np.full(2, side * np.tan(np.radians(apart)))
        directions[leg] = np.column_stack([np.sin(pitches), sideways, -np.cos(pitches)])
    if arms is not None:
        directions[ARM_BONES] = arms, np.multiply(arms, (1, -1, 1))
    joints = bones.posed(unit(directions), size * bones.ADULT_BONES_M)
    return LEVEL.to_optical(joints * (-1, -1, 1) + (3, 0, 1))


def on_the_floor(joints, height=0.0):
    """Moved up or down until its lowest joint is an ankle's height above that."""
    sole = LEVEL.to_optical(np.array([3, 0, height + bones.ANKLE_HEIGHT_M]))[1]
    return np.add(joints, (0, sole - joints[:, 1].max(), 0))


def right_arm(upper, fore, body=None):
    """Directions are those of a left arm."""
    joints = bent() if body is None else body.copy()
    arm = bent(arms=[upper, fore])[RIGHT_ARM]
    joints[RIGHT_ARM] = arm - arm[0] + joints[RIGHT_ARM[0]]
    return joints


def through(*poses, seconds=1.0, rate=30):
    """Moves evenly from each pose to the next."""
    shares = np.arange(round(seconds * rate))[:, None, None] / round(seconds * rate)
    return np.concatenate([(1 - shares) * a + shares * b for a, b in pairwise(poses)])


def held(pose="standing", seconds=2.0, rate=30, **place):
    return np.repeat(posing(pose, **place)[None], round(seconds * rate), axis=0)


def walking(rate=30, seconds=4.0):
    return acted(Cue(0, 3, -1.5, np.pi / 2), Cue(seconds, 3, 1.5, np.pi / 2), rate=rate)


def raising(rate=30, duration=0.4, pose="right_hand_raised"):
    """Stands for 2 s, takes `duration` to make the pose, and holds it until 4 s."""
    stages = (0, "standing"), (2, "standing"), (2 + duration, pose), (4, pose)
    return acted(*(Cue(time, 3, 0, pose=name) for time, name in stages), rate=rate)


def noisy(joints, deviation=0.01, seed=0):
    return joints + np.random.default_rng(seed).normal(0, deviation, joints.shape)


def track(stream, rate=30, tracker=None):
    """Each frame's people. A frame is one body's joints, or a list of skeletons."""
    tracker = tracker or Tracker()
    return [
        tracker.update(index / rate, frame if isinstance(frame, list) else [Skeleton(1, frame)])
        for index, frame in enumerate(stream)
    ]


def tracked_joints(stream, rate=30, tracker=None):
    """(T, 15, 3), NaN until the person is reported."""
    nobody = np.full((15, 3), np.nan)
    return np.array([p[0].joints if p else nobody for p in track(stream, rate, tracker)])


def distances(a, b):
    return np.linalg.norm(a - b, axis=-1)


def labels(stream, model, rate=30, **options):
    labeller = model.labeller(**options)
    return [labeller.update(index / rate, joints) for index, joints in enumerate(stream)]


def in_turn(values):
    """Each value that starts an event."""
    return [value for value, _ in groupby(values) if value not in ("", "unknown")]


def names(stream, model, **options):
    return in_turn(label.name for label in labels(stream, model, **options))
