"""Publishing only what somebody wants, subscribing as a publisher needs, and ROS time."""

from collections.abc import Callable
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from builtin_interfaces.msg import Time
from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.timer import Timer
from std_msgs.msg import Header

# A few frames ride out a hiccup; a longer backlog is dropped, oldest first.
INPUT_QUEUE = 5

FLOOR_BELOW, SCENE_MARKERS = "floor/below", "scene_markers"


class Output:
    """A reliable, volatile topic whose messages are built only for a subscriber."""

    def __init__(self, node: Node, kind: type, topic: str, queue: int = 10) -> None:
        self._node = node
        self._publisher: Any = node.create_publisher(kind, topic, queue)

    def close(self) -> None:
        self._node.destroy_publisher(self._publisher)

    @property
    def is_wanted(self) -> bool:
        return bool(self._publisher.get_subscription_count())

    def send(self, build: Callable[..., Any], *arguments: Any, **fields: Any) -> None:
        if self.is_wanted:
            self._publisher.publish(build(*arguments, **fields))


class ForeignOutput:
    """A topic whose message package may be absent. Whoever asks for it is then told so."""

    def __init__(self, node: Node, kind: str, topic: str, queue: int = 10) -> None:
        """`kind` is as in `vision_msgs/Detection3DArray`."""
        self._node, self.name = node, node.resolve_topic_name(topic)
        self._package, name = kind.split("/")
        self._output = None
        if is_installed(self._package):
            self.messages = import_module(f"{self._package}.msg")
            self._output = Output(node, getattr(self.messages, name), topic, queue)

    @property
    def is_wanted(self) -> bool:
        return bool(self._output and self._output.is_wanted)

    @property
    def problem(self) -> str:
        if self._output or not self._node.count_subscribers(self.name):
            return ""
        return f"{self.name} needs the package {self._package}; install it, and restart"

    def send(self, build: Callable[..., Any], *arguments: Any) -> None:
        """`build` gets the package's `msg` module first."""
        if self._output:
            self._output.send(build, self.messages, *arguments)


def needed(package: str, by: str) -> Any:
    """A package's `msg` module, without which a node cannot start."""
    if not is_installed(package):
        raise ValueError(f"{by} needs the package {package}; install it, and source its workspace")
    return import_module(f"{package}.msg")


def is_installed(package: str) -> bool:
    return bool(find_spec(package) and find_spec(f"{package}.msg"))


class DriverInput:
    """Subscribes with the publisher's own reliability.

    A best-effort subscriber loses large images, and a reliable one hears no best-effort driver.
    """

    def __init__(
        self,
        node: Node,
        kind: type,
        topic: str,
        callback: Callable[[Any], None],
        raw: bool = False,
        is_lasting: bool = False,
    ) -> None:
        """With `is_lasting`, a message that was latched before we came is heard too."""
        self._node, self._is_lasting = node, is_lasting
        self._connect = partial(node.create_subscription, kind, topic, callback, raw=raw)
        self._subscribe((ReliabilityPolicy.RELIABLE, DurabilityPolicy.VOLATILE))
        self.name: str = self._subscription.topic_name
        self.has_publisher = self._is_closed = False
        self._timer = every(node, 0.25, self._match)

    def close(self) -> None:
        """At its next check, since the round of callbacks that is under way may still hold it."""
        self._is_closed = True

    def _match(self) -> None:
        if self._is_closed:
            self._node.destroy_subscription(self._subscription)
            self._node.destroy_timer(self._timer)
            return
        offers = [own.qos_profile for own in self._node.get_publishers_info_by_topic(self.name)]
        self.has_publisher = bool(offers)
        lossy, latched = ReliabilityPolicy.BEST_EFFORT, DurabilityPolicy.TRANSIENT_LOCAL
        is_latched = self._is_lasting and all(own.durability == latched for own in offers)
        wanted = (
            lossy
            if any(own.reliability == lossy for own in offers)
            else ReliabilityPolicy.RELIABLE,
            latched if is_latched else DurabilityPolicy.VOLATILE,
        )
        if offers and wanted != self._policies:
            spelled = ", ".join(own.name.lower() for own in wanted)
            self._node.get_logger().info(f"matching the QoS of {self.name}: {spelled}")
            self._node.destroy_subscription(self._subscription)
            self._subscribe(wanted)

    def _subscribe(self, policies: tuple[ReliabilityPolicy, DurabilityPolicy]) -> None:
        self._policies = reliability, durability = policies
        profile = QoSProfile(depth=INPUT_QUEUE, reliability=reliability, durability=durability)
        self._subscription = self._connect(profile)


def every(node: Node, seconds: float, callback: Callable[[], None]) -> Timer:
    """A timer on the steady clock, which runs on while simulated time stands still."""
    return node.create_timer(seconds, callback, clock=Clock(clock_type=ClockType.STEADY_TIME))


def tag_of(full_name: str) -> str:
    """What a tracker's TF frames are named after."""
    return "_".join(filter(None, full_name.split("/")))


def now(node: Node) -> float:
    return float(node.get_clock().now().nanoseconds * 1e-9)


def header_at(seconds: float, frame: str = "") -> Header:
    sec, nanosec = divmod(round(min(max(seconds, 0), 2**31 - 1) * 1e9), 10**9)
    return Header(stamp=Time(sec=sec, nanosec=nanosec), frame_id=frame)
