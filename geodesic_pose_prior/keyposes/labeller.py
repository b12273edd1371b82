"""Labels one person's stream, so that a name changes only when a pose is held."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from numpy.typing import ArrayLike

from ..arrays import Array
from ..body.joints import as_joints
from ..settings import Settings, setting
from .names import OCCLUDED, UNKNOWN

_GLITCH_TIME = 0.3  # Seconds for which a joint may go missing without a change of name.


@dataclass(frozen=True)
class LabellerSettings(Settings):
    hold_time: float = setting(0.2, "Seconds that a pose must last to get its name.", (0, 10))


@dataclass(frozen=True)
class Label:
    """`cluster` is -1 where a joint is missing; `confidence` is the model's belief in `name`."""

    cluster: int
    posture: str
    arms: str
    confidence: float

    @property
    def name(self) -> str:
        """The most specific name that fits."""
        return self.posture if self.arms == UNKNOWN else self.arms


class Labeller:
    def __init__(
        self, describe: Callable[[Array], Label], level: Array, settings: LabellerSettings
    ) -> None:
        self._describe, self._level, self._hold_time = describe, level, settings.hold_time
        self._stamp = -math.inf
        self._posture, self._arms = _Held(), _Held()
        self._confidence = 0.0

    def update(self, stamp: float, joints: ArrayLike) -> Label:
        """`joints` is (15, 3), with NaN for each joint that was not seen."""
        if not math.isfinite(stamp):
            raise ValueError(f"stamp must be a finite number of seconds, not {stamp}")
        now = self._describe(as_joints(joints, ndim=2) @ self._level.T)
        if not -0.5 < stamp - self._stamp < 2:  # What was held before a break says nothing now.
            self._posture, self._arms = _Held(), _Held()
        self._stamp = stamp
        posture = self._posture.update(stamp, now.posture, self._hold_time)
        arms = self._arms.update(stamp, now.arms, self._hold_time)
        if Label(now.cluster, posture, arms, 0).name == now.name:
            self._confidence = now.confidence
        else:
            self._confidence = min(self._confidence, 1 - now.confidence)
        return Label(now.cluster, posture, arms, self._confidence)


class _Held:
    """A name that changes once another has lasted, and lapses when it stays away."""

    def __init__(self) -> None:
        self._name = self._candidate = UNKNOWN
        self._candidate_since = self._last_seen = -math.inf

    def update(self, stamp: float, name: str, hold_time: float) -> str:
        if name != self._candidate:
            self._candidate, self._candidate_since = name, stamp
        needed = hold_time + _GLITCH_TIME * (name == OCCLUDED)
        if name == self._name or stamp - self._candidate_since >= needed - 1e-3:
            self._name, self._last_seen = name, stamp
        elif stamp - self._last_seen > 1 + hold_time:
            self._name = UNKNOWN
        return self._name
