"""All use of `tf2_ros` and `tf2_msgs`, which a ROS install has and the ROS wheels lack."""

from collections.abc import Callable
from importlib.util import find_spec

from builtin_interfaces.msg import Time as Stamp
from geometry_msgs.msg import TransformStamped
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.time import Time

IS_INSTALLED = find_spec("tf2_ros") is not None

_QUEUE = 300  # An OpenNI tracker sends fifteen messages a person at once.


def listen(node: Node, callback: Callable[[TransformStamped], None], static: bool = False) -> None:
    """Pass on each transform of `/tf`, or of `/tf_static`."""
    from tf2_msgs.msg import TFMessage

    def each(message: TFMessage) -> None:
        for transform in message.transforms:
            callback(transform)

    lasting = DurabilityPolicy.TRANSIENT_LOCAL if static else DurabilityPolicy.VOLATILE
    profile = QoSProfile(depth=_QUEUE, durability=lasting)
    node.create_subscription(TFMessage, "/tf_static" if static else "/tf", each, profile)


class Listener:
    """A TF buffer that leaves out people's frames, whose names would pile up in it for ever."""

    def __init__(self, node: Node) -> None:
        import tf2_ros

        self._buffer, self._failure = tf2_ros.Buffer(), tf2_ros.TransformException
        listen(node, self._keep)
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

    def _keep(self, transform: TransformStamped) -> None:
        if not any(map(_is_body, (transform.child_frame_id, transform.header.frame_id))):
            self._buffer.set_transform(transform, "tf")


class Broadcaster:
    def __init__(self, node: Node) -> None:
        import tf2_ros

        self._moving = tf2_ros.TransformBroadcaster(node)
        self._fixed = tf2_ros.StaticTransformBroadcaster(node)

    def send(self, build: Callable[[], list[TransformStamped]]) -> None:
        """`build` is called only if somebody listens, besides the node's own `Listener`."""
        if self._moving.pub_tf.get_subscription_count() > 1 and (frames := build()):
            self._moving.sendTransform(frames)

    def send_fixed(self, transform: TransformStamped) -> None:
        self._fixed.sendTransform(transform)


def _is_body(frame: str) -> bool:
    """As `poses.body_transforms` names them: body, the tracker, and the person's id."""
    words = frame.split("_")
    return len(words) > 2 and words[0] == "body" and words[-1].isdigit()
