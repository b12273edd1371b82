"""All use of `tf2_ros`, `tf2_msgs` and `tf_transformations`, which the ROS wheels lack."""

import re
from collections.abc import Callable, Container
from importlib.util import find_spec

import numpy as np
from builtin_interfaces.msg import Time as Stamp
from geometry_msgs.msg import TransformStamped
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.serialization import deserialize_message
from rclpy.time import Time

from ..body.joints import MAX_COORDINATE_M
from ..body.placement import Placement
from ..tracking.frames import FrameResolver
from .topics import every

MISSING = " and ".join(name for name in ("tf2_ros", "tf_transformations") if not find_spec(name))
_QUEUE = 300  # An OpenNI tracker sends fifteen messages a person at once.
# Two of the frames that `body_transforms` names after the tracker and the person's id.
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


class Frames(FrameResolver):
    """Resolves frames by TF, where that is installed."""

    def __init__(self, node: Node, fixed_frame: str) -> None:
        super().__init__(fixed_frame, None if MISSING else self._look_up)
        if not MISSING:
            import tf2_ros
            from tf_transformations import quaternion_matrix

            self._buffer, self._failure = tf2_ros.Buffer(), tf2_ros.TransformException
            self._matrix_of = quaternion_matrix
            listen(node, lambda moving: self._buffer.set_transform(moving, "tf"))
            listen(node, lambda fixed: self._buffer.set_transform_static(fixed, "tf"), static=True)

    def forget(self) -> None:
        """When time jumps back, new transforms would be refused as too old. Static ones stay."""
        if not MISSING:
            self._buffer.clear()

    def _look_up(self, target: str, source: str, stamp: Stamp | None) -> Placement | None:
        try:
            time = Time() if stamp is None else Time(seconds=stamp.sec, nanoseconds=stamp.nanosec)
            found = self._buffer.lookup_transform(target, source, time).transform
        except (self._failure, ValueError):
            return None
        p, q = found.translation, found.rotation
        position, quaternion = np.array([p.x, p.y, p.z]), np.array([q.x, q.y, q.z, q.w])
        is_sound = np.abs(position).max() < MAX_COORDINATE_M and 0.5 < np.abs(quaternion).sum() < 3
        return Placement(self._matrix_of(quaternion)[:3, :3], position) if is_sound else None


class Broadcaster:
    def __init__(self, node: Node, uninterested: Container[str]) -> None:
        import tf2_ros
        from tf2_msgs.msg import TFMessage

        self._moving = tf2_ros.TransformBroadcaster(node)
        # Jazzy's StaticTransformBroadcaster keeps only the first transform of each child.
        lasting = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        self._fixed = node.create_publisher(TFMessage, "/tf_static", lasting)
        self._node, self._uninterested, self._ours = node, uninterested, int(bool(uninterested))
        every(node, 1.0, self._count_ours)

    def send(self, build: Callable[[], list[TransformStamped]]) -> None:
        """`build` is called only if somebody listens, besides the `uninterested` nodes."""
        if self._moving.pub_tf.get_subscription_count() > self._ours and (frames := build()):
            self._moving.sendTransform(frames)

    def send_fixed(self, transform: TransformStamped) -> None:
        self._fixed.publish(self._fixed.msg_type(transforms=[transform]))

    def _count_ours(self) -> None:
        listeners = self._node.get_subscriptions_info_by_topic(self._moving.pub_tf.topic_name)
        self._ours = sum(own.node_name in self._uninterested for own in listeners)
