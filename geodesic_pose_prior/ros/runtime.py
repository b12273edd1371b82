"""Starting and stopping a node's process."""

import os
import signal
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

import rclpy
from rclpy.exceptions import NameValidationException
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions

from .dispatcher import Dispatcher

Kind = TypeVar("Kind", bound=Node)

NODES_PROFILE = Path(__file__).with_name("nodes.xml")
LARGE_IMAGES_PROFILE = Path(__file__).with_name("large_images.xml")

_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)
_POLL = 0.1
_PROFILE_VARIABLES = "FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE"


class Spinner:
    """Runs the nodes' callbacks until Ctrl-C."""

    def __init__(self, *nodes: Node) -> None:
        self.stopped = False
        self._executor = SingleThreadedExecutor()
        for node in nodes:
            self._executor.add_node(node)
        # Under `ros2 launch` Ctrl-C can arrive twice, so the handler only sets a flag.
        _on_stop(lambda *_: setattr(self, "stopped", True))

    def spin(self) -> None:
        """Ctrl-C is noticed at a node's next timer."""
        dispatcher = Dispatcher(self._executor.get_nodes(), self._executor)
        while not self.stopped:
            dispatcher.run_ready()

    def spin_for(self, seconds: float) -> bool:
        """False if Ctrl-C came first."""
        end = time.monotonic() + seconds
        while not self.stopped and (left := end - time.monotonic()) > 0:
            self._executor.spin_once(timeout_sec=min(left, _POLL))
        return not self.stopped

    def spin_until(self, done: Callable[[], bool], poll: float | None = _POLL) -> bool:
        """False if Ctrl-C came first."""
        while not self.stopped and not done():
            self._executor.spin_once(timeout_sec=poll)
        return not self.stopped


def use_profile(profile: Path) -> None:
    """Configure Fast DDS, unless the user has chosen a profile or transports of their own."""
    given = filter(None, map(os.environ.get, (*_PROFILE_VARIABLES, "FASTDDS_BUILTIN_TRANSPORTS")))
    if all(Path(path).parent == profile.parent for path in given):
        is_renamed = os.environ.get("ROS_DISTRO") not in ("humble", "iron", "jazzy")
        os.environ[_PROFILE_VARIABLES[is_renamed]] = str(profile)


@contextmanager
def ros_context(profile: Path = NODES_PROFILE) -> Iterator[None]:
    use_profile(profile)
    try:
        rclpy.init(args=sys.argv, signal_handler_options=SignalHandlerOptions.NO)
    except RuntimeError as error:
        raise ValueError(f"cannot start ROS with these arguments: {error}") from error
    try:
        yield
    finally:
        _on_stop(signal.SIG_IGN)
        rclpy.try_shutdown()


def named_node(make: Callable[..., Kind], name: str, namespace: str, **more: object) -> Kind:
    """A node in a namespace that a user typed."""
    try:
        return make(name, namespace=namespace, **more)
    except NameValidationException as error:
        raise ValueError(str(error)) from error


def _on_stop(handler: Callable[..., object] | signal.Handlers) -> None:
    for number in _STOP_SIGNALS:
        signal.signal(number, handler)
