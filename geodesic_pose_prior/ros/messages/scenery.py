"""What RViz shows around the people: the room, its floor, the camera, the goal and notices."""

import textwrap
from collections.abc import Iterable

import numpy as np
from geometry_msgs.msg import PoseStamped
from sensor_msgs.msg import PointCloud2
from std_msgs.msg import Header
from visualization_msgs.msg import Marker

from ...body.level import level_rotation
from ...common.arrays import Array
from ...depth.frame import DepthFrame
from .clouds import plain_cloud
from .markers import YELLOW, lines, marker, rgba, text
from .poses import points

_GREY, _RED = rgba(0.65, 0.65, 0.7, 0.6), rgba(1, 0.25, 0.2)
_GRID_M = np.array([end for n in range(-6, 7) for end in ((n, -6), (n, 6), (-6, n), (6, n))])
_CEILING_M = 1.2  # Above the camera. What is higher would cover the labels.
_ROOM_COLUMNS, _NOTICE_LETTERS = 160, 44
_NOTICE_PLACE_M = np.array([2.0, 0, 1.75])  # From the camera, in the level frame.


def room(header: Header, depth: DepthFrame, up: Array) -> PointCloud2:
    """Some of its points, without the lens's distortion, which RViz's own depth display keeps."""
    step = max(depth.shape[1] // _ROOM_COLUMNS, 1)
    metres = depth.metres[::step, ::step]
    pixels = np.argwhere(seen := (metres > 0) & (metres < np.inf))[:, ::-1] * step
    points = depth.camera.directions(pixels) * metres[seen, None]
    return plain_cloud(header, points[points @ up < _CEILING_M])


def floor_and_camera(header: Header, floor: Array, camera: Array) -> Iterable[Marker]:
    """The grid's lines stay at whole metres while the camera moves."""
    level = level_rotation(floor[:3])
    flat = _GRID_M + np.rint(level[:2] @ camera)
    yield lines(header, "floor", 0, flat @ level[:2] - floor[3] * floor[:3], 0.01, _GREY)
    foot = camera - (floor[:3] @ camera + floor[3]) * floor[:3]
    yield lines(header, "camera", 0, np.array([foot, camera]), 0.02, _GREY)
    body = marker(header, "camera", 1, Marker.SPHERE, (0.14,) * 3, rgba(0.9, 0.9, 0.9))
    [body.pose.position] = points(camera[None])
    yield body


def goal_arrow(goal: PoseStamped) -> Marker:
    arrow = marker(
        Header(frame_id=goal.header.frame_id), "goal", 0, Marker.ARROW, (0.6, 0.08, 0.08), YELLOW
    )
    arrow.pose = goal.pose
    return arrow


def notice(frame: str, words: str, camera: Array) -> Marker:
    """`frame` is level, and need not be in TF yet if RViz has it as its fixed frame."""
    wrapped = textwrap.fill(words, _NOTICE_LETTERS)
    return text(Header(frame_id=frame), "notice", 0, wrapped, camera + _NOTICE_PLACE_M, 0.17, _RED)
