"""Turns each frame's reading into a name that has been held."""

import math
from collections.abc import Mapping

import numpy as np

from ..common.arrays import Array
from .names import LYING, OCCLUDED, STANDING, UNKNOWN
from .raised_hands import USUAL_HOLD_S

GLITCH_S = 0.3  # For which a joint may go missing without a change of name.

_LAPSE_S = 0.6  # That a name outlives its pose, when nothing else is held.
_STILL_LIMBS = 0.22
_EVIDENCE_TIME_S, _FIRST_TRUST = 0.5, 0.75  # A name gains confidence as it lasts.
# These count on the move too: people walk and fall. Any other may be only on the way.
_NEED_NO_STILLNESS = {STANDING, LYING, UNKNOWN, OCCLUDED}


class Debouncer:
    """A name that changes only when another is held. It is not settled while it is giving way."""

    def __init__(self, hold_time: float, hold_times: Mapping[str, float]) -> None:
        self.name, self.confidence, self.is_settled = UNKNOWN, 0.0, False
        # A long hold time makes a name slow to start, and never slow to end.
        self._hold_time, self._release = hold_time, min(hold_time, USUAL_HOLD_S)
        self._hold_times = {
            **hold_times,
            UNKNOWN: self._release,
            OCCLUDED: self._release + GLITCH_S,
        }
        self._candidate, self._anchor = "", np.zeros(0)
        self._candidate_for = self._absent_for = self._last_dt = 0.0
        self._is_vacant = True

    def impose(self, name: str, confidence: float) -> None:
        self.name, self.confidence, self.is_settled, self._candidate = name, confidence, True, ""

    def drop(self) -> None:
        """The name is plainly wrong. Nothing is settled until some reading has been held."""
        self.name, self.confidence, self._is_vacant = UNKNOWN, 0.0, True

    def update(self, reading: tuple[str, float], places: Array, dt: float) -> None:
        """`places` (N, 3) must keep still for most names to count."""
        name, confidence = reading
        self._candidate_for += dt
        self._absent_for += dt
        if name != self._candidate or (name != self.name and self._has_moved(name, places)):
            self._candidate, self._candidate_for, self._anchor = name, 0.0, places
        is_held = self._candidate_for >= self._hold_times.get(name, self._hold_time) - 1e-3
        self.is_settled = is_held or (name == self.name and not self._is_vacant)
        gain = -math.expm1(-dt / _EVIDENCE_TIME_S)
        if self.is_settled:
            self.confidence += gain * (confidence - self.confidence)
            if name != self.name:
                self.name, self.confidence = name, _FIRST_TRUST * confidence
            self._absent_for, self._is_vacant = 0.0, False
        else:
            self.confidence *= 1 - gain
            # A slow driver's usual step is no lapse, but the same step among quick frames is.
            has_lapsed = self._absent_for - min(dt, self._last_dt) > self._release + _LAPSE_S
            if has_lapsed or (name != OCCLUDED and self._candidate_for > self._release):
                self.name, self._is_vacant = UNKNOWN, False
            # Waiting for a pose to be held is no reason to withhold what else is known.
            self.is_settled = self.name == UNKNOWN and not self._is_vacant
        self._last_dt = dt

    def _has_moved(self, name: str, places: Array) -> bool:
        if name in _NEED_NO_STILLNESS:
            return False
        return any(math.hypot(*step) > _STILL_LIMBS for step in (places - self._anchor).tolist())
