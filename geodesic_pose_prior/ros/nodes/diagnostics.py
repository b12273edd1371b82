"""What a node says of itself, in the log and on `/diagnostics`."""

import math
import time
from collections.abc import Callable, Iterator
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, ReliabilityPolicy

from ...common.clock import FAULTS, SILENT, Watchdog
from ...drivers.images import stamp_seconds
from ..messages.labels import key_values
from ..topics import Output, every, header_at, now

_PERIOD_S = 1.0
_GRACE_S = 3.0  # For the other nodes to start and be discovered.
_LINGER_S = 3.0  # For which a problem stays on show.
_QUIET_S = 60.0  # That a problem must stay away before it is logged anew.
_LOW_RATE_HZ = 8.0
_CHECKS_PER_MISMATCH = 2

_LOSSY, _LASTING = ReliabilityPolicy.BEST_EFFORT, DurabilityPolicy.TRANSIENT_LOCAL


class Diagnostics:
    """Watches one input topic, with a `remedy` for when it has no publisher.

    `check` is called once a second, to add the node's own findings.
    """

    def __init__(self, node: Node, topic: str, remedy: str, max_age: float) -> None:
        self.summary = "running"
        self.values: dict[str, object] = {}
        self.check: Callable[[], None] = lambda: None
        self._node, self._remedy, self.when_silent = node, remedy, "see its publisher's log"
        self._topic = node.resolve_topic_name(topic)
        self._watchdog, self._max_age, self._has_clock = Watchdog(max_age), max_age, False
        self._problems: dict[str, tuple[str, float]] = {}
        self._started = self._counted_since = time.monotonic()
        self._refused, self._checks = -math.inf, 0
        self._frames, self._rate, self._delay = 0, 0.0, 0.0
        self._output = Output(node, DiagnosticArray, "/diagnostics")
        every(node, _PERIOD_S, self._publish)

    @property
    def is_stale(self) -> bool:
        return self._watchdog.fault(time.monotonic()) is not None

    def accepts(self, header: Any) -> bool:
        """Count one input frame, and say whether it is fresh."""
        stamp, clock = stamp_seconds(header), now(self._node)
        if clock and not self._has_clock:  # Simulated time is zero until /clock is first heard.
            self._watchdog, self._has_clock = Watchdog(self._max_age), True
        self._frames, self._delay = self._frames + 1, clock - stamp
        return self._watchdog.accepts(time.monotonic(), stamp, self._delay)

    def report(self, subject: str, problem: str) -> None:
        """Show a problem. It is logged once, however often it recurs."""
        moment = time.monotonic()
        if subject not in self._problems or moment - self._problems[subject][1] > _QUIET_S:
            self._node.get_logger().warning(problem)
        self._problems[subject] = problem, moment

    def refuse(self, subject: str, problem: str) -> None:
        """Report input that arrives and is unusable, so that it is not also called silent."""
        self._refused = time.monotonic()
        self.report(subject, problem)

    def _publish(self) -> None:
        moment = time.monotonic()
        if moment - self._counted_since > _PERIOD_S / 2:
            self._rate = self._frames / (moment - self._counted_since)
            self._frames, self._counted_since = 0, moment
        fault = self._watchdog.fault(moment)
        for cause in set(self._problems) & {*FAULTS, "publisher"}:
            self._problems[cause] = "", self._problems[cause][1]
        self._checks += 1
        if self._checks % _CHECKS_PER_MISMATCH == 0 and (
            problem := "; ".join(mismatches(self._node))
        ):
            self.report("mismatch", problem)
        if fault and moment - self._started > _GRACE_S and moment - self._refused > _LINGER_S:
            if self._node.count_publishers(self._topic):
                remedy = self.when_silent if fault == SILENT else "lower the rate or the CPU load"
                self.report(fault, f"{self._topic} {fault}; {remedy}")
            else:
                self.report("publisher", f"{self._topic} has no publisher; {self._remedy}")
        self.check()
        self._output.send(self._message, moment, fault is not None)

    def _message(self, moment: float, is_stale: bool) -> DiagnosticArray:
        problems = [
            text for text, when in self._problems.values() if text and moment - when < _LINGER_S
        ]
        summary = f"waiting for {self._topic}" if is_stale else self.summary
        if not is_stale and self._rate < _LOW_RATE_HZ:
            summary += "; the rate is low, so quick movements are missed"
        level = DiagnosticStatus.WARN if problems else DiagnosticStatus.OK
        status = DiagnosticStatus(
            level=DiagnosticStatus.ERROR if is_stale else level,
            name=self._node.get_fully_qualified_name(),
            message="; ".join(problems) or summary,
            values=key_values(
                {"rate_hz": f"{self._rate:.1f}", "delay_s": f"{self._delay:.3f}"} | self.values
            ),
        )
        return DiagnosticArray(header=header_at(now(self._node)), status=[status])


def mismatches(node: Node) -> Iterator[str]:
    """On any of the node's own topics, each with its remedy."""
    for own in node.subscriptions:
        for other in node.get_publishers_info_by_topic(own.topic_name):
            offer = f"{other.node_name} publishes {own.topic_name}"
            if other.topic_type.rpartition("/")[2] != own.msg_type.__name__:
                yield f"{offer} as {other.topic_type}; it must be {own.msg_type.__name__}"
            if other.qos_profile.reliability == _LOSSY != own.qos_profile.reliability:
                yield f"QoS mismatch: {offer} best effort; make it reliable"
    for output in node.publishers:
        for other in node.get_subscriptions_info_by_topic(output.topic_name):
            if other.qos_profile.durability == _LASTING != output.qos_profile.durability:
                wish = f"{other.node_name} wants {output.topic_name} transient local"
                yield f"QoS mismatch: {wish}; make it volatile"
