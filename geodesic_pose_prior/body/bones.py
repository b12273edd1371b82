"""A body as its pelvis and twelve bones, and a pose as one direction a bone.

Row 0 of a bone array is the pelvis (midway between the hips); the others are vectors. The map
to joints is linear and loses nothing, since neck and torso follow from shoulders and hips.
"""

import math

import numpy as np

from ..arrays import Array
from ..compiled import kernel
from ..geometry import Product, Sphere
from . import joints as j

PELVIS, SPINE, HEAD, SHOULDER_LINE, HIP_LINE = range(5)
LEFT_ARM, RIGHT_ARM, LEFT_LEG, RIGHT_LEG = [5, 6], [7, 8], [9, 10], [11, 12]
N_BONES = 12
POSE_SPACE = Product([Sphere(2)] * N_BONES)

# Metres, of an average adult, in the order of rows 1 to 12.
TYPICAL_LENGTHS = np.array([0.48, 0.22, 0.35, 0.18, *[0.27, 0.24] * 2, *[0.41, 0.39] * 2])

INDEPENDENT_JOINTS = np.array([j.HEAD, *j.LIMBS.ravel()])


def _joints_from_bones() -> Array:
    bone, joint = np.eye(1 + N_BONES), np.zeros((len(j.JOINTS), 1 + N_BONES))
    neck = bone[PELVIS] + bone[SPINE]
    joint[j.HEAD] = neck + bone[HEAD]
    for limb, (upper, lower), origin in (
        (j.LEFT_ARM, LEFT_ARM, neck + bone[SHOULDER_LINE] / 2),
        (j.RIGHT_ARM, RIGHT_ARM, neck - bone[SHOULDER_LINE] / 2),
        (j.LEFT_LEG, LEFT_LEG, bone[PELVIS] + bone[HIP_LINE] / 2),
        (j.RIGHT_LEG, RIGHT_LEG, bone[PELVIS] - bone[HIP_LINE] / 2),
    ):
        joint[limb] = np.cumsum([origin, bone[upper], bone[lower]], axis=0)
    return j.with_neck_and_torso(joint)


JOINTS_FROM_BONES = _joints_from_bones()
BONES_FROM_JOINTS = np.zeros((1 + N_BONES, len(j.JOINTS)))
BONES_FROM_JOINTS[:, INDEPENDENT_JOINTS] = np.linalg.inv(JOINTS_FROM_BONES[INDEPENDENT_JOINTS])
BONES_FROM_JOINTS = BONES_FROM_JOINTS.round(6)


def to_bones(joints: Array) -> Array:
    """(..., 15, 3) to (..., 13, 3). Only bones that need a missing joint are NaN."""
    missing = np.isnan(joints)
    bones = BONES_FROM_JOINTS @ np.where(missing, 0, joints)
    return np.where(np.abs(BONES_FROM_JOINTS) @ missing > 0, np.nan, bones)


def to_joints(bones: Array) -> Array:
    return JOINTS_FROM_BONES @ bones


def posed(directions: Array, lengths: Array = TYPICAL_LENGTHS) -> Array:
    """Joints from bone directions (..., 12, 3), with the pelvis at the origin."""
    return JOINTS_FROM_BONES[:, 1:] @ (directions * lengths[..., None])


@kernel
def heading(bones: Array) -> float:
    """Where a body in a level frame faces: its trunk's twist about the vertical.

    Unlike the bearing of the chest or of the shoulder line, this holds when bending or lying.
    A trunk that is partly missing counts as upright.
    """
    x, y, z = bones[SPINE]
    if np.isnan(z):
        x, y, z = 0.0, 0.0, 1.0
    length = math.sqrt(x * x + y * y + z * z) + 1e-12
    left_x = left_y = left_z = 0.0
    for line in (SHOULDER_LINE, HIP_LINE):
        if not np.isnan(bones[line, 0]):
            left_x, left_y = left_x + bones[line, 0], left_y + bones[line, 1]
            left_z += bones[line, 2]
    # Stand the trunk up by the shortest rotation; its left side then points across the heading.
    share = (left_z + (left_x * x + left_y * y + left_z * z) / length) / max(length + z, 1e-9)
    return math.atan2(share * x - left_x, left_y - share * y)


@kernel
def headings(bones: Array) -> Array:
    """`heading` of each body (T, 13, 3)."""
    return np.array([heading(body) for body in bones])


def turns(angles: Array | float) -> Array:
    """Rotations about the vertical. `points @ turn` undoes a heading of that angle."""
    result = np.zeros((*np.shape(angles), 3, 3))
    result[..., 0, 0] = result[..., 1, 1] = np.cos(angles)
    result[..., 1, 0], result[..., 0, 1], result[..., 2, 2] = np.sin(angles), -np.sin(angles), 1
    return result


def pose_directions(joints: Array) -> Array:
    """(T, 15, 3) in a level frame to (T, 12, 3): poses without position, heading or size."""
    return _pose_directions(np.ascontiguousarray(joints, dtype=float))


@kernel
def _pose_directions(joints: Array) -> Array:
    poses = np.empty((len(joints), N_BONES, 3))
    for frame in range(len(joints)):
        bones = np.zeros((1 + N_BONES, 3))
        for bone, joint in np.ndindex(BONES_FROM_JOINTS.shape):
            if BONES_FROM_JOINTS[bone, joint] != 0:
                for axis in range(3):
                    bones[bone, axis] += BONES_FROM_JOINTS[bone, joint] * joints[frame, joint, axis]
        angle = heading(bones)
        cos, sin = math.cos(angle), math.sin(angle)
        for bone in range(N_BONES):
            x, y, z = bones[1 + bone]
            length = math.sqrt(x * x + y * y + z * z)
            scale = 1 / length if length > 1e-9 else np.nan
            poses[frame, bone, 0] = scale * (cos * x + sin * y)
            poses[frame, bone, 1] = scale * (cos * y - sin * x)
            poses[frame, bone, 2] = scale * z
    return poses
