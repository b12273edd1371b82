"""The fifteen joints, and a sensor's report of them."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from numpy.typing import ArrayLike

from ..common.arrays import Array
from ..common.jit import kernel

JOINTS = (
    "head", "neck", "torso",
    "left_shoulder", "left_elbow", "left_wrist", "right_shoulder", "right_elbow", "right_wrist",
    "left_hip", "left_knee", "left_ankle", "right_hip", "right_knee", "right_ankle",
)  # fmt: skip
HEAD, NECK, TORSO = 0, 1, 2
LEFT_ARM = LEFT_SHOULDER, LEFT_ELBOW, LEFT_WRIST = [3, 4, 5]
RIGHT_ARM = RIGHT_SHOULDER, RIGHT_ELBOW, RIGHT_WRIST = [6, 7, 8]
LEFT_LEG = LEFT_HIP, LEFT_KNEE, LEFT_ANKLE = [9, 10, 11]
RIGHT_LEG = RIGHT_HIP, RIGHT_KNEE, RIGHT_ANKLE = [12, 13, 14]
SHOULDERS, HIPS = [LEFT_SHOULDER, RIGHT_SHOULDER], [LEFT_HIP, RIGHT_HIP]
LIMBS = np.array([LEFT_ARM, RIGHT_ARM, LEFT_LEG, RIGHT_LEG])
TRUNK = np.array([HEAD, *SHOULDERS, *HIPS])
CORE = np.array([NECK, TORSO, *TRUNK])  # To judge a hand by, a guess at these will do.
OTHER_SIDE = np.array([HEAD, NECK, TORSO, *RIGHT_ARM, *LEFT_ARM, *RIGHT_LEG, *LEFT_LEG])

# The joint that each one hangs from, as a skeleton is drawn.
PARENTS = np.array([1, 2, 2, 1, 3, 4, 1, 6, 7, 2, 9, 10, 2, 12, 13])
LINKS = np.array([(parent, joint) for joint, parent in enumerate(PARENTS) if parent != joint])

TRUSTED = 0.5  # A joint of lower confidence is a guess.
SDK_SEEN = 2  # The least state or confidence level at which Microsoft's SDKs saw a joint.
MAX_COORDINATE_M = 1e7  # Room for a map frame, and far from overflow.

MAX_BODIES = 32  # In one message.
_CERTAIN = np.ones(15)


class Evidence(IntEnum):
    """What a depth image says of a joint."""

    UNKNOWN = 0
    SEEN = 1
    HIDDEN = 2
    CONTRADICTED = 3


@dataclass(init=False, eq=False)
class Skeleton:
    """One body as a sensor reports it. NaN joints are not reported.

    Attributes:
        id: The driver's number for the body.
        joints: (15, 3), metres, in `JOINTS` order.
        confidence: (15,) from 0 to 1; all ones if not given.
        evidence: (15,) of `Evidence`, as `verify` found it.
        is_static: It was found in depth alone and has never moved, so it may be furniture.
    """

    id: int
    joints: Array
    confidence: Array
    evidence: Array
    is_static: bool

    def __init__(
        self,
        id: int,
        joints: ArrayLike,
        confidence: ArrayLike | None = None,
        evidence: ArrayLike | None = None,
        is_static: bool = False,
    ) -> None:
        self.id, self.is_static = int(id), bool(is_static)
        self.joints = _shaped(joints, ndim=2)
        self.confidence = _CERTAIN.copy() if confidence is None else np.array(confidence, float)
        self.evidence = np.zeros(15, np.uint8) if evidence is None else np.array(evidence, np.uint8)
        if self.confidence.shape != (15,) or self.evidence.shape != (15,):
            raise ValueError("confidence and evidence need one number for each of the 15 joints")
        _clean(self.joints, self.confidence)


def as_joints(joints: ArrayLike, ndim: int) -> Array:
    """A checked copy of one pose (`ndim` 2) or several (3), with unusable joints all NaN."""
    result = _shaped(joints, ndim)
    _blank_unusable(result.reshape(-1, 3))
    return result


def with_neck_and_torso(joints: Array) -> Array:
    """Set the two joints that the shoulders and hips define, in place."""
    neck = (joints[..., LEFT_SHOULDER, :] + joints[..., RIGHT_SHOULDER, :]) / 2
    pelvis = (joints[..., LEFT_HIP, :] + joints[..., RIGHT_HIP, :]) / 2
    joints[..., NECK, :], joints[..., TORSO, :] = neck, (neck + pelvis) / 2
    return joints


def leftward(joints: Array) -> Array:
    """From right to left across the shoulders, plus the same across the hips."""
    return (joints[..., LIMBS[::2, 0], :] - joints[..., LIMBS[1::2, 0], :]).sum(axis=-2)


def mirrored(joints: Array) -> Array:
    """The mirror image of poses in a level frame, with the sides renamed to match."""
    return joints[..., OTHER_SIDE, :] * [1, -1, 1]


def _shaped(joints: ArrayLike, ndim: int) -> Array:
    result = np.array(joints, float, order="C")
    if result.ndim != ndim or result.shape[-2:] != (15, 3):
        wanted = "(15, 3)" if ndim == 2 else "(T, 15, 3)"
        raise ValueError(f"joints must have shape {wanted}, not {result.shape}")
    return result


@kernel
def _clean(joints: Array, confidence: Array) -> None:
    _blank_unusable(joints)
    for joint in range(len(joints)):
        is_reported = confidence[joint] > 0 and not np.isnan(joints[joint, 0])
        confidence[joint] = min(confidence[joint], 1.0) if is_reported else 0.0


@kernel
def _blank_unusable(points: Array) -> None:
    for index in range(len(points)):
        for axis in range(3):
            if not abs(points[index, axis]) < MAX_COORDINATE_M:
                points[index, 0] = points[index, 1] = points[index, 2] = np.nan
