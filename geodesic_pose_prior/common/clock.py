"""Time: the one rule for jumps in it, steps between stamps, and whether input is live."""

import math
from collections import deque

FAULTS = SILENT, BEHIND = "is silent", "has fallen behind its usual delay"
LONGEST_GAP_S = 2.0

_MAX_STEP_BACK_S = 0.5
_BUNCHED_SHARE = 0.6  # Of the usual step. Frames that follow sooner were held up, and then stamped.
_FIRST_STEP_S, _LONGEST_BUNCHED_S = 1 / 30, 0.1
_USUAL_STEP_GAIN, _USUAL_STEP_TIME_S = 0.2, 0.15
_STEADY_SPREAD_S, _STEADY_TIME_S = 0.5, 10.0
_CALM_S, _RESTING_STEP_S = 3.0, 0.11
_RECENT_FRAMES, _SAME_PLACE_M = 10, 0.2


def is_jump(step: float, longest_gap: float = math.inf) -> bool:
    """Whether a step between stamps starts a new stretch of time, as when a recording loops.

    Drivers' clocks slip back a little, and that is no jump.
    """
    return not -_MAX_STEP_BACK_S < step <= longest_gap


class FrameClock:
    """Time steps from stamps that may repeat, bunch, step back, jump or loop."""

    def __init__(self, longest_gap: float = LONGEST_GAP_S) -> None:
        self._longest_gap = longest_gap
        self.stamp, self._usual_step, self._lent = math.nan, _FIRST_STEP_S, 0.0

    def step(self, stamp: float, may_rest: bool = False) -> float | None:
        """Seconds since the last frame; None for the first, and after a jump.

        While the source `may_rest`, as `Rest` has it do, a long step says nothing of its rate.
        """
        if not math.isfinite(stamp):
            raise ValueError(f"stamp must be a finite number of seconds, not {stamp}")
        step, self.stamp, usual = float(stamp) - self.stamp, float(stamp), self._usual_step
        if is_jump(step, self._longest_gap):
            self._usual_step, self._lent = _FIRST_STEP_S, 0.0
            return None
        if step < _BUNCHED_SHARE * usual:
            # Only by the time that passes, so that a burst is not taken for a quick camera.
            self._usual_step += min(max(step, 0) / _USUAL_STEP_TIME_S, 1) * (step - usual)
            assumed = max(min(usual, _LONGEST_BUNCHED_S), step)
            self._lent = min(self._lent + assumed - max(step, 0), LONGEST_GAP_S)
            return assumed
        self._usual_step += _USUAL_STEP_GAIN * (min(step, usual if may_rest else 2 * usual) - usual)
        # Where one burst follows another, the stall between them pays for the first.
        lent, self._lent = self._lent, 0.0
        return max(step - lent, min(step, usual))


class Rest:
    """Thins the frames of a room that has long been empty to 10 Hz, and no others."""

    def __init__(self) -> None:
        self._stamp = self._answered = self._eventful = -math.inf

    def skips(self, stamp: float) -> bool:
        """For a frame with nobody in it, in a view that is trusted."""
        step, self._stamp = stamp - self._stamp, stamp
        if not 0 < step < LONGEST_GAP_S:
            self._eventful = stamp
        is_calm = stamp - self._eventful > _CALM_S
        if is_calm and stamp + step - self._answered < _RESTING_STEP_S:
            return True
        self._answered = stamp
        return False

    def wake(self) -> None:
        """Somebody is there, or something is amiss."""
        self._stamp = -math.inf


class Watchdog:
    """Judges input against the delay that it began with, so that old recordings work.

    `now` is a steady clock; `delay` is the ROS clock less the stamp.
    """

    def __init__(self, max_age: float) -> None:
        self._max_age, self._excess = max_age, 0.0
        self._arrived = self._stamp = self._leapt_at = -math.inf
        self._usual_delay = self._delay = self._delay_after_leap = math.inf
        self._leap = 0.0

    def accepts(self, now: float, stamp: float, delay: float) -> bool:
        """Note a frame's arrival, and say whether it may be acted on."""
        step, self._stamp = stamp - self._stamp, stamp
        if is_jump(step):
            return False  # A loop, or one stray old frame. The next frame tells which.
        rise, self._delay = delay - self._delay, delay
        if rise > self._max_age:
            # A loop is forgiven at once, and a pause once the delay is steady. A creep never is.
            has_looped = is_jump(now - self._arrived - rise)
            self._leap, self._delay_after_leap = self._leap + rise, delay
            self._leapt_at = -math.inf if has_looped else now
        if abs(delay - self._delay_after_leap) > _STEADY_SPREAD_S:
            self._leapt_at, self._delay_after_leap = now, delay
        if now - self._leapt_at > _STEADY_TIME_S:
            self._usual_delay, self._leap = self._usual_delay + self._leap, 0.0
        self._usual_delay = min(self._usual_delay, delay)
        self._arrived, self._excess = now, delay - self._usual_delay
        self._leap = min(self._leap, self._excess)
        return self._excess <= self._max_age

    def fault(self, now: float) -> str | None:
        """Why the input is stale, or None."""
        if now - self._arrived > self._max_age:
            return SILENT
        return BEHIND if self._excess > self._max_age else None


class Interleaving:
    """Tells whether one stream is really two: its stamps do not rise, or its content flips back."""

    def __init__(self) -> None:
        self._stamp = -math.inf
        self._contents: deque[tuple[float, ...]] = deque(maxlen=_RECENT_FRAMES)
        self._flips: deque[bool] = deque(maxlen=_RECENT_FRAMES)

    def is_evident(self, stamp: float, content: tuple[float, ...]) -> bool:
        """`content` is a few numbers that hardly change between one stream's frames."""
        same = [math.dist(content, other) < _SAME_PLACE_M for other in self._contents]
        self._flips.append(stamp <= self._stamp or (any(same) and not same[-1]))
        self._contents.append(content)
        self._stamp = stamp
        return sum(self._flips) > 2
