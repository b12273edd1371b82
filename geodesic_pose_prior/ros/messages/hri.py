"""One body as REP 155 has it. Each function is given the module `hri_msgs.msg`."""

from typing import Any

import numpy as np
from std_msgs.msg import Header

from ...body.joints import NECK
from ...common.arrays import Array
from ...depth.camera import Camera
from ...drivers.keypoints import COCO_OF_HRI, EARS, EYES, to_coco
from ...keyposes import names
from ...keyposes.events import KeyPose

_POSTURES = {
    names.STANDING: "STANDING",
    names.SITTING: "SITTING",
    names.CROUCHING: "CROUCHING",
    names.LYING: "LAYING",
}
_GESTURES = {
    **{name: name.upper() for name in (*names.RAISED_NAMES.values(), names.WAVING, "arms_crossed")},
    names.HAND_AT_FACE: "HANDS_ON_FACE",
}
_GUESSED, _SKIN_M = 0.3, 0.13


def posture(msgs: Any, header: Header, pose: KeyPose) -> Any:
    value = getattr(msgs.BodyPosture, _POSTURES.get(pose.posture, "OTHER"))
    return msgs.BodyPosture(header=header, posture=value)


def gesture(msgs: Any, header: Header, pose: KeyPose) -> Any:
    name = _GESTURES.get(pose.gesture) or _GESTURES.get(pose.arms, "OTHER")
    return msgs.Gesture(header=header, gesture=getattr(msgs.Gesture, name))


def in_image(joints: Array, is_measured: Array, camera: Camera, size: tuple[int, int]) -> Array:
    """For joints in the optical frame: x and y from 0 to 1, confidence, and flesh's width."""
    places = camera.project(joints) / size
    is_inside = ((places >= 0) & (places <= 1)).all(axis=1)
    skin = _SKIN_M * camera.matrix[0, 0] / np.maximum(joints[:, 2], 0.2) / min(size)
    confidence = is_inside * np.where(is_measured, 1, _GUESSED)
    return np.column_stack([np.nan_to_num(places, nan=0.5).clip(0, 1), confidence, skin])


def skeleton(msgs: Any, header: Header, points: Array) -> Any:
    """From `in_image`. The nose is our head, and eyes and ears are unknown."""
    coco = to_coco(points)
    coco[[*EYES, *EARS], 2] = 0
    rows = np.vstack([coco, points[NECK]])[COCO_OF_HRI].tolist()
    point = msgs.NormalizedPointOfInterest2D
    return msgs.Skeleton2D(header=header, skeleton=[point(x=x, y=y, c=c) for x, y, c, _ in rows])


def region(msgs: Any, header: Header, points: Array) -> Any:
    places, skin = points[:, :2], points[:, 3:]
    left, top = (places - skin).min(axis=0).clip(0, 1).tolist()
    right, bottom = (places + skin).max(axis=0).clip(0, 1).tolist()
    return msgs.NormalizedRegionOfInterest2D(
        header=header, xmin=left, ymin=top, xmax=right, ymax=bottom, c=float(points[:, 2].max())
    )
