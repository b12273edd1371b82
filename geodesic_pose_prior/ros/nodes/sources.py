"""The bridge's input: a driver's bodies in one of their forms, with its depth, or depth alone."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from builtin_interfaces.msg import Time
from geometry_msgs.msg import TransformStamped
from rclpy.node import Node
from rclpy.serialization import deserialize_message
from sensor_msgs.msg import CameraInfo, CompressedImage, Image
from std_msgs.msg import Header
from visualization_msgs.msg import MarkerArray

from ...body.joints import Skeleton
from ...bridge.bridge import CameraSettings
from ...common.settings import choice, setting
from ...depth.frame import DepthFrame
from ...drivers import azure, images, openni, zed
from ...drivers.capture import HISTORY_S, TOLERANCE_S, Stamped, Synchroniser
from ...drivers.images import stamp_seconds
from ...drivers.marker_array import Markers, read_markers
from ...tracking.frames import FrameSettings
from .. import tf
from ..topics import DriverInput, every, header_at, needed, now
from .diagnostics import Diagnostics
from .parameters import CameraTopics, InputSettings

# Takes one frame's skeletons, or None if they are to be found, and the depth of that time.
Deliver = Callable[[Header, list[Skeleton] | None, DepthFrame | None], None]

_IMAGE_SILENCE_S = 3.0
_IMAGE_WAIT_S = 0.02  # For an image that its skeletons have overtaken.
_JOINT_SILENCE_S = 0.008  # After which an OpenNI frame is whole.


@dataclass(frozen=True)
class BridgeSettings(InputSettings, FrameSettings, CameraTopics, CameraSettings):
    source: str = choice(
        "markers",
        "The Azure driver's markers, OpenNI's TF, a ZED's bodies, 2D keypoints, or our detector.",
        ("markers", "tf", "zed", "keypoints", "depth"),
    )
    zed_topic: str = setting("zed/zed_node/body_trk/skeletons", "The ZED wrapper's bodies.")
    use_depth: bool = setting(True, "Whether to check a driver's joints against depth.")
    depth_history: float = setting(HISTORY_S, "Seconds of depth kept for late bodies.", (0.1, 10))
    depth_tolerance: float = setting(
        TOLERANCE_S, "Seconds by which a skeleton's stamp and its image's may differ.", (0, 1)
    )
    swap_sides: bool = setting(True, "Whether an OpenNI tracker calls a person's right their left.")
    detector: str = setting("", "A file from train-detector. Empty is the shipped one.")


class PairedSource:
    """Bodies that are matched with the depth image of their time, in `_on_bodies`."""

    def __init__(
        self, node: Node, settings: BridgeSettings, deliver: Deliver, diagnostics: Diagnostics
    ) -> None:
        self._node, self._deliver, self.diagnostics = node, deliver, diagnostics
        limits = settings.depth_history, settings.depth_tolerance
        self._pairs = Synchroniser(self._on_pair, self._go_without_depth, *limits)
        self._wait = every(node, _IMAGE_WAIT_S, self._pairs.flush)
        self._wait.cancel()
        if settings.use_depth:
            self._depth = _DepthInput(node, settings, self._on_image)
            self.diagnostics.check = self._check

    def _add(self, header: Header, frame: str, bodies: Any) -> None:
        self._pairs.add_skeletons(Stamped(stamp_seconds(header), frame, (header, bodies)))
        if self._pairs.waiting:
            self._wait.reset()

    def _on_bodies(self, header: Header, bodies: Any, depth: DepthFrame | None) -> None:
        self._deliver(header, bodies, depth)

    def _on_image(self, image: Image) -> None:
        stamped = Stamped(stamp_seconds(image.header), image.header.frame_id, image)
        self._pairs.add_image(stamped, len(image.data))

    def _on_pair(self, bodies: Stamped, image: Image | None) -> None:
        self._wait.cancel()
        depth = None
        try:
            depth = image and self._depth.frame(image)
        except ValueError as error:
            self._go_without_depth(str(error))
        header, content = bodies.content
        self._on_bodies(header, content, depth)

    def _refuse(self, problem: str) -> None:
        self.diagnostics.refuse("bodies", f"ignoring bad input: {problem}")

    def _go_without_depth(self, problem: str) -> None:
        self.diagnostics.report(f"depth {problem[:14]}", f"tracking without depth: {problem}")

    def _check(self) -> None:
        if (problem := self._depth.problem()) and not self.diagnostics.is_stale:
            self.diagnostics.report("images", problem)


class MarkerSource(PairedSource):
    title = "the driver's markers"
    _remedy = (
        "start the driver with body_tracking_enabled:=true, or find people in the depth with "
        "source:=depth"
    )

    def __init__(self, node: Node, settings: BridgeSettings, deliver: Deliver) -> None:
        diagnostics = Diagnostics(node, azure.SKELETON_TOPIC, self._remedy, settings.max_age)
        super().__init__(node, settings, deliver, diagnostics)
        self._frame, self._delay = "", 0.0
        DriverInput(node, MarkerArray, azure.SKELETON_TOPIC, self._on_markers, raw=True)

    def _on_markers(self, data: bytes) -> None:
        try:
            markers = read_markers(data)
        except ValueError as error:
            return self._refuse(str(error))
        bodies = azure.group_markers(markers.ids, markers.positions)
        if (skeletons := azure.read_skeletons(bodies, self._refuse)) is not None:
            self.diagnostics.accepts(header := self._header_of(markers))
            self._add(header, header.frame_id if skeletons else "", skeletons)
        return None

    def _header_of(self, markers: Markers) -> Header:
        """An empty array has no header, so it gets the frame and the delay of the last body."""
        if len(markers.ids):
            self._frame, (sec, nanosec) = markers.frame, markers.stamp
            if markers.seconds:
                self._delay = now(self._node) - markers.seconds
                return Header(stamp=Time(sec=sec, nanosec=nanosec), frame_id=self._frame)
        return header_at(now(self._node) - self._delay, self._frame)


class ZedSource:
    title = "the ZED wrapper's bodies"
    _remedy = "start the wrapper with body_tracking.bt_enabled true, or name it with zed_topic"

    def __init__(self, node: Node, settings: BridgeSettings, deliver: Deliver) -> None:
        kind, self._deliver = needed("zed_msgs", "source:=zed").ObjectsStamped, deliver
        self.diagnostics = Diagnostics(node, settings.zed_topic, self._remedy, settings.max_age)
        DriverInput(node, kind, settings.zed_topic, self._on_objects)

    def _on_objects(self, message: Any) -> None:
        try:
            skeletons = zed.read_objects(message.objects)
        except ValueError as error:
            return self.diagnostics.refuse("bodies", f"ignoring bad input: {error}")
        self.diagnostics.accepts(message.header)
        return self._deliver(message.header, skeletons, None)


class TfSource:
    title = "an OpenNI tracker's TF"
    _remedy = "start the OpenNI tracker, and step into view: it sends nothing of an empty room"

    def __init__(self, node: Node, settings: BridgeSettings, deliver: Deliver) -> None:
        if tf.MISSING:
            raise ValueError(f"source:=tf needs {tf.MISSING}; run this node under a ROS install")
        self._deliver, self._assembler = deliver, openni.Assembler(settings.swap_sides)
        self.diagnostics = Diagnostics(node, "/tf", self._remedy, settings.max_age)
        self.diagnostics.when_silent = self._remedy
        self._quiet = every(node, _JOINT_SILENCE_S, self._finish)
        self._quiet.cancel()
        tf.listen(node, self._on_transform)

    def _on_transform(self, transform: TransformStamped) -> None:
        if openni.is_joint(transform):
            self._pass_on(self._assembler.add(transform))
            self._quiet.reset()

    def _finish(self) -> None:
        self._quiet.cancel()
        self._pass_on(self._assembler.finish())

    def _pass_on(self, bodies: openni.Bodies | None) -> None:
        if bodies:
            self.diagnostics.accepts(bodies.header)
            self._deliver(bodies.header, bodies.skeletons, None)


class DepthSource:
    title = "the depth detector"
    _remedy = "start the camera's driver, or name its images with driver:= or depth_topic"

    def __init__(self, node: Node, settings: BridgeSettings, deliver: Deliver) -> None:
        self._node, self._deliver = node, deliver
        self._depth = _DepthInput(node, settings, self._on_image)
        self.diagnostics = Diagnostics(node, settings.depth_topic, self._remedy, settings.max_age)
        self.diagnostics.check = self._check

    def _on_image(self, image: Image) -> None:
        try:
            depth, header = self._depth.frame(image), image.header
        except ValueError as error:
            self.diagnostics.refuse(f"depth {str(error)[:14]}", f"cannot look for people: {error}")
            return
        if not stamp_seconds(header):
            header = header_at(now(self._node), header.frame_id)
        self.diagnostics.accepts(header)
        self._deliver(header, None, depth)

    def _check(self) -> None:
        if problem := self._depth.problem():
            self.diagnostics.report("images", problem)


class _DepthInput:
    """A driver's depth images and their calibration."""

    def __init__(self, node: Node, topics: CameraTopics, on_image: Callable[[Image], None]) -> None:
        topic = topics.depth_topic
        self._on_image, self._arrived, self._info = on_image, time.monotonic(), b""
        if is_compressed := images.is_compressed(topic):
            images.warm_up()
        kind = CompressedImage if is_compressed else Image
        self._images = DriverInput(node, kind, topic, self._note)
        self._infos = DriverInput(
            node, CameraInfo, topics.info_topic, self._keep, raw=True, is_lasting=True
        )

    def frame(self, image: Image) -> DepthFrame:
        """Raises `ValueError` if the image or its calibration is unusable."""
        if not self._info:
            raise ValueError(f"no {self._infos.name} has arrived; publish or remap it")
        return images.depth_frame(image, _unpacked(self._info), self._images.name)

    def problem(self) -> str | None:
        if not self._images.has_publisher:
            self._arrived = time.monotonic()
        elif time.monotonic() - self._arrived > _IMAGE_SILENCE_S:
            return (
                f"{self._images.name} has a publisher but no image arrives; make the driver "
                "reliable, or give it the Fast DDS profile large_images.xml"
            )
        return None

    def _note(self, image: Image) -> None:
        self._arrived = time.monotonic()
        self._on_image(image)

    def _keep(self, info: bytes) -> None:
        self._info = info[:4] + bytes(8) + info[12:]  # Without its stamp, it seldom changes.


@lru_cache(maxsize=4)
def _unpacked(info: bytes) -> CameraInfo:
    return deserialize_message(info, CameraInfo)
