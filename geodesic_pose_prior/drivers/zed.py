"""The ZED wrapper's `body_trk/skeletons`, in a frame with x ahead and z up."""

from typing import Any

import numpy as np

from ..body import joints as j
from ..body.joints import Skeleton

_TRACKED = 1
# By `body_format`, for 18, 34 and 38 keypoints: the limbs as in `LIMBS`, the ears, and the nose.
_FORMATS = {
    0: ([(5, 6, 7), (2, 3, 4), (11, 12, 13), (8, 9, 10)], [16, 17], 0),
    1: ([(5, 6, 7), (12, 13, 14), (18, 19, 20), (22, 23, 24)], [29, 31], 27),
    2: ([(12, 14, 16), (13, 15, 17), (18, 20, 22), (19, 21, 23)], [8, 9], 5),
}


def read_objects(objects: list[Any]) -> list[Skeleton]:
    """Without bodies that the SDK has lost, and is only predicting."""
    if len(objects) > j.MAX_BODIES:
        raise ValueError(f"a message has more than {j.MAX_BODIES} bodies")
    seen = (own for own in objects if own.tracking_state == _TRACKED or not own.tracking_available)
    return [_skeleton(own) for own in seen if own.skeleton_available]


def _skeleton(body: Any) -> Skeleton:
    if body.body_format not in _FORMATS:
        raise ValueError(f"a body has the format {body.body_format}; use BODY_18, 34 or 38")
    limbs, ears, nose = _FORMATS[body.body_format]
    points = np.array([own.kp for own in body.skeleton_3d.keypoints], float)
    points[~points.any(axis=1)] = np.nan
    joints = np.full((15, 3), np.nan)
    with np.errstate(all="ignore"):
        joints[j.LIMBS], joints[j.HEAD] = points[np.array(limbs)], points[ears].mean(axis=0)
        if np.isnan(joints[j.HEAD]).any():
            joints[j.HEAD] = points[nose]
        return Skeleton(body.label_id, j.with_neck_and_torso(joints))
