"""Whether input is live, judged against its own usual delay, so that old recordings work."""

import math

FAULTS = SILENT, BEHIND = "is silent", "has fallen behind its usual delay"

_LOOP_STEP = 0.5  # Seconds. A stamp that steps back further starts a new stretch of time.
# A delay that has stayed within this many seconds for that many is the new usual one.
_STEADY_SPREAD, _STEADY_TIME = 0.5, 10.0


class Freshness:
    """`now` is a steady clock; `delay` is the ROS clock less the stamp."""

    def __init__(self, max_age: float) -> None:
        self._max_age = max_age
        self._arrived = self._stamp = self._steady_since = -math.inf
        self._usual_delay = self._steady_delay = math.inf
        self._excess = 0.0

    def accepts(self, now: float, stamp: float, delay: float) -> bool:
        """Note a frame's arrival, and say whether it may be acted on."""
        jumped_back, self._stamp = stamp < self._stamp - _LOOP_STEP, stamp
        if jumped_back:
            # A loop, or one stray old frame. The next frame tells which, by its own delay.
            self._usual_delay = math.inf
            return False
        if abs(delay - self._steady_delay) > _STEADY_SPREAD:
            self._steady_delay, self._steady_since = delay, now
        if delay < self._usual_delay or now - self._steady_since > _STEADY_TIME:
            self._usual_delay = min(delay, self._steady_delay)
        self._arrived, self._excess = now, delay - self._usual_delay
        return self._excess <= self._max_age

    def fault(self, now: float) -> str | None:
        """Why the input is stale, or None."""
        if now - self._arrived > self._max_age:
            return SILENT
        return BEHIND if self._excess > self._max_age else None
