"""Where the floor is: as depth or TF says, or else where people have stood."""

import math

import numpy as np

from ..common.arrays import Array, unit
from .bones import ANKLE_HEIGHT_M

_ANKLE = np.array([0, 0, ANKLE_HEIGHT_M])
_GIVEN_SIGMA_M = 0.05
_STOOD_SIGMA_M, _SIGMA_PER_M = 0.03, 0.09  # A body's axis gives the slope to about 5 degrees.
_STRIDE_M, _PLACE_TIME_S, _SLOPE_TIME_S = 0.4, 0.5, 3.0
_SLOPE_PRIOR_S = 0.2  # Of watching, that `up` is worth.
_AGREEMENT_M, _OVERRULING_M = 0.12, 0.3


class Floor:
    """Shared by all who are in one level frame."""

    def __init__(self) -> None:
        self._given: tuple[Array, float] | None = None
        self._point: Array | None = None
        self._normal, self._watched_for, self._is_overruled = np.array([0.0, 0, 1]), 0.0, False

    def give(self, normal: Array, offset: float) -> None:
        """A point's height is `normal @ point + offset`."""
        self._given = normal, offset

    def guess(self, foot: Array) -> None:
        """From anybody who seems to stand, for want of anything better."""
        if not self._watched_for and (self._point is None or foot[2] < self._point[2]):
            self._point = foot - _ANKLE

    def note_standing(self, feet: Array, axis: Array, is_walking: bool, dt: float) -> None:
        """Learn from straight legs. A driver guesses those too, so only a walker changes much."""
        sole, (height, sigma) = feet - _ANKLE, self.height(feet)
        error = abs(height - ANKLE_HEIGHT_M)
        if error > _AGREEMENT_M + sigma and self._watched_for and not is_walking:
            return
        if self._given and is_walking:  # Depth may have taken a table for the floor.
            self._is_overruled = abs(float(self._given[0] @ sole) + self._given[1]) > _OVERRULING_M
        if self._point is None or not self._watched_for or math.dist(self._point, sole) > _STRIDE_M:
            self._point = sole
        self._watched_for += dt
        gain = dt / (min(self._watched_for, _SLOPE_TIME_S) + _SLOPE_PRIOR_S)
        self._normal = unit(self._normal + gain * (axis - self._normal))
        self._point += min(dt / _PLACE_TIME_S, 1) * (sole - self._point)

    def height(self, point: Array) -> tuple[float, float]:
        """And its deviation. Both are NaN while the floor is unknown."""
        if self._given and not self._is_overruled:
            return float(self._given[0] @ point + self._given[1]), _GIVEN_SIGMA_M
        if self._point is None:
            return math.nan, math.nan
        (x, y, z), (a, b, c) = (point - self._point).tolist(), self._normal.tolist()
        height = a * x + b * y + c * z
        away = math.sqrt(max(x * x + y * y + z * z - height**2, 0))
        return height, _STOOD_SIGMA_M + _SIGMA_PER_M * away
