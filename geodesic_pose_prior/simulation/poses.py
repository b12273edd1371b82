"""Poses of everyday life, made from recorded ones, with arms and legs recombined."""

from enum import Enum, auto

import numpy as np
from numpy.random import Generator

from ..body import bones
from ..body.joints import LIMBS, mirrored
from ..body.level import rotations
from ..common.arrays import Array, unit

_TYPES_OF_BONE = np.array([0, 1, 2, 3, 4, 5, 4, 5, 6, 7, 6, 7])
_SIDES = np.array([(1, 1, 1), (1, -1, 1)])
_FLESH_M = np.array([0.1, 0.1, 0.1, *[0.07, 0.05, 0.04] * 2, *[0.09, 0.06, 0.08] * 2])

# A left upper arm and forearm, with x ahead, y outwards and z up.
_DELIBERATE_ARMS = np.array([
    ((0.25, 0.5, 0.85), (0.15, 0.05, 1)),  # Raised.
    ((0.3, 0.9, -0.2), (0.15, 0.1, 1)),  # Raised from the elbow.
    ((0.03, 1, 0), (0.1, 1, 0.03)),  # Out.
    ((1, 0.2, -0.1), (1, 0, 0.1)),  # Ahead.
    ((0.45, 0, -0.9), (0.25, -1, 0.2)),  # Crossed.
    ((-0.2, 0.7, -0.7), (0.3, -0.6, -0.7)),  # On the hip.
    ((0.35, 0.1, -1), (0.5, -0.55, 0.7)),  # Before the chest.
    ((0.8, 0.25, -0.35), (0.15, -0.35, 1)),  # Before the face.
    ((0.3, 0.85, 0.5), (0, -0.7, 0.7)),  # Over the head.
    ((0.3, 0.15, -1), (1, -0.3, 0)),  # At a desk.
])  # fmt: skip


class Support(Enum):
    """What a pose rests on."""

    FLOOR = auto()
    SEAT = auto()
    FLOOR_OR_BED = auto()


def rarities(directions: Array) -> Array:
    """Odds for poses (T, 12, 3): half go by how often a pose occurs, and half favour rare ones."""
    ends = bones.posed(directions)[:, LIMBS[:, 2]].reshape(len(directions), -1)
    _, cell, counts = np.unique(
        np.rint(ends / 0.3), axis=0, return_inverse=True, return_counts=True
    )
    upright = np.where(directions[:, 0, 2] > 0.6, 1, 0.25)
    rare = upright * counts[cell.ravel()] ** -0.7
    return (rare / rare.sum() + upright / upright.sum()) / 2


class Poses:
    """`directions` (T, 12, 3) are real poses without their heading."""

    def __init__(self, directions: Array) -> None:
        self._directions, self._edges = directions, np.cumsum(rarities(directions))

    def draw(self, rng: Generator) -> tuple[Array, Support]:
        """Joints that face along x, with the pelvis above the origin and their flesh on z = 0."""
        pose, support, chance = self._real(rng), Support.FLOOR, rng.random()
        if chance < 0.27:
            pose, support = _seated(pose, rng), Support.SEAT
        elif chance < 0.32:
            pose = _getting_up(pose, rng)
        elif chance < 0.38:
            pose = _athletic(pose, rng)
        if pose[bones.SPINE, 2] > 0.75:
            self._vary_arms(pose, support is Support.SEAT, rng)
        pose = unit(pose + rng.normal(0, 0.035, pose.shape))
        if chance > 0.86:
            pose, support = _lying(pose, rng), Support.FLOOR_OR_BED
        size = rng.uniform(0.58, 0.9) if rng.random() < 0.1 else rng.normal(1, 0.055)
        lengths = size * bones.ADULT_BONES_M * rng.normal(1, 0.045, 8)[_TYPES_OF_BONE]
        joints = bones.posed(pose, lengths)
        joints[:, 2] -= (joints[:, 2] - size * _FLESH_M).min()
        return mirrored(joints) if rng.random() < 0.5 else joints, support

    def _vary_arms(self, pose: Array, is_seated: bool, rng: Generator) -> None:
        alike = _made_up_arm(rng) if rng.random() < 0.12 else None
        for arm, side in zip(bones.ARM_BONES, _SIDES, strict=True):
            chance = rng.random()
            if alike is not None:
                pose[arm] = alike * side
            elif chance < 0.08:
                pose[arm] = (_DELIBERATE_ARMS[rng.integers(2)] + rng.normal(0, 0.25, (2, 3))) * side
            elif chance < 0.25:
                pose[arm] = _made_up_arm(rng) * side
            elif chance < 0.37 and (other := self._real(rng))[0, 2] > 0.9:
                pose[arm] = other[arm]
            elif is_seated and chance < 0.8:
                pose[arm] = (_DELIBERATE_ARMS[-1] + rng.normal(0, 0.25, (2, 3))) * side

    def _real(self, rng: Generator) -> Array:
        return self._directions[np.searchsorted(self._edges[:-1], rng.random())].copy()


