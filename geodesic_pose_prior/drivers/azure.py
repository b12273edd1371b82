"""The Azure Kinect driver's `body_tracking_data`: a marker a joint, with id body * 100 + joint."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable

import numpy as np

from ..body import joints as j
from ..body.joints import Skeleton
from ..common.arrays import Array, crossed, unit

SKELETON_TOPIC = "body_tracking_data"
DEPTH_TOPIC = "depth/image_raw"
CAMERA_INFO_TOPIC = "depth/camera_info"
FRAME = "depth_camera_link"
IDS_PER_BODY = 100

# The driver's index of each of our joints, by its number of them. Early SDKs had no hands, and so
# 26. Its neck and chest only hold the places of our neck and torso, which are defined otherwise.
_DRIVER_INDICES = {
    32: np.array([26, 3, 2, 5, 6, 7, 12, 13, 14, 18, 19, 20, 22, 23, 24]),
    26: np.array([20, 3, 2, 5, 6, 7, 9, 10, 11, 12, 13, 14, 16, 17, 18]),
}


def group_markers(ids: Array, positions: Array) -> dict[int, Array]:
    """For each body, one row a marker: joint index, x, y, z."""
    if not len(ids):
        return {}
    rows = np.empty((len(ids), 4))
    (bodies, rows[:, 0]), rows[:, 1:] = np.divmod(ids, IDS_PER_BODY), positions
    rows, arrivals = rows.take(ids.argsort(), axis=0), bodies.tolist()
    owners = sorted(arrivals)
    return {
        body: rows[bisect_left(owners, body) : bisect_right(owners, body)]
        for body in dict.fromkeys(arrivals)
    }


def ungrouped(bodies: dict[int, Array]) -> tuple[Array, Array]:
    """Each marker's id and position."""
    parts = [np.add(rows, (body * IDS_PER_BODY, 0, 0, 0)) for body, rows in bodies.items()]
    rows = np.concatenate([np.empty((0, 4)), *parts])
    return rows[:, 0].astype(int), rows[:, 1:]


def read_skeletons(
    bodies: dict[int, Array], complain: Callable[[str], object] = print
) -> list[Skeleton] | None:
    """The skeletons of grouped markers. None if all are refused, which is not an empty room."""
    if len(bodies) > j.MAX_BODIES:
        complain(f"a message has more than {j.MAX_BODIES} bodies")
        return None
    skeletons = []
    for body, rows in bodies.items():
        try:
            skeletons.append(_skeleton(body, rows))
        except ValueError as error:
            complain(str(error))
    return None if bodies and not skeletons else skeletons


def driver_markers(joints: Array) -> Array:
    """32 marker rows for each pose (..., 15, 3). Joints that ours lack are placed by proportion."""
    rows = np.empty((*joints.shape[:-2], 32, 4))
    rows[..., 0], points = np.arange(32), np.moveaxis(rows[..., 1:], -2, 0)
    joints, spread = np.moveaxis(joints, -2, 0), np.multiply.outer
    points[_DRIVER_INDICES[32]] = joints
    pelvis, neck, head = joints[j.HIPS].mean(axis=0), joints[j.NECK], joints[j.HEAD]
    left = unit(joints[j.LEFT_SHOULDER] - joints[j.RIGHT_SHOULDER])
    ahead = unit(crossed(left, neck - pelvis))
    points[:4] = pelvis + spread([0, 0.38, 0.68, 1.1], neck - pelvis)
    points[[4, 11]] = neck + spread([0.03, -0.03], left)
    for (_, elbow, wrist), hand in ((j.LEFT_ARM, [8, 9, 10]), (j.RIGHT_ARM, [15, 16, 17])):
        points[hand] = joints[wrist] + spread([0.3, 0.65, 0.4], joints[wrist] - joints[elbow])
    points[[21, 25]] = joints[[j.LEFT_ANKLE, j.RIGHT_ANKLE]] + 0.15 * ahead
    points[27:] = head + spread([0.12, 0.1, 0, 0.1, 0], ahead)
    points[27:] += spread([0, 0.03, 0.08, -0.03, -0.08], left)
    return rows


def _skeleton(body: int, rows: Array) -> Skeleton:
    count = len(rows)
    if count not in _DRIVER_INDICES or rows[:, 0].tolist() != list(range(count)):
        raise ValueError(
            f"a body has {count} markers; expected 32 or 26, with ids body * 100 + 0, 1, 2, ..."
        )
    if count == 26 and _is_cut_short(rows[:, 1:]):
        raise ValueError("a body has only the first 26 of its 32 markers")
    joints = j.as_joints(rows[:, 1:].take(_DRIVER_INDICES[count], axis=0), ndim=2)
    skeleton = Skeleton(body, j.with_neck_and_torso(joints))
    if not any(skeleton.confidence.tolist()):
        raise ValueError("a body has no finite joint position")
    return skeleton


def _is_cut_short(points: Array) -> bool:
    """Whether 26 points have their hips where the 32-joint layout keeps them."""
    with np.errstate(all="ignore"):
        old, new = (
            np.linalg.norm(points[hips] - points[0], axis=1).sum() for hips in ([12, 16], [18, 22])
        )
    return bool(new < old)
