"""Time steps from stamps that may repeat, step back, jump or loop."""

import math

_MAX_STEP_BACK = 0.5
_MIN_STEP = 1e-3


class FrameClock:
    def __init__(self, longest_gap: float) -> None:
        self._longest_gap = longest_gap
        self._stamp, self._usual_step = -math.inf, 1 / 30

    def step(self, stamp: float) -> float | None:
        """Seconds since the last frame; None if `stamp` belongs to another stretch of time."""
        if not math.isfinite(stamp):
            raise ValueError(f"stamp must be a finite number of seconds, not {stamp}")
        step, self._stamp = float(stamp) - self._stamp, float(stamp)
        if not -_MAX_STEP_BACK < step <= self._longest_gap:
            return None
        if step < _MIN_STEP:  # The driver's clock slipped; the frame is still a new one.
            return self._usual_step
        self._usual_step += 0.2 * (min(step, 2 * self._usual_step) - self._usual_step)
        return step