def _made_up_arm(rng: Generator) -> Array:
    if rng.random() < 0.6:
        return rng.choice(_DELIBERATE_ARMS) + rng.normal(0, rng.uniform(0.05, 0.25), (2, 3))
    upper = unit(rng.normal((0.5, 0.6, 0), 0.6))
    upper[1] = max(upper[1], -0.5 * max(upper[0], 0))  # Not through the chest.
    return np.array([upper, upper * rng.uniform(0, 1.5) + rng.normal((0.5, -0.2, 0.4), 0.5)])


def _leaning(pose: Array, angle: float, rng: Generator) -> None:
    nod = angle + rng.uniform(-0.1, 0.5) - 0.3 * angle
    spine, skull = ((np.sin(own), 0, np.cos(own)) for own in (angle, nod))
    pose[:4] = unit(np.array([spine, skull, (0, 1, 0), (0, 1, 0)]) + rng.normal(0, 0.08, (4, 3)))


def _seated(pose: Array, rng: Generator) -> Array:
    _leaning(pose, rng.normal(0.05, 0.3), rng)
    slope, reach = rng.normal(-0.15, 0.15), rng.normal(0.1, 0.45)
    for leg, side in zip(bones.LEG_BONES, (1, -1), strict=True):
        pose[leg] = (
            (1, side * rng.normal(0.15, 0.18), slope),
            (reach + rng.normal(0, 0.2), rng.normal(0, 0.15), -1),
        )
    if rng.random() < 0.15:  # One leg over the other.
        pose[bones.LEG_BONES[0]] = (1, -0.3, slope + 0.3), (0.5, -rng.uniform(0.1, 1.5), -0.8)
    return pose


def _getting_up(pose: Array, rng: Generator) -> Array:
    """Sitting on the floor, kneeling, or on all fours."""
    lean, arm, thigh, shin = (
        (rng.normal(0, 0.4), (-0.3, 0.3, -1), (1, 0.3, (rise := rng.random())), (1, -0.2, -rise)),
        (rng.normal(0.3, 0.3), (0.3, 0.2, -1), (rng.uniform(0, 2), 0.1, -1), (-1, 0, 0)),
        (rng.normal(1.35, 0.2), (0.2, 0.15, -1), (0.2, 0.1, -1), (-1, 0, 0)),
    )[rng.integers(3)]
    _leaning(pose, lean, rng)
    limbs = np.array([(arm, arm), (thigh, shin)])[:, None] * _SIDES[:, None]
    pose[4:] = limbs.reshape(-1, 3) + rng.normal(0, 0.15, (8, 3))
    return pose


def _athletic(pose: Array, rng: Generator) -> Array:
    """A kick or a swing, with the whole body tilted, at times upside down."""
    for arm, side in zip(bones.ARM_BONES, _SIDES, strict=True):
        pose[arm] = _made_up_arm(rng) * side
    thigh = unit(rng.normal((0.3, 0.4, -0.4), 0.55))
    pose[bones.LEG_BONES[0]] = thigh, thigh + rng.random() * rng.normal((-0.5, 0, -0.8), 0.3)
    return pose @ rotations(rng.normal(0, rng.choice([0.15, 0.4, 1.2]), 3) * (1, 1, 0))


def _lying(pose: Array, rng: Generator) -> Array:
    """Laid along x on the back, the front or a side. Most limbs sink to what is beneath."""
    if rng.random() < 0.35:  # Curled up.
        hip, knee = rng.uniform(0, 1.4, 2)
        leg = (np.sin(hip), 0, -np.cos(hip)), (-np.sin(knee), 0, -np.cos(knee))
        pose[bones.LEG_BONES] = unit(leg + rng.normal(0, 0.15, (2, 2, 3)))
    roll = rng.choice([0, 0, 1, 2, 3]) * np.pi / 2 + rng.normal(0, 0.25)
    spine = pose[bones.SPINE]
    tip = -np.pi / 2 - np.arctan2(spine[0], spine[2])
    pose = pose @ (rotations((roll, 0, 0)) @ rotations((0, tip, 0))).T
    sinking = np.where(rng.random(4) < 0.85, 0.2, 1).repeat(2)
    pose[4:, 2] *= sinking
    pose[bones.SPINE, 2] = rng.exponential(0.06)
    pose[bones.SKULL, 2] = rng.normal(0.05, 0.2)
    uppers = bones.LIMB_BONES[:, 0]
    pose[uppers, 2] = np.maximum(pose[uppers, 2], -0.1)
    return unit(pose + 1e-6)
