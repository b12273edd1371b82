"""What a node says of itself, in the log and on `/diagnostics`."""

import math
import time
from collections.abc import Callable, Mapping
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.node import Node

from ..drivers.images import stamp_seconds
from .freshness import FAULTS, SILENT, Freshness
from .mismatches import mismatches
from .stamps import header_at, now
from .topics import Output, every

_PERIOD = 1.0
_GRACE = 3.0  # Seconds for the other nodes to start and be discovered.
_LINGER = 3.0  # Seconds for which a problem stays on show.
_QUIET = 60.0  # Seconds that a problem must stay away before it is logged anew.
_LOW_RATE = 8.0
_MISMATCH_EVERY = 2


class Health:
    """Watches one input topic, with a `remedy` for when it has no publisher.

    `check` is called once a second, to add the node's own findings.
    """

    def __init__(
        self, node: Node, topic: str, remedy: str, max_age: float,
        check: Callable[[], None] = lambda: None, when_silent: str = "see its publisher's log",
    ) -> None:  # fmt: skip
        self.summary = "running"
        self.values: dict[str, object] = {}
        self._node, self._remedy, self._check = node, remedy, check
        self._when_silent = when_silent
        self._topic = node.resolve_topic_name(topic)
        self._freshness, self._max_age, self._has_clock = Freshness(max_age), max_age, False
        self._problems: dict[str, tuple[str, float]] = {}
        self._started = self._counted_since = time.monotonic()
        self._refused, self._checks = -math.inf, 0
        self._frames, self._rate, self._delay = 0, 0.0, 0.0
        self._output = Output(node, DiagnosticArray, "/diagnostics")
        every(node, _PERIOD, self._publish)

    @property
    def is_stale(self) -> bool:
        return self._freshness.fault(time.monotonic()) is not None

    def accepts(self, header: Any) -> bool:
        """Count one input frame, and say whether it is fresh."""
        stamp, clock = stamp_seconds(header), now(self._node)
        if clock and not self._has_clock:  # Simulated time is zero until /clock is first heard.
            self._freshness, self._has_clock = Freshness(self._max_age), True
        self._frames, self._delay = self._frames + 1, clock - stamp
        return self._freshness.accepts(time.monotonic(), stamp, self._delay)

    def report(self, subject: str, problem: str) -> None:
        """Show a problem. It is logged once, however often it recurs."""
        moment = time.monotonic()
        if subject not in self._problems or moment - self._problems[subject][1] > _QUIET:
            self._node.get_logger().warning(problem)
        self._problems[subject] = problem, moment

    def refuse(self, subject: str, problem: str) -> None:
        """Report input that arrives and is unusable, so that it is not also called silent."""
        self._refused = time.monotonic()
        self.report(subject, problem)

    def _publish(self) -> None:
        moment = time.monotonic()
        if moment - self._counted_since > _PERIOD / 2:
            self._rate = self._frames / (moment - self._counted_since)
            self._frames, self._counted_since = 0, moment
        fault = self._freshness.fault(moment)
        for cause in set(self._problems) & {*FAULTS, "publisher"}:
            self._problems[cause] = "", self._problems[cause][1]
        self._checks += 1
        if self._checks % _MISMATCH_EVERY == 0 and (problem := "; ".join(mismatches(self._node))):
            self.report("mismatch", problem)
        if fault and moment - self._started > _GRACE and moment - self._refused > _LINGER:
            if self._node.count_publishers(self._topic):
                remedy = self._when_silent if fault == SILENT else "lower the rate or the CPU load"
                self.report(fault, f"{self._topic} {fault}; {remedy}")
            else:
                self.report("publisher", f"{self._topic} has no publisher; {self._remedy}")
        self._check()
        self._output.send(self._message, moment, fault is not None)

    def _message(self, moment: float, is_stale: bool) -> DiagnosticArray:
        problems = [
            text for text, when in self._problems.values() if text and moment - when < _LINGER
        ]
        summary = f"waiting for {self._topic}" if is_stale else self.summary
        if not is_stale and self._rate < _LOW_RATE:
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


def key_values(values: Mapping[str, object]) -> list[KeyValue]:
    return [KeyValue(key=key, value=str(value)) for key, value in values.items()]
