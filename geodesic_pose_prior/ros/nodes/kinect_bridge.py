"""The node around `Bridge`, which turns a driver's skeletons or depth into checked skeletons."""

from typing import TYPE_CHECKING, Any

from geometry_msgs.msg import Vector3, Vector3Stamped
from rclpy.node import Node
from rclpy.serialization import serialize_message
from sensor_msgs.msg import PointCloud2
from std_msgs.msg import Header
from visualization_msgs.msg import MarkerArray

from ...body.capsules import NO_CAPSULES, links_in
from ...body.joints import Evidence, Skeleton, as_joints
from ...body.placement import IN_PLACE
from ...bridge.bridge import Bridge, warm_up
from ...common.clock import Rest
from ...depth.frame import DepthFrame
from ...drivers.images import stamp_seconds
from ...drivers.marker_array import read_markers
from .. import tf
from ..messages import markers, scenery
from ..messages.clouds import encode_skeletons
from ..topics import FLOOR_BELOW, Output, every
from .diagnostics import FaultOutput
from .parameters import declare
from .sources import BridgeSettings, DepthSource, MarkerSource, TfSource, ZedSource

if TYPE_CHECKING:
    from ...detection.detector import Detector


_ROOM_PERIOD_S = 0.19


class KinectBridge(Node):
    def __init__(self, **options: Any) -> None:
        super().__init__("kinect_bridge", **options)
        self._settings = settings = declare(self, BridgeSettings)
        detects, self._frame = settings.source == "depth", ""
        self._bridge = Bridge(settings.up, self._detector(settings) if detects else None, settings)
        self._frames = tf.Frames(self, settings.fixed_frame) if detects else None
        self._room_stamp, self._rest = 0.0, Rest()
        self._links = links_in(settings.robot_capsules)
        self._skeletons = Output(self, PointCloud2, "skeletons")
        self._faults = FaultOutput(self, "skeletons")
        self._has_one_publisher = settings.source != "tf"
        self._markers = markers.MarkerOutput(self, "raw_markers")
        self._room = Output(self, PointCloud2, "room")
        self._floor = [Output(self, Vector3Stamped, name) for name in ("floor/up", FLOOR_BELOW)]
        self._source = _source_class(settings.source)(self, settings, self._on_frame)
        self._diagnostics = self._source.diagnostics
        self._diagnostics.values["source"] = settings.source
        every(self, 0.5, self._check)
        self.get_logger().info(f"ready, with skeletons from {self._source.title}")

    @staticmethod
    def warm_up() -> None:
        warm_up()
        as_joints([(0, 0, 0)] * 15, ndim=2)
        read_markers(serialize_message(MarkerArray()))

    def _on_frame(
        self, header: Header, reported: list[Skeleton] | None, depth: DepthFrame | None
    ) -> None:
        if header.frame_id != self._frame:
            self._frame = header.frame_id
            self._check()
        stamp = stamp_seconds(header)
        if reported == [] and self._rest.skips(stamp):
            return None
        if self._frames:
            self._place(self._frames, header)
        skeletons, floor, fault, warning = self._bridge.update(stamp, reported, depth)
        if self._has_one_publisher:
            fault = self._diagnostics.rivals(header, skeletons or []) or fault
        self._faults.send(fault)
        self._diagnostics.distrust(fault)
        if warning:
            self._diagnostics.report("calibration", f"tracking without depth: {warning}")
        if fault or skeletons != []:
            self._rest.wake()
        elif reported is None and self._rest.skips(stamp) and floor is None:
            return None  # The detector has looked all the same, so nobody is found later.
        if skeletons is None or (fault and not skeletons):
            return self._markers.clear()
        if floor is not None:
            for output, scale in zip(self._floor, (1, -floor[3]), strict=True):
                x, y, z = (scale * floor[:3]).tolist()
                output.send(Vector3Stamped, header=header, vector=Vector3(x=x, y=y, z=z))
        self._skeletons.send(encode_skeletons, header, skeletons)
        self._markers.show(markers.raw_skeletons, header, skeletons)
        if depth and self._room.is_wanted and abs(stamp - self._room_stamp) > _ROOM_PERIOD_S:
            self._room_stamp = stamp
            self._room.send(
                scenery.room, header, self._settings.corrected(depth), self._bridge.vertical.up
            )
        self._diagnostics.summary = f"{self._source.title}: {_summary(skeletons, depth)}"
        return None

    def say_goodbye(self) -> None:
        self._markers.clear()

    def _detector(self, settings: BridgeSettings) -> "Detector":
        from ...detection.detector import Detector, DetectorSettings

        detector = Detector(settings.up, settings.detector, declare(self, DetectorSettings))
        warm_up(detector)
        return detector

    def _place(self, frames: tf.Frames, header: Header) -> None:
        self._bridge.camera = frames.camera_at(header) or IN_PLACE
        try:
            self._bridge.robot = frames.capsules_in(header, self._links)
        except ValueError as error:
            # Where the robot was, somebody may now be.
            self._bridge.robot = NO_CAPSULES
            self._diagnostics.report("capsules", f"the robot may be taken for a person: {error}")

    def _check(self) -> None:
        if self._frames:
            self._bridge.vertical.from_tf = self._frames.up_in(self._frame)
            self._diagnostics.values["up_from"] = self._bridge.vertical.source
        if self._diagnostics.is_stale:
            self._markers.clear()


def _source_class(name: str) -> Any:
    if name == "keypoints":
        from .keypoint_source import KeypointSource  # It loads the prior.

        return KeypointSource
    return {"markers": MarkerSource, "tf": TfSource, "zed": ZedSource, "depth": DepthSource}[name]


def _summary(skeletons: list[Skeleton], depth: DepthFrame | None) -> str:
    if not skeletons:
        return "nobody in view"
    if depth is None:
        return f"{len(skeletons)} in view, with no depth of that time to check them"
    ghosts = sum(s.evidence.tolist().count(Evidence.CONTRADICTED) > 7 for s in skeletons)
    return f"{len(skeletons)} in view, of which depth contradicts {ghosts}"
