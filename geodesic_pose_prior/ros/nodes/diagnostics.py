"""What a node says of itself, in the log and on `/diagnostics`."""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, ReliabilityPolicy

from ...body.joints import TORSO, Skeleton
from ...body.person import Person
from ...common.clock import FAULTS, SILENT, Interleaving, Watchdog
from ...drivers.images import stamp_seconds
from ..messages.labels import key_values
from ..topics import INPUT_QUEUE, ForeignOutput, Output, every, header_at, now

_PERIOD_S = 1.0
_GRACE_S = 3.0  # For the other nodes to start and be discovered.
_LINGER_S = 3.0  # For which a problem stays on show.
_QUIET_S = 60.0  # That a problem must stay away before it is logged anew.
_LOW_RATE_HZ = 8.0
_CHECKS_PER_MISMATCH = 2
_SUBJECT_LETTERS = 18  # A fault's start names its kind.
_RIVALS_REMEDY = "give each set of nodes its own namespace, and each camera its own frame name"
_BEHIND_REMEDY = "lower the rate or the CPU load, or synchronise the clocks"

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
        self._refused, self._distrusted, self._checks = -math.inf, -math.inf, 0
        self._heard: set[str] = set()
        self._streams: dict[str, Interleaving] = {}
        self._has_spare_publisher = False
        self._frames, self._rate, self._delay = 0, 0.0, 0.0
        self._output = Output(node, DiagnosticArray, "/diagnostics")
        every(node, _PERIOD_S, self._publish)

    @property
    def is_stale(self) -> bool:
        return self._watchdog.fault(time.monotonic()) is not None

    def rivals(self, header: Any, bodies: Sequence[Skeleton | Person]) -> str:
        """The fault, if two publishers are mixing their frames. One that is idle or dead is not."""
        self._heard.add(frame := header.frame_id)
        if not self._has_spare_publisher:
            return ""
        place = np.nan_to_num(bodies[0].joints[TORSO]) if bodies else np.zeros(3)
        content = bodies[0].id if bodies else -1, *place.tolist()
        if self._streams.setdefault(frame, Interleaving()).is_evident(
            stamp_seconds(header), content
        ):
            return f"{self._topic} has rival publishers; {_RIVALS_REMEDY}"
        return ""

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

    def report_unavailable(self, *outputs: ForeignOutput) -> None:
        for output in outputs:
            if problem := output.problem:
                self.report(output.name, problem)

    def refuse(self, subject: str, problem: str) -> None:
        """Report input that arrives and is unusable, so that it is not also called silent."""
        self._refused = time.monotonic()
        self.report(subject, problem)

    def distrust(self, fault: str) -> None:
        """Report why the view cannot be trusted, if it cannot."""
        if fault:
            self._distrusted = time.monotonic()
            self.refuse(fault[:_SUBJECT_LETTERS], fault)

    def _publish(self) -> None:
        moment, publishers = time.monotonic(), self._node.count_publishers(self._topic)
        self._has_spare_publisher = publishers > max(len(self._heard - {""}), 1)
        self._streams = {name: own for name, own in self._streams.items() if name in self._heard}
        self._heard = set()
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
            if publishers:
                remedy = self.when_silent if fault == SILENT else _BEHIND_REMEDY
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
        is_distrusted = moment - self._distrusted < _PERIOD_S
        status = DiagnosticStatus(
            level=DiagnosticStatus.ERROR if is_stale or is_distrusted else level,
            name=self._node.get_fully_qualified_name(),
            message="; ".join(problems) or summary,
            values=key_values(
                {"rate_hz": f"{self._rate:.1f}", "delay_s": f"{self._delay:.3f}"} | self.values
            ),
        )
        return DiagnosticArray(header=header_at(now(self._node)), status=[status])


class FaultOutput:
    """Says on `<topic>/faults` why a topic cannot be trusted: each time, and once when it can."""

    def __init__(self, node: Node, topic: str) -> None:
        self._output = Output(node, DiagnosticStatus, f"{node.resolve_topic_name(topic)}/faults")
        self._name, self._fault = node.get_fully_qualified_name(), ""

    def send(self, fault: str) -> None:
        if fault or self._fault:
            level = DiagnosticStatus.ERROR if fault else DiagnosticStatus.OK
            self._output.send(DiagnosticStatus, level=level, name=self._name, message=fault)
        self._fault = fault


class FaultInput:
    """Hears those. Make it before the topic's own subscription, so that it is served first."""

    def __init__(
        self, node: Node, topic: str, max_age: float, on_fault: Callable[[str], None]
    ) -> None:
        self._max_age, self._on_fault = max_age, on_fault
        self._faults: dict[str, tuple[str, float]] = {}
        name = f"{node.resolve_topic_name(topic)}/faults"
        node.create_subscription(DiagnosticStatus, name, self._note, INPUT_QUEUE)

    @property
    def fault(self) -> str:
        since = time.monotonic() - self._max_age
        self._faults = {
            name: own for name, own in self._faults.items() if own[0] and own[1] > since
        }
        return next((fault for fault, _ in self._faults.values()), "")

    def _note(self, status: DiagnosticStatus) -> None:
        self._faults[status.name] = status.message, time.monotonic()
        if status.message:
            self._on_fault(status.message)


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
