"""Keypoints in a colour image, as yolo_ros and ROS4HRI send them, and as COCO orders them."""

from typing import Any

import numpy as np

from ..body import joints as j
from ..common.arrays import Array

N_COCO = 17
NOSE, EYES, EARS = 0, [1, 2], [3, 4]
COCO_LIMBS = np.array([(5, 7, 9), (6, 8, 10), (11, 13, 15), (12, 14, 16)])  # As `joints.LIMBS`.
# The COCO keypoint of each of a Skeleton2D's. Its neck, the second, has none.
COCO_OF_HRI = np.array([0, -1, 6, 8, 10, 5, 7, 9, 12, 14, 16, 11, 13, 15, 1, 2, 3, 4])


def from_yolo(detection: Any, shape: tuple[int, ...]) -> Array:
    """(17, 3): column, row and score, which is 0 if left out, in an image of that `shape`."""
    keypoints = np.zeros((N_COCO, 3))
    for own in detection.keypoints.data:
        if not 1 <= own.id <= N_COCO:
            raise ValueError(f"a keypoint has the id {own.id}; use a model of COCO's 17")
        keypoints[own.id - 1] = own.point.x, own.point.y, own.score
    if (keypoints[:, :2] > np.multiply(shape[::-1], 1.2)).any():
        raise ValueError(
            "they lie outside the depth image; use depth that is aligned to the colour"
        )
    return keypoints


def from_hri(skeleton: Any, shape: tuple[int, ...]) -> Array:
    """The same."""
    rows = np.array([(own.x * shape[1], own.y * shape[0], own.c) for own in skeleton.skeleton])
    return rows[np.argsort(COCO_OF_HRI)[1:]]


def to_coco(joints: Array) -> Array:
    """(17, ...) from our joints (15, ...). All of the face is put at the head."""
    keypoints = np.repeat(joints[[j.HEAD]], N_COCO, axis=0)
    keypoints[COCO_LIMBS] = joints[j.LIMBS]
    return keypoints
