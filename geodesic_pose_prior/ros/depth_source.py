"""Skeletons from our own detector."""

from rclpy.node import Node
from sensor_msgs.msg import Image

from ..body.level import OPTICAL_UP
from ..detection.detector import Detector
from ..detection.settings import DetectorSettings
from ..detection.stream import DetectorStream
from ..drivers.images import stamp_seconds
from ..simulation.kinect import still_image
from . import tf
from .bridge_settings import BridgeSettings
from .depth_input import DepthInput
from .health import Health
from .mounting import Mounting
from .parameters import declare
from .source import Deliver
from .stamps import header_at, now

_REMEDY = "start the camera's driver, or name its images with driver:= or depth_topic"


class DepthSource:
    title = "the depth detector"

    def __init__(self, node: Node, settings: BridgeSettings, deliver: Deliver) -> None:
        detector = Detector(settings.up, settings.detector, declare(node, DetectorSettings))
        rehearsal, image = DetectorStream(detector.aimed(OPTICAL_UP)), still_image()
        for stamp in (0.0, 0.1):  # So that no frame waits for the compiler.
            rehearsal.update(stamp, image)
        self._node, self._deliver, self._stream = node, deliver, DetectorStream(detector)
        listener = tf.Listener(node) if tf.IS_INSTALLED else None
        self._mounting, self._frame = Mounting(settings, listener.lookup if listener else None), ""
        self._depth = DepthInput(node, settings.depth_topic, self._on_image)
        self.health = Health(node, settings.depth_topic, _REMEDY, settings.max_age, self._check)

    def _on_image(self, image: Image) -> None:
        try:
            depth = self._depth.frame(image)
        except ValueError as error:
            self.health.refuse(f"depth {str(error)[:14]}", f"cannot look for people: {error}")
            return
        header = image.header
        if not stamp_seconds(header):
            header = header_at(now(self._node), header.frame_id)
        if header.frame_id != self._frame:
            self._frame = header.frame_id
            self._aim()
        self.health.accepts(header)
        self._deliver(header, self._stream.update(stamp_seconds(header), depth), depth)

    def _aim(self) -> None:
        up, self.health.values["up_from"] = self._mounting.camera_up(self._frame.lstrip("/"))
        self._stream.detector = self._stream.detector.aimed(up)

    def _check(self) -> None:
        self._aim()
        if problem := self._depth.problem():
            self.health.report("images", problem)
