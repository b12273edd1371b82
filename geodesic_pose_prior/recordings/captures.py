"""Any recording, as the stream that a driver would have sent."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from ..arrays import Array
from ..body.joints import TORSO
from ..body.level import OPTICAL_UP, level_rotation
from ..drivers import azure
from ..drivers.capture import Capture
from ..storage import FileError
from .clip import Clip

_VIEWING_DISTANCE = 3.0


def is_clip(path: Path) -> bool:
    return path.suffix.lower() == ".npz"


def read_captures(path: Path, topic: str | None = None) -> Iterator[Capture]:
    """A clip (`.npz`), a ROS 1 bag (`.bag`), or a ROS 2 bag (its folder, `.db3` or `.mcap`)."""
    if not path.exists():
        raise FileError(f"there is no file or folder {path}")
    if is_clip(path):
        return _clip_captures(Clip.load(path))
    from .bag import bag_captures

    return bag_captures(path, topic)


def without_bodies(captures: Iterable[Capture]) -> Iterator[Capture]:
    return (replace(capture, bodies=None) for capture in captures if capture.depth)


def _clip_captures(clip: Clip) -> Iterator[Capture]:
    for index, (stamp, joints) in enumerate(zip(clip.time, _as_a_camera_sees(clip), strict=True)):
        bodies = {} if np.isnan(joints).all() else {1: azure.driver_markers(joints)}
        yield Capture(float(stamp), bodies, clip.depth_frame(index))


def _as_a_camera_sees(clip: Clip) -> Array:
    """Joints in an optical frame. Other frames, such as z-up mocap, get a level camera."""
    if clip.depth is not None or np.allclose(clip.up, OPTICAL_UP) or np.isnan(clip.joints).all():
        return clip.joints
    joints = clip.level_joints() @ level_rotation(OPTICAL_UP)
    return joints - np.nanmedian(joints[:, TORSO], axis=0) + (0, 0, _VIEWING_DISTANCE)
