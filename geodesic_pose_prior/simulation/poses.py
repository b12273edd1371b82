"""Random people: real poses, often with other arms or seated, on bodies of any proportions."""

import numpy as np

from ..arrays import Array, unit
from ..body import bones
from ..body.joints import LIMBS, mirrored

# Metres, of an adult of 1.7 m, with the joints where depth cameras' trackers put them.
_LENGTHS = np.array([0.45, 0.25, 0.335, 0.165, *[0.265, 0.24] * 2, *[0.43, 0.385] * 2])
_TYPES_OF_BONE = np.array([0, 1, 2, 3, 4, 5, 4, 5, 6, 7, 6, 7])
_ARMS = np.array([bones.LEFT_ARM, bones.RIGHT_ARM]) - 1
_LEGS = np.array([bones.LEFT_LEG, bones.RIGHT_LEG]) - 1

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

    def draw(self, rng: np.random.Generator) -> tuple[Array, bool]:
        """Joints that face along x, with the pelvis at the origin, and whether they need a seat."""
        pose, is_seated = self._real(rng), rng.random() < 0.22
        if is_seated:
            pose = _seated(pose, rng)
        if pose[0, 2] > 0.8:
            alike = _made_up_arm(rng) if rng.random() < 0.12 else None
            for arm, side in zip(_ARMS, ((1, 1, 1), (1, -1, 1)), strict=True):
                chance = rng.random()
                if alike is not None:
                    pose[arm] = alike * side
                elif chance < 0.2:
                    pose[arm] = _made_up_arm(rng) * side
                elif chance < 0.33 and (other := self._real(rng))[0, 2] > 0.9:
                    pose[arm] = other[arm]
                elif is_seated and chance < 0.7:
                    pose[arm] = (_DELIBERATE_ARMS[-1] + rng.normal(0, 0.2, (2, 3))) * side
        size = rng.uniform(0.65, 0.9) if rng.random() < 0.06 else rng.normal(1, 0.055)
        lengths = size * _LENGTHS * rng.normal(1, 0.045, 8)[_TYPES_OF_BONE]
        joints = bones.posed(unit(pose + rng.normal(0, 0.035, pose.shape)), lengths)
        return mirrored(joints) if rng.random() < 0.5 else joints, is_seated

    def _real(self, rng: np.random.Generator) -> Array:
        return self._directions[np.searchsorted(self._edges[:-1], rng.random())].copy()


def _made_up_arm(rng: np.random.Generator) -> Array:
    if rng.random() < 0.6:
        return rng.choice(_DELIBERATE_ARMS) + rng.normal(0, rng.uniform(0.05, 0.25), (2, 3))
    upper = unit(rng.normal((0.5, 0.6, 0), 0.6))
    upper[1] = max(upper[1], -0.5 * max(upper[0], 0))  # Not through the chest.
    return np.array([upper, upper * rng.uniform(0, 1.5) + rng.normal((0.5, -0.2, 0.4), 0.5)])


def _seated(pose: Array, rng: np.random.Generator) -> Array:
    lean = rng.normal(0.03, 0.22)
    pose[:4] = (lean, 0, 1), (lean + rng.uniform(0, 0.4), 0, 1), (0, 1, 0), (0, 1, 0)
    pose[:4] = unit(pose[:4] + rng.normal(0, 0.06, (4, 3)))
    slope, reach = rng.normal(-0.15, 0.15), rng.normal(0.1, 0.4)
    for leg, side in zip(_LEGS, (1, -1), strict=True):
        pose[leg] = (
            (1, side * rng.normal(0.15, 0.15), slope),
            (reach + rng.normal(0, 0.2), rng.normal(0, 0.15), -1),
        )
    return pose
