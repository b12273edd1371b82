"""Time: the one rule for jumps in it, steps between stamps, and whether input is live."""

import math

FAULTS = SILENT, BEHIND = "is silent", "has fallen behind its usual delay"
LONGEST_GAP_S = 2.0

_MAX_STEP_BACK_S = 0.5
_MIN_STEP_S = 1e-3
_USUAL_STEP_GAIN = 0.2
# A delay that has stayed within this spread for that long is the new usual one.
_STEADY_SPREAD_S, _STEADY_TIME_S = 0.5, 10.0


def is_jump(step: float, longest_gap: float = math.inf) -> bool:
    """Whether a step between stamps starts a new stretch of time, as when a recording loops.

    Drivers' clocks slip back a little, and that is no jump.
    """
    return not -_MAX_STEP_BACK_S < step <= longest_gap


class FrameClock:
    """Time steps from stamps that may repeat, step back, jump or loop."""

    def __init__(self, longest_gap: float = LONGEST_GAP_S) -> None:
        self._longest_gap = longest_gap
        self._stamp, self._usual_step = math.nan, 1 / 30

    def step(self, stamp: float) -> float | None:
        """Seconds since the last frame; None for the first, and after a jump."""
        if not math.isfinite(stamp):
            raise ValueError(f"stamp must be a finite number of seconds, not {stamp}")
        step, self._stamp = float(stamp) - self._stamp, float(stamp)
        if is_jump(step, self._longest_gap):
            return None
        if step < _MIN_STEP_S:  # The driver's clock slipped; the frame is still a new one.
            return self._usual_step
        self._usual_step += _USUAL_STEP_GAIN * (min(step, 2 * self._usual_step) - self._usual_step)
        return step


class Watchdog:
    """Judges input against its own usual delay, so that old recordings work.

    `now` is a steady clock; `delay` is the ROS clock less the stamp.
    """

    def __init__(self, max_age: float) -> None:
        self._max_age = max_age
        self._arrived = self._stamp = self._steady_since = -math.inf
        self._usual_delay = self._steady_delay = math.inf
        self._excess = 0.0

    def accepts(self, now: float, stamp: float, delay: float) -> bool:
        """Note a frame's arrival, and say whether it may be acted on."""
        step, self._stamp = stamp - self._stamp, stamp
        if is_jump(step):
            # A loop, or one stray old frame. The next frame tells which, by its own delay.
            self._usual_delay = math.inf
            return False
        if abs(delay - self._steady_delay) > _STEADY_SPREAD_S:
            self._steady_delay, self._steady_since = delay, now
        if delay < self._usual_delay or now - self._steady_since > _STEADY_TIME_S:
            self._usual_delay = min(delay, self._steady_delay)
        self._arrived, self._excess = now, delay - self._usual_delay
        return self._excess <= self._max_age

    def fault(self, now: float) -> str | None:
        """Why the input is stale, or None."""
        if now - self._arrived > self._max_age:
            return SILENT
        return BEHIND if self._excess > self._max_age else None
