"""Runs the nodes' callbacks, at a fraction of the cost of rclpy's executor.

That builds its wait set twice for each message and makes a coroutine of each callback, which is
most of an idle node's time. Here it is left only the services. Callbacks must be plain functions.
"""

from collections.abc import Sequence
from typing import Any

from rclpy.executors import Executor
from rclpy.impl.implementation_singleton import rclpy_implementation
from rclpy.node import Node


class Dispatcher:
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
            self._sizes, self._wait_set = (
                sizes,
                rclpy_implementation.WaitSet(
                    len(inputs), 0, len(timers), 0, len(self._services), 0, context
                ),
            )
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
