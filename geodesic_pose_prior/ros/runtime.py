"""Starting and stopping a node's process."""

import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

import rclpy
from rclpy.exceptions import NameValidationException
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions

Kind = TypeVar("Kind", bound=Node)

_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)


class Spinner:
    """Runs one node's callbacks until Ctrl-C."""

    def __init__(self, node: Node) -> None:
        self.stopped = False
        self._executor = SingleThreadedExecutor()
        self._executor.add_node(node)
        # Under `ros2 launch` Ctrl-C can arrive twice, so the handler only sets a flag.
        _on_stop(lambda *_: setattr(self, "stopped", True))

    def spin_until(self, done: Callable[[], bool], poll: float = 0.1) -> bool:
        """False if Ctrl-C came first."""
        while not self.stopped and not done():
            self._executor.spin_once(timeout_sec=poll)
        return not self.stopped


@contextmanager
def ros_context() -> Iterator[None]:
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
