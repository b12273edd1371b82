"""The parts of a pose, which is twelve bone directions (..., 12, 3)."""

import math

import numpy as np

from ..body.bones import ARM_BONES, LEG_BONES, LIMB_BONES, N_BONES, SPINE
from ..common.arrays import Array
from ..common.jit import kernel

POSTURE_BONES = np.array([SPINE, *LEG_BONES.ravel()])
# Averages the bones of each arm, each leg and the spine.
PART_MEANS = np.array([np.eye(N_BONES)[own].mean(axis=0) for own in (*LIMB_BONES, [SPINE])])
_ARM_MIRROR = np.array([[[1, 1, 1]], [[1, -1, 1]]])


def both_arms(poses: Array) -> Array:
    """(..., 2, 2, 3): the left arm, and the right one mirrored to look like it."""
    return poses.take(ARM_BONES, axis=-2) * _ARM_MIRROR


@kernel
def part_ends(pose: Array) -> Array:
    """(5, 3): each part's mean direction, which is its end from its root in its own lengths."""
    result = np.zeros((len(PART_MEANS), 3))
    for part, bone in np.ndindex(PART_MEANS.shape):
        if PART_MEANS[part, bone] > 0:
            for axis in range(3):
                result[part, axis] += PART_MEANS[part, bone] * pose[bone, axis]
    return result


@kernel
def upright_arms(pose: Array) -> Array:
    """`both_arms` of one pose, turned about x so that a sideways lean of the spine drops out."""
    arms, sin = np.empty((2, 2, 3)), pose[SPINE, 1] if pose[SPINE, 2] > 0.5 else 0.0
    cos = math.sqrt(1 - sin * sin)
    for side, step in np.ndindex(2, 2):
        x, y, z = pose[ARM_BONES[side, step]]
        arms[side, step, 0], arms[side, step, 2] = x, sin * y + cos * z
        arms[side, step, 1] = (cos * y - sin * z) * (1 - 2 * side)
    return arms
