"""Somebody too near to be recognised is still there. This never lets them become a clear room."""

import math

import numpy as np

from ..common.arrays import Array
from ..common.jit import kernel

LOST_NEARBY = "somebody was lost close to the camera; they should step back into view, and away"
BLOCKED = "something close to the camera blocks its view; move it away"

_CLOSE_M = 1.3  # Whoever vanishes within this range may be beside the robot.
_WATCHED_M = 2.2  # Within this, they count as there while depth still shows something.
_BLOCKING_M, _BLOCKED_SHARE, _LEFT_OVER_SHARE = 1.0, 0.25, 0.04
_STEP_M = 0.3  # By which depth must be nearer than the background to be something new.
_SAME_SHARE = 0.6  # Of a still camera's view, that matches the background.
_DROPOUT_S, _NEW_VISIT_S, _MIN_STAY_S = 0.25, 1.0, 0.2
_SEEN_EMPTY_S = 2.0  # The wait for somebody lost close by, when depth shows that nothing is there.


class NearField:
    """Keeps a coarse background, which follows all but what has come near a still camera."""

    def __init__(self, lost_nearby_time: float) -> None:
        self._lost_nearby_time, self._background = lost_nearby_time, np.empty((0, 0))
        self._range, self._near_since, self._near_until, self._time = math.inf, 0.0, 0.0, 0.0
        self._count = 0

    def fault(self, dt: float, ranges: list[float], grid: Array | None) -> str:
        """`ranges` are those of the people in view."""
        self._time += dt
        near = [own for own in ranges if own < _WATCHED_M]
        if near and len(near) >= self._count:
            if self._time - self._near_until > _NEW_VISIT_S:
                self._near_since = self._time
            self._range, self._near_until, self._count = min(near), self._time, len(near)
        is_absent = self._time - self._near_until > _DROPOUT_S
        is_lost = is_absent and self._count and self._near_until - self._near_since >= _MIN_STAY_S
        limit = self._range + _STEP_M if is_lost else _BLOCKING_M
        solid, holes, is_still = self._changes(grid, limit)
        if not (is_absent and self._lost_nearby_time):
            return ""
        is_blocked = solid + holes > _BLOCKED_SHARE
        is_there = is_blocked or (solid > _LEFT_OVER_SHARE and not near)
        if is_lost and (is_there or self._may_be_beside(is_still)):
            return LOST_NEARBY
        self._count = 0
        return BLOCKED if is_blocked and not near else ""

    def _may_be_beside(self, is_still: bool) -> bool:
        patience = min(self._lost_nearby_time, _SEEN_EMPTY_S if is_still else math.inf)
        return self._range < _CLOSE_M and self._time - self._near_until < patience

    def _changes(self, grid: Array | None, limit: float) -> tuple[float, float, bool]:
        if grid is None:
            return 0.0, 0.0, False
        if grid.shape != self._background.shape:
            self._background = grid.copy()
        return _follow(self._background, grid, limit)


@kernel
def _follow(background: Array, grid: Array, limit: float) -> tuple[float, float, bool]:
    """The shares that have come within `limit`, and become holes; and if the rest is unchanged."""
    solid = holes = same = rest = 0
    for index in range(grid.size):
        before, now = background.flat[index], grid.flat[index]
        if np.isnan(now):
            holes += before > 0
        elif now < _WATCHED_M + _STEP_M and not now > before - _STEP_M:
            solid += now < limit
        else:
            rest, same = rest + 1, same + (abs(now - before) < _STEP_M / 3 * max(now / 3, 1.0))
    is_still = same >= _SAME_SHARE * rest
    for index in range(grid.size):
        before, now = background.flat[index], grid.flat[index]
        if not is_still or now > before - _STEP_M or now > _WATCHED_M + _STEP_M:
            background.flat[index] = now
    return (solid / grid.size, holes / grid.size, True) if is_still else (0.0, 0.0, False)
