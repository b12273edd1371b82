"""Publishing only what somebody wants, subscribing as a publisher needs, and ROS time."""

from collections.abc import Callable
from functools import partial
from typing import Any

from builtin_interfaces.msg import Time
from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from rclpy.timer import Timer
from std_msgs.msg import Header

# A few frames ride out a hiccup; a longer backlog is dropped, oldest first.
INPUT_QUEUE = 5

FLOOR_BELOW = "floor/below"


class Output:
    """A reliable, volatile topic whose messages are built only for a subscriber."""

    def __init__(self, node: Node, kind: type, topic: str, queue: int = 10) -> None:
        self._publisher: Any = node.create_publisher(kind, topic, queue)

    @property
    def is_wanted(self) -> bool:
        return bool(self._publisher.get_subscription_count())

    def send(self, build: Callable[..., Any], *arguments: Any, **fields: Any) -> None:
        if self.is_wanted:
            self._publisher.publish(build(*arguments, **fields))


class DriverInput:
    """Subscribes with the publisher's own reliability.

    A best-effort subscriber loses large images, and a reliable one hears no best-effort driver.
    """

    def __init__(
        self, node: Node, kind: type, topic: str, callback: Callable[[Any], None], raw: bool = False
    ) -> None:
        self._node = node
        self._connect = partial(node.create_subscription, kind, topic, callback, raw=raw)
        self._subscribe(ReliabilityPolicy.RELIABLE)
        self.name: str = self._subscription.topic_name
        self.has_publisher = False
        every(node, 0.25, self._match)

    def _match(self) -> None:
        offers = {
            p.qos_profile.reliability for p in self._node.get_publishers_info_by_topic(self.name)
        }
        self.has_publisher = bool(offers)
        lossy = ReliabilityPolicy.BEST_EFFORT
        wanted = lossy if lossy in offers else ReliabilityPolicy.RELIABLE
        if offers and wanted != self._reliability:
            self._node.get_logger().info(f"matching the QoS of {self.name}: {wanted.name.lower()}")
            self._node.destroy_subscription(self._subscription)
            self._subscribe(wanted)

    def _subscribe(self, reliability: ReliabilityPolicy) -> None:
        self._reliability = reliability
        self._subscription = self._connect(QoSProfile(depth=INPUT_QUEUE, reliability=reliability))


def every(node: Node, seconds: float, callback: Callable[[], None]) -> Timer:
    """A timer on the steady clock, which runs on while simulated time stands still."""
    return node.create_timer(seconds, callback, clock=Clock(clock_type=ClockType.STEADY_TIME))


def now(node: Node) -> float:
    return float(node.get_clock().now().nanoseconds * 1e-9)


def header_at(seconds: float, frame: str = "") -> Header:
    sec, nanosec = divmod(round(min(max(seconds, 0), 2**31 - 1) * 1e9), 10**9)
    return Header(stamp=Time(sec=sec, nanosec=nanosec), frame_id=frame)
