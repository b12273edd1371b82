"""Skeletons from the Azure Kinect driver's markers, each with the depth of its own time."""

from builtin_interfaces.msg import Time
from rclpy.node import Node
from sensor_msgs.msg import Image
from std_msgs.msg import Header
from visualization_msgs.msg import MarkerArray

from ..body.joints import Skeleton
from ..depth.frame import DepthFrame
from ..depth.history import DepthHistory
from ..drivers import azure
from ..drivers.images import stamp_seconds
from ..drivers.marker_array import Markers, read_markers
from .bridge_settings import BridgeSettings
from .depth_input import DepthInput
from .health import Health
from .source import Deliver
from .stamps import header_at, now
from .topics import DriverInput, every

_DEPTH_WAIT = 0.02  # Seconds. An image is larger than its skeleton, and can be overtaken by it.
_REMEDY = (
    "start the driver with body_tracking_enabled:=true, or find people in the depth with "
    "source:=depth"
)


class MarkerSource:
    title = "the driver's markers"

    def __init__(self, node: Node, settings: BridgeSettings, deliver: Deliver) -> None:
        self._node, self._deliver = node, deliver
        self._history = DepthHistory[Image](settings.depth_history, settings.depth_tolerance)
        self._waiting: tuple[Header, list[Skeleton]] | None = None
        self._frame, self._delay = "", 0.0
        self.health = Health(node, azure.SKELETON_TOPIC, _REMEDY, settings.max_age, self._check)
        self._wait = every(node, _DEPTH_WAIT, self._deliver_waiting)
        self._wait.cancel()
        self._depth = (
            DepthInput(node, settings.depth_topic, self._on_depth) if settings.use_depth else None
        )
        DriverInput(node, MarkerArray, azure.SKELETON_TOPIC, self._on_bodies, raw=True)

    def _on_bodies(self, data: bytes) -> None:
        self._deliver_waiting()
        try:
            markers = read_markers(data)
        except ValueError as error:
            self.health.refuse("bodies", f"ignoring bad input: {error}")
            return
        skeletons, refusals = azure.read_skeletons(
            azure.group_markers(markers.ids, markers.positions)
        )
        if refusals:
            self.health.refuse("bodies", f"ignoring bad input: {refusals[0]}")
            if not skeletons:
                return  # An empty cloud would say that the room is empty.
        header = self._header_of(markers)
        self.health.accepts(header)
        self._waiting = header, skeletons
        if skeletons and self._history.is_about_to_have(stamp_seconds(header)):
            self._wait.reset()
        else:
            self._deliver_waiting()

    def _on_depth(self, image: Image) -> None:
        self._history.add(stamp_seconds(image.header), image, len(image.data))
        if self._waiting and not self._history.is_about_to_have(stamp_seconds(self._waiting[0])):
            self._deliver_waiting()

    def _deliver_waiting(self) -> None:
        if self._waiting is None:
            return
        (header, skeletons), self._waiting = self._waiting, None
        self._wait.cancel()
        self._deliver(header, skeletons, self._depth_for(header) if skeletons else None)

    def _header_of(self, markers: Markers) -> Header:
        """An empty array has no header, so it gets the frame and the delay of the last body."""
        if len(markers.ids):
            self._frame, (sec, nanosec) = markers.frame, markers.stamp
            if markers.seconds:
                self._delay = now(self._node) - markers.seconds
                return Header(stamp=Time(sec=sec, nanosec=nanosec), frame_id=self._frame)
        return header_at(now(self._node) - self._delay, self._frame)

    def _depth_for(self, header: Header) -> DepthFrame | None:
        image = self._history.nearest(stamp_seconds(header))
        if image is None or self._depth is None:
            return None
        try:
            if image.header.frame_id != header.frame_id:
                raise ValueError(
                    f"depth is in the frame {image.header.frame_id!r}, "
                    f"and skeletons in {header.frame_id!r}"
                )
            return self._depth.frame(image)
        except ValueError as error:
            self.health.report(f"depth {str(error)[:14]}", f"tracking without depth: {error}")
            return None

    def _check(self) -> None:
        if self._depth and (problem := self._depth.problem()) and not self.health.is_stale:
            self.health.report("images", problem)
