"""A body as twelve bones and its pelvis, and a pose as one direction a bone.

The last row of a bone array is the pelvis, midway between the hips; the others are vectors. The map
to joints is linear and loses nothing, since neck and torso follow from shoulders and hips.
"""

import math

import numpy as np

from ..common.arrays import Array, Real, unit
from ..common.jit import kernel, subkernel
from ..geometry import Product, Sphere
from . import joints as j

SPINE, SKULL, SHOULDER_LINE, HIP_LINE = range(4)
LIMB_BONES = np.arange(4, 12).reshape(4, 2)  # Upper and lower, in the order of `joints.LIMBS`.
ARM_BONES, LEG_BONES = LIMB_BONES[:2], LIMB_BONES[2:]
N_BONES = PELVIS = 12
POSE_SPACE = Product([Sphere(2)] * N_BONES)
INDEPENDENT_JOINTS = np.array([j.HEAD, *j.LIMBS.ravel()])

# Of somebody 1.7 m tall, with the joints where depth cameras' trackers put them.
ADULT_BONES_M = np.array([0.45, 0.25, 0.34, 0.165, *[0.265, 0.24] * 2, *[0.43, 0.385] * 2])
ANKLE_HEIGHT_M = 0.08
# How far each joint lies behind the surface that a camera sees.
SKIN_DEPTHS_M = np.array([0.1, 0.08, 0.11, *[0.06, 0.045, 0.03] * 2, *[0.11, 0.06, 0.05] * 2])
_LEFT_LIMBS_AT_EASE = np.array(
    [[(0, 0.2, -1), (0.25, 0.08, -1)], [(0, 0.05, -1), (-0.1, 0.03, -1)]]
)
_LIMBS_AT_EASE = (_LEFT_LIMBS_AT_EASE[:, None] * [[(1, 1, 1)], [(1, -1, 1)]]).reshape(-1, 3)
AT_EASE = unit(np.vstack([(0, 0, 1), (0, 0, 1), (0, 1, 0), (0, 1, 0), _LIMBS_AT_EASE]))


def _joints_from_bones() -> Array:
    bone, joint = np.eye(N_BONES + 1), np.zeros((len(j.JOINTS), N_BONES + 1))
    neck = bone[PELVIS] + bone[SPINE]
    joint[j.HEAD] = neck + bone[SKULL]
    shoulders = neck + np.outer((0.5, -0.5), bone[SHOULDER_LINE])
    hips = bone[PELVIS] + np.outer((0.5, -0.5), bone[HIP_LINE])
    for limb, own, root in zip(j.LIMBS, LIMB_BONES, [*shoulders, *hips], strict=True):
        joint[limb] = np.cumsum([root, *bone[own]], axis=0)
    return j.with_neck_and_torso(joint)


JOINTS_FROM_BONES = _joints_from_bones()
BONES_FROM_JOINTS = np.zeros((N_BONES + 1, len(j.JOINTS)))
BONES_FROM_JOINTS[:, INDEPENDENT_JOINTS] = np.linalg.inv(JOINTS_FROM_BONES[INDEPENDENT_JOINTS])
BONES_FROM_JOINTS = BONES_FROM_JOINTS.round(6)
_TERMS = np.argwhere(BONES_FROM_JOINTS[:N_BONES]).astype(np.uint64)


def to_bones(joints: Array) -> Array:
    """(..., 15, 3) to (..., 13, 3). Only bones that need a missing joint are NaN."""
    missing = np.isnan(joints)
    bones = BONES_FROM_JOINTS @ np.where(missing, 0, joints)
    return np.where(np.abs(BONES_FROM_JOINTS) @ missing > 0, np.nan, bones)


def to_joints(bones: Array) -> Array:
    return JOINTS_FROM_BONES @ bones


def posed(directions: Array, lengths: Array = ADULT_BONES_M) -> Array:
    """Joints from bone directions (..., 12, 3), with the pelvis at the origin."""
    return JOINTS_FROM_BONES[:, :N_BONES] @ (directions * lengths[..., None])


@kernel
def heading(bones: Array) -> float:
    """Where a body in a level frame faces: its trunk's twist about the vertical."""
    cos, sin = facing(bones)
    return math.atan2(sin, cos)


@subkernel
def facing(bones: Array) -> tuple[float, float]:
    """The cosine and sine of the `heading`.

    The shortest rotation from the unit spine s to z takes the body's left l to
    l - (l.s + l.z) / (1 + s.z) (s + z). Unlike the bearing of the chest, that holds when bending
    or lying. A trunk that is partly missing counts as upright.
    """
    x, y, z = bones[SPINE, 0], bones[SPINE, 1], bones[SPINE, 2]
    if np.isnan(z):
        x, y, z = 0.0, 0.0, 1.0
    length = math.sqrt(x * x + y * y + z * z) + 1e-12
    left_x = left_y = left_z = 0.0
    for line in (SHOULDER_LINE, HIP_LINE):
        if not np.isnan(bones[line, 0]):
            left_x, left_y = left_x + bones[line, 0], left_y + bones[line, 1]
            left_z += bones[line, 2]
    share = (left_z + (left_x * x + left_y * y + left_z * z) / length) / max(length + z, 1e-9)
    cos, sin = left_y - share * y, share * x - left_x
    size = math.sqrt(cos * cos + sin * sin)
    return (cos / size, sin / size) if size else (1.0, 0.0)


@kernel
def headings(bones: Array) -> Array:
    """`heading` of each body (T, 13, 3)."""
    return np.array([heading(body) for body in bones])


def pose_directions(joints: Array) -> Array:
    """(T, 15, 3) in a level frame to (T, 12, 3): poses without position, heading or size."""
    return _pose_directions(np.ascontiguousarray(joints, dtype=float))


@kernel
def _pose_directions(joints: Array) -> Array:
    """d = Rz(-heading) b / |b| for each bone b; NaN where it is missing or has no length."""
    poses, bones = np.empty((len(joints), N_BONES, 3)), np.empty((N_BONES, 3))
    for frame in range(len(joints)):
        bones.fill(0.0)
        for term in range(len(_TERMS)):
            bone, joint = _TERMS[term, 0], _TERMS[term, 1]
            for axis in range(3):
                bones[bone, axis] += BONES_FROM_JOINTS[bone, joint] * joints[frame, joint, axis]
        cos, sin = facing(bones)
        for bone in range(N_BONES):
            x, y, z = bones[bone, 0], bones[bone, 1], bones[bone, 2]
            squared = x * x + y * y + z * z
            scale = 1 / math.sqrt(squared) if squared > 1e-18 else np.nan
            poses[frame, bone, 0] = scale * (cos * x + sin * y)
            poses[frame, bone, 1] = scale * (cos * y - sin * x)
            poses[frame, bone, 2] = scale * z
    return poses


@subkernel
def rotate_about_z(vectors: Array, cos: Real, sin: Real) -> None:
    """v <- Rz v, for a flat run of 3-vectors."""
    for start in range(0, len(vectors), 3):
        x, y = vectors[start], vectors[start + 1]
        vectors[start], vectors[start + 1] = cos * x - sin * y, sin * x + cos * y
