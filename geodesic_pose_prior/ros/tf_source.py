"""Skeletons from an OpenNI tracker's TF frames."""

from geometry_msgs.msg import TransformStamped
from rclpy.node import Node

from ..drivers import openni
from . import tf
from .bridge_settings import BridgeSettings
from .health import Health
from .source import Deliver
from .topics import every

_QUIET = 0.008  # Seconds without a joint, after which a frame is whole.
_REMEDY = "start the OpenNI tracker, and step into view: it sends nothing of an empty room"


class TfSource:
    title = "an OpenNI tracker's TF"

    def __init__(self, node: Node, settings: BridgeSettings, deliver: Deliver) -> None:
        if not tf.IS_INSTALLED:
            raise ValueError("source:=tf needs tf2_ros; run this node under a ROS install")
        self._deliver, self._assembler = deliver, openni.Assembler(settings.swap_sides)
        self.health = Health(node, "/tf", _REMEDY, settings.max_age, when_silent=_REMEDY)
        self._quiet = every(node, _QUIET, self._finish)
        self._quiet.cancel()
        tf.listen(node, self._on_transform)

    def _on_transform(self, transform: TransformStamped) -> None:
        if openni.is_joint(transform):
            self._publish(self._assembler.add(transform))
            self._quiet.reset()

    def _finish(self) -> None:
        self._quiet.cancel()
        self._publish(self._assembler.finish())

    def _publish(self, frame: openni.Frame | None) -> None:
        if frame:
            self.health.accepts(frame.header)
            self._deliver(frame.header, frame.skeletons, None)
