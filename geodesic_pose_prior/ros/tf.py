"""All use of `tf2_ros`, which a ROS install has and the ROS wheels lack."""

from collections.abc import Callable

from geometry_msgs.msg import TransformStamped
from rclpy.node import Node


class Broadcaster:
    def __init__(self, node: Node) -> None:
        self._moving = self._fixed = None
        try:
            import tf2_ros
        except ImportError:
            node.get_logger().info("TF is off, because tf2_ros is not installed")
        else:
            self._moving = tf2_ros.TransformBroadcaster(node)
            self._fixed = tf2_ros.StaticTransformBroadcaster(node)

    def send(self, build: Callable[[], list[TransformStamped]]) -> None:
        """`build` is called only if somebody listens."""
        if self._moving and self._moving.pub_tf.get_subscription_count() and (frames := build()):
            self._moving.sendTransform(frames)

    def send_fixed(self, transform: TransformStamped) -> None:
        if self._fixed:
            self._fixed.sendTransform(transform)
