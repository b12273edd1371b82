"""A name that changes only when another is held."""

import math
from collections.abc import Mapping

import numpy as np

from ..arrays import Array
from .names import ARM_POSES, OCCLUDED, RAISED, UNKNOWN

_GLITCH_TIME = 0.3  # Seconds for which a joint may go missing without a change of name.
_LAPSE_TIME = 0.6  # Seconds that a name outlives its pose, when nothing else is held.
_STILL = 0.22  # Limb lengths.

# These count on the move too: people walk, wave and fall. Any other may be only on the way.
_NEED_NO_STILLNESS = {"standing", "lying", UNKNOWN, OCCLUDED}
_NEED_NO_STILLNESS |= {name for name, arms in ARM_POSES.items() if RAISED in arms}


class Held:
    """`is_settled` is false while `name` is giving way, or nothing has been held yet."""

    def __init__(self, hold_time: float, hold_times: Mapping[str, float]) -> None:
        self.name, self.confidence, self.is_settled = UNKNOWN, 0.0, False
        self._hold_time = hold_time
        self._hold_times = {OCCLUDED: hold_time + _GLITCH_TIME, **hold_times}
        self._candidate, self._anchor = "", np.zeros(0)
        self._candidate_for = self._absent_for = 0.0
        self._is_vacant = True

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
        stays = name == self.name and not self._is_vacant
        self.is_settled = (
            stays or self._candidate_for >= self._hold_times.get(name, self._hold_time) - 1e-3
        )
        if self.is_settled:
            self.name, self.confidence, self._absent_for, self._is_vacant = (
                name,
                confidence,
                0.0,
                False,
            )
        else:
            self.confidence = min(self.confidence, 1 - confidence)
            if self._absent_for - dt > self._hold_time + _LAPSE_TIME:
                self.name, self._is_vacant = UNKNOWN, False
            # Waiting for a pose to be held is no reason to withhold what else is known.
            self.is_settled = self.name == UNKNOWN and not self._is_vacant

    def _has_moved(self, name: str, places: Array) -> bool:
        if name in _NEED_NO_STILLNESS:
            return False
        return any(math.hypot(*step) > _STILL for step in (places - self._anchor).tolist())
