"""All use of `tf2_ros` and `tf2_msgs`, which a ROS install has and the ROS wheels lack."""

import re
from collections.abc import Callable
from importlib.util import find_spec

from builtin_interfaces.msg import Time as Stamp
from geometry_msgs.msg import TransformStamped
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.serialization import deserialize_message
from rclpy.time import Time

from .programs import NODES
from .topics import every

IS_INSTALLED = find_spec("tf2_ros") is not None

_QUEUE = 300  # An OpenNI tracker sends fifteen messages a person at once.
# Two of the frames that `poses.body_transforms` names after the tracker and the person's id.
_PERSON = re.compile(rb"body_(\w+_\d+)\0.*?r_wrist_\1\0", re.DOTALL)


def listen(node: Node, callback: Callable[[TransformStamped], None], static: bool = False) -> None:
    """Pass on each transform of `/tf`, or of `/tf_static`, but none of a tracked person.

    Those are many, so they are not even unpacked. In a TF buffer, their names would pile up.
    """
    from tf2_msgs.msg import TFMessage

    def each(data: bytes) -> None:
        if not _PERSON.search(data):
            for transform in deserialize_message(data, TFMessage).transforms:
                callback(transform)

    lasting = DurabilityPolicy.TRANSIENT_LOCAL if static else DurabilityPolicy.VOLATILE
    profile = QoSProfile(depth=_QUEUE, durability=lasting)
    node.create_subscription(TFMessage, "/tf_static" if static else "/tf", each, profile, raw=True)


class Listener:
    def __init__(self, node: Node) -> None:
        import tf2_ros

        self._buffer, self._failure = tf2_ros.Buffer(), tf2_ros.TransformException
        listen(node, lambda moving: self._buffer.set_transform(moving, "tf"))
        listen(node, lambda fixed: self._buffer.set_transform_static(fixed, "tf"), static=True)

    def lookup(self, target: str, source: str, stamp: Stamp | None) -> TransformStamped | None:
        """At `stamp`, or else the latest."""
        try:
            time = Time() if stamp is None else Time(seconds=stamp.sec, nanoseconds=stamp.nanosec)
            return self._buffer.lookup_transform(target, source, time)
        except (self._failure, ValueError):
            return None

    def forget(self) -> None:
        """When time jumps back, new transforms would be refused as too old. Static ones stay."""
        self._buffer.clear()


class Broadcaster:
    def __init__(self, node: Node) -> None:
        import tf2_ros

        self._moving = tf2_ros.TransformBroadcaster(node)
        self._fixed = tf2_ros.StaticTransformBroadcaster(node)
        self._node, self._ours = node, 1
        every(node, 1.0, self._count_ours)

    def send(self, build: Callable[[], list[TransformStamped]]) -> None:
        """`build` is called only if somebody listens, besides our own nodes."""
        if self._moving.pub_tf.get_subscription_count() > self._ours and (frames := build()):
            self._moving.sendTransform(frames)

    def send_fixed(self, transform: TransformStamped) -> None:
        self._fixed.sendTransform(transform)

    def _count_ours(self) -> None:
        listeners = self._node.get_subscriptions_info_by_topic(self._moving.pub_tf.topic_name)
        self._ours = sum(own.node_name in (*NODES, self._node.get_name()) for own in listeners)
