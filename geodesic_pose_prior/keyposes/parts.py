"""The parts of a pose, which is twelve bone directions (..., 12, 3)."""

import numpy as np

from ..arrays import Array, unit
from ..body import bones
from ..compiled import kernel

SPINE = bones.SPINE - 1
ARMS = np.subtract([bones.LEFT_ARM, bones.RIGHT_ARM], 1)
LEGS = np.subtract([bones.LEFT_LEG, bones.RIGHT_LEG], 1)
LIMBS = np.concatenate([ARMS, LEGS])
TRUNK_AND_LEGS = np.array([SPINE, *LEGS.ravel()])

# Standing at ease.
NEUTRAL = unit(
    np.array([
        (0, 0, 1), (0, 0, 1), (0, 1, 0), (0, 1, 0),
        (0, 0.2, -1), (0.25, 0.08, -1), (0, -0.2, -1), (0.25, -0.08, -1),
        (0, 0.05, -1), (-0.1, 0.03, -1), (0, -0.05, -1), (-0.1, -0.03, -1),
    ])
)  # fmt: skip

_ARM_MIRROR = np.array([[[1, 1, 1]], [[1, -1, 1]]])


def _part_means() -> Array:
    means = np.zeros((5, bones.N_BONES))
    for row, members in enumerate([*LIMBS, [SPINE]]):
        means[row, members] = 1 / len(members)
    return means


# Averages the bones of each arm, each leg and the spine.
PART_MEANS = _part_means()


def both_arms(poses: Array) -> Array:
    """(..., 2, 2, 3): the left arm, and the right one mirrored to look like it."""
    return poses.take(ARMS, axis=-2) * _ARM_MIRROR


@kernel
def reaches(pose: Array) -> Array:
    """(5, 3): each wrist and ankle from its limb's root, in limb lengths, and then the spine."""
    result = np.zeros((len(PART_MEANS), 3))
    for part, bone in np.ndindex(PART_MEANS.shape):
        if PART_MEANS[part, bone] > 0:
            for axis in range(3):
                result[part, axis] += PART_MEANS[part, bone] * pose[bone, axis]
    return result
