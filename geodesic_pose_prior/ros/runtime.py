"""Starting, running and stopping a node's process."""

import os
import signal
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import rclpy
from rclpy.exceptions import NameValidationException
from rclpy.executors import Executor, SingleThreadedExecutor
from rclpy.impl.implementation_singleton import rclpy_implementation
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions

Kind = TypeVar("Kind", bound=Node)

NODES_PROFILE = Path(__file__).with_name("nodes.xml")
LARGE_IMAGES_PROFILE = Path(__file__).with_name("large_images.xml")

_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
_POLL_S = 0.1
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
        dispatcher = _Dispatcher(self._executor.get_nodes(), self._executor)
        while not self.stopped:
            dispatcher.run_ready()

    def spin_for(self, seconds: float) -> bool:
        """False if Ctrl-C came first."""
        end = time.monotonic() + seconds
        while not self.stopped and (left := end - time.monotonic()) > 0:
            self._executor.spin_once(timeout_sec=min(left, _POLL_S))
        return not self.stopped

    def spin_until(self, done: Callable[[], bool], poll: float | None = _POLL_S) -> bool:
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
        rclpy.init(args=sys.argv + _log_arguments(), signal_handler_options=SignalHandlerOptions.NO)
    except RuntimeError as error:
        raise ValueError(f"cannot start ROS with these arguments: {error}") from error
    try:
        yield
    finally:
        _on_stop(signal.SIG_IGN)
        rclpy.try_shutdown()


def _log_arguments() -> list[str]:
    """ROS refuses to start if it cannot write its log, as on a robot with a read-only home."""
    home = os.environ.get("ROS_HOME") or "~/.ros"
    folder = os.path.expanduser(os.environ.get("ROS_LOG_DIR") or f"{home}/log")
    try:
        os.makedirs(folder, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        return ["--ros-args", "--disable-external-lib-logs"]
    return []


def named_node(make: Callable[..., Kind], name: str, namespace: str, **more: object) -> Kind:
    """A node in a namespace that a user typed."""
    try:
        return make(name, namespace=namespace, **more)
    except NameValidationException as error:
        raise ValueError(str(error)) from error


def _on_stop(handler: Callable[..., object] | signal.Handlers) -> None:
    for number in _STOP_SIGNALS:
        signal.signal(number, handler)


class _Dispatcher:
    """Runs the nodes' callbacks, which must be plain functions, and leaves `executor` the services.

    That builds its wait set twice for each message and makes a coroutine of each callback, which
    would be most of an idle node's time.
    """

    def __init__(self, nodes: Sequence[Node], executor: Executor) -> None:
        self._nodes, self._executor = nodes, executor
        self._services = [service for node in nodes for service in node.services]
        self._wait_set: Any = None
        self._sizes = -1, -1

    def run_ready(self) -> None:
        """Wait until something is due, and run all that is."""
        inputs: list[Any] = [own for node in self._nodes for own in node.subscriptions]
        timers: list[Any] = [own for node in self._nodes for own in node.timers]
        ready = self._wait(inputs, timers)
        heard = ready("subscription")
        for own in inputs:
            if own.handle.pointer in heard and (
                taken := own.handle.take_message(own.msg_type, own.raw)
            ):
                own.callback(taken[0])
        for timer in timers if ready("timer") else ():
            if timer.is_ready():  # Unless a callback has just cancelled it.
                timer.handle.call_timer()
                timer.callback()
        if ready("service"):
            self._executor.spin_once(timeout_sec=0)

    def _wait(self, inputs: list[Any], timers: list[Any]) -> Any:
        if self._sizes != (sizes := (len(inputs), len(timers))):
            context: Any = self._nodes[0].context.handle
            counts = len(inputs), 0, len(timers), 0, len(self._services), 0
            self._sizes, self._wait_set = sizes, rclpy_implementation.WaitSet(*counts, context)
        wait_set = self._wait_set
        wait_set.clear_entities()
        for own in inputs:
            wait_set.add_subscription(own.handle)
        for timer in timers:
            wait_set.add_timer(timer.handle)
        for service in self._services:
            wait_set.add_service(service.handle)
        wait_set.wait(-1)
        return wait_set.get_ready_entities
