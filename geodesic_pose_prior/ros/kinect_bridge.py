"""The node that turns a driver's skeletons or depth into checked skeletons."""

import time
from importlib import import_module
from typing import Any

import numpy as np
from geometry_msgs.msg import Vector3, Vector3Stamped
from rclpy.node import Node
from rclpy.serialization import serialize_message
from sensor_msgs.msg import PointCloud2
from std_msgs.msg import Header
from visualization_msgs.msg import MarkerArray

from ..body.joints import Evidence, Skeleton, as_joints
from ..body.level import OPTICAL_UP, level_rotation
from ..depth.camera import Camera, pinhole
from ..depth.frame import DepthFrame
from ..depth.planes import floor_up
from ..depth.verification import verify
from ..drivers.marker_array import read_markers
from . import markers
from .bridge_settings import BridgeSettings
from .clouds import encode_skeletons
from .parameters import declare
from .source import Source
from .topics import FLOOR, Output, every

_FLOOR_PERIOD = 0.5
# Each is imported only if it is used, since the detector's code is large.
_SOURCES = {
    "markers": ("marker_source", "MarkerSource"),
    "tf": ("tf_source", "TfSource"),
    "depth": ("depth_source", "DepthSource"),
}


class KinectBridge(Node):
    def __init__(self, **options: Any) -> None:
        super().__init__("kinect_bridge", **options)
        settings = declare(self, BridgeSettings)
        self._skeletons = Output(self, PointCloud2, "skeletons")
        self._markers = markers.MarkerOutput(self, "raw_markers")
        self._floor = Output(self, Vector3Stamped, FLOOR)
        self._floor_due = 0.0
        self._up = level_rotation(settings.up)[2]
        module, name = _SOURCES[settings.source]
        kind: type[Source] = getattr(import_module(f".{module}", __package__), name)
        self._source = kind(self, settings, self._publish)
        self._source.health.values["source"] = settings.source
        every(self, 0.5, self._withdraw_if_stale)
        self.get_logger().info(f"ready, with skeletons from {kind.title}")

    @staticmethod
    def warm_up() -> None:
        """Run the kernels once, so that no frame waits. The detector runs its own."""
        rays = Camera(matrix := pinhole(40, 40, 20, 0)).rays(30, 40)
        floor_up(floor := DepthFrame(1 / (rays[..., 1] + 0.01), matrix), np.array(OPTICAL_UP))
        verify(Skeleton(1, as_joints(np.ones((15, 3)), ndim=2)), floor)
        read_markers(serialize_message(MarkerArray()))

    def _publish(self, header: Header, skeletons: list[Skeleton], depth: DepthFrame | None) -> None:
        if depth is not None:
            skeletons = [verify(skeleton, depth) for skeleton in skeletons]
            self._publish_floor(header, depth)
        self._skeletons.send(encode_skeletons, header, skeletons)
        self._markers.show(markers.raw_skeletons, header, skeletons)
        self._source.health.summary = f"{self._source.title}: {_summary(skeletons, depth)}"

    def _publish_floor(self, header: Header, depth: DepthFrame) -> None:
        if self._floor.is_wanted and time.monotonic() > self._floor_due:
            self._floor_due = time.monotonic() + _FLOOR_PERIOD
            if (up := floor_up(depth, self._up)) is not None:
                self._floor.send(
                    Vector3Stamped, header=header, vector=Vector3(x=up[0], y=up[1], z=up[2])
                )

    def _withdraw_if_stale(self) -> None:
        if self._source.health.is_stale:
            self._markers.clear()


def _summary(skeletons: list[Skeleton], depth: DepthFrame | None) -> str:
    if not skeletons:
        return "nobody in view"
    if depth is None:
        return f"{len(skeletons)} in view, with no depth of that time to check them"
    ghosts = sum(s.evidence.tolist().count(Evidence.CONTRADICTED) > 7 for s in skeletons)
    return f"{len(skeletons)} in view, of which depth contradicts {ghosts}"
