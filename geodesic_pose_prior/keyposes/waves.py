"""A wave: a hand that is held up, and swings from side to side."""

from collections.abc import Sequence
from itertools import pairwise

# In arm lengths.
_LEAST_SWING, _WIDE_SWING, _SWEEP = 0.2, 0.55, 0.8
_LOWEST, _HIGH, _NEAR_THE_MIDDLE = -0.3, 0.2, 0.1
_LEAST_FOREARM_SINE = 0.45
_QUICKEST_SWING_S, _QUICK_SWING_S, _SLOWEST_SWING_S = 0.09, 0.5, 1.3
_DWELL_S, _LAPSE_S, _PAUSE_S = 0.4, 0.25, 0.7
_SWINGS, _BUSY_SWINGS, _LIKE_THE_LAST = 3, 5, 0.55


class Wave:
    """One arm's. A swing runs from one turning point of the hand to the next."""

    def __init__(self) -> None:
        self._turns: list[tuple[float, float, float]] = []  # Each has its time, y and z.
        self._time = self._down_for = self._moved_at = self._moved_to = 0.0
        self._is_waving = False

    @property
    def is_up(self) -> bool:
        return not self._down_for

    def update(self, arm: Sequence[Sequence[float]], dt: float, is_busy: bool) -> bool:
        """`arm` is the directions of upper arm and forearm, with y outwards and z up."""
        (_, upper_y, upper_z), (_, fore_y, fore_z) = arm
        y, z = (upper_y + fore_y) / 2, (upper_z + fore_z) / 2
        if z > _HIGH or (z > _LOWEST and fore_z > _LEAST_FOREARM_SINE):
            self._time, self._down_for = self._time + dt, 0.0
            self._follow(y, z)
            if not self._is_waving and len(self._turns) >= _SWINGS:
                self._is_waving = self._swings(is_busy) or (self._sweeps() and not is_busy)
        elif self._turns:
            self._down_for += dt
            if self._down_for > _LAPSE_S:
                self._turns.clear()
                self._is_waving = False
        return self._is_waving

    def _follow(self, y: float, z: float) -> None:
        """The last of the turns is the farthest that the present swing has come."""
        turns, now = self._turns, (self._time, y, z)
        if not turns or abs(y - self._moved_to) > _LEAST_SWING / 2:
            self._moved_at, self._moved_to = self._time, y
        if not turns or self._time - self._moved_at > (_PAUSE_S if self._is_waving else _DWELL_S):
            turns[:], self._is_waving = [now], False
        elif len(turns) > 1 and (y - turns[-1][1]) * (turns[-1][1] - turns[-2][1]) > 0:
            turns[-1] = now
        elif abs(y - turns[-1][1]) > _LEAST_SWING:
            turns[:] = *turns[-_BUSY_SWINGS:], now

    def _swings(self, is_busy: bool) -> bool:
        """Sideways, alike in width, and quick unless wide."""
        count = _BUSY_SWINGS if is_busy else _SWINGS
        swings = [
            (b[0] - a[0], abs(b[1] - a[1]), abs(b[2] - a[2])) for a, b in pairwise(self._turns)
        ]
        if len(swings := swings[-count:]) < count:
            return False
        least = _LIKE_THE_LAST * swings[-2][1]
        return all(
            _QUICKEST_SWING_S
            < seconds
            < (_SLOWEST_SWING_S if width > _WIDE_SWING else _QUICK_SWING_S)
            and width > max(rise, least)
            for seconds, width, rise in swings
        )

    def _sweeps(self) -> bool:
        """In and out just once will do, with the whole arm and no stop."""
        (began, before, _), (_, inner, height), (ended, after, _) = self._turns[-3:]
        is_wide = min(before, after) - inner > _SWEEP and inner < _NEAR_THE_MIDDLE
        return is_wide and height > _WIDE_SWING and ended - began < 2 * _SLOWEST_SWING_S
