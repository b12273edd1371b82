"""The Azure Kinect driver's `body_tracking_data`: a marker a joint, with id body * 100 + joint."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..arrays import Array, unit
from ..body import joints as j
from ..body.bones import INDEPENDENT_JOINTS
from ..body.joints import Skeleton
from .limits import MAX_BODIES

SKELETON_TOPIC = "body_tracking_data"
DEPTH_TOPIC = "depth/image_raw"
CAMERA_INFO_TOPIC = "depth/camera_info"
FRAME = "depth_camera_link"
IDS_PER_BODY = 100

# The driver's index of each of `INDEPENDENT_JOINTS`, by its number of joints.
# Early SDKs had no hands, and so 26.
_THEIRS = {
    32: [26, 5, 6, 7, 12, 13, 14, 18, 19, 20, 22, 23, 24],
    26: [20, 5, 6, 7, 9, 10, 11, 12, 13, 14, 16, 17, 18],
}


def group_markers(markers: Sequence[Any]) -> dict[int, Array]:
    """For each body, one row a marker: joint index, x, y, z."""
    bodies = defaultdict(list)
    for marker in markers:
        body, index = divmod(marker.id, IDS_PER_BODY)
        position = marker.pose.position
        bodies[body].append((index, position.x, position.y, position.z))
    return {body: np.array(sorted(rows)) for body, rows in bodies.items()}


def read_skeletons(bodies: dict[int, Array]) -> tuple[list[Skeleton], list[str]]:
    """The skeletons of grouped markers, and why any other body was refused."""
    if len(bodies) > MAX_BODIES:
        return [], [f"a message has more than {MAX_BODIES} bodies"]
    skeletons, refusals = [], []
    for body, rows in bodies.items():
        try:
            skeletons.append(_skeleton(body, rows))
        except ValueError as error:
            refusals.append(str(error))
    return skeletons, refusals


def driver_markers(joints: Array) -> Array:
    """One body's 32 marker rows. Joints that our fifteen lack are placed by proportion."""
    result = np.empty((32, 3))
    result[_THEIRS[32]] = joints[INDEPENDENT_JOINTS]
    pelvis, neck, head = joints[j.HIPS].mean(axis=0), joints[j.NECK], joints[j.HEAD]
    left = unit(joints[j.LEFT_SHOULDER] - joints[j.RIGHT_SHOULDER])
    ahead = unit(np.cross(left, neck - pelvis))
    result[:4] = pelvis + np.outer([0, 0.38, 0.68, 1.1], neck - pelvis)
    result[[4, 11]] = neck + np.outer([0.03, -0.03], left)
    for (_, elbow, wrist), hand in ((j.LEFT_ARM, [8, 9, 10]), (j.RIGHT_ARM, [15, 16, 17])):
        result[hand] = joints[wrist] + np.outer([0.3, 0.65, 0.4], joints[wrist] - joints[elbow])
    result[[21, 25]] = joints[[j.LEFT_ANKLE, j.RIGHT_ANKLE]] + 0.15 * ahead
    face = [(0.12, 0), (0.1, 0.03), (0, 0.08), (0.1, -0.03), (0, -0.08)]
    result[27:] = head + face @ np.array([ahead, left])
    return np.column_stack([np.arange(32), result])


def _skeleton(body: int, rows: Array) -> Skeleton:
    count = len(rows)
    if count not in _THEIRS or (rows[:, 0] != np.arange(count)).any():
        raise ValueError(
            f"a body has {count} markers; expected 32 or 26, with ids body * 100 + 0, 1, 2, ..."
        )
    if count == 26 and _is_cut_short(rows[:, 1:]):
        raise ValueError("a body has only the first 26 of its 32 markers")
    joints = np.full((len(j.JOINTS), 3), np.nan)
    joints[INDEPENDENT_JOINTS] = rows[_THEIRS[count], 1:]
    joints = j.as_joints(joints, ndim=2)
    if np.isnan(joints).all():
        raise ValueError("a body has no finite joint position")
    return Skeleton(body, j.with_neck_and_torso(joints))


def _is_cut_short(points: Array) -> bool:
    """Whether 26 points have their hips where the 32-joint layout keeps them."""
    with np.errstate(all="ignore"):
        old, new = (
            np.linalg.norm(points[hips] - points[0], axis=1).sum() for hips in ([12, 16], [18, 22])
        )
    return bool(new < old)
