"""A movement as key poses at equal distances along its path, so that its speed drops out."""

import math

import numpy as np

from ..arrays import Array
from ..body.bones import N_BONES
from .parts import ARMS, LEGS, NEUTRAL, SPINE

SPACING = 0.15  # In arm lengths.
_SMOOTHING_TIME = 0.05


def _landmarks() -> Array:
    """Wrists, elbows, ankles and the neck, as weighted sums of bones."""
    rows = [(bones, 0.5) for bones in ARMS] + [(bones[:1], 0.3) for bones in ARMS]
    rows += [(bones, 0.2) for bones in LEGS] + [([SPINE], 0.4)]
    sums = np.zeros((len(rows), N_BONES))
    for row, (bones, weight) in enumerate(rows):
        sums[row, bones] = weight
    return sums


_LANDMARKS = _landmarks()
PLACE = 3 * len(_LANDMARKS)


class Waypoints:
    """Turns a stream of poses into rows of a place and a unit direction of travel."""

    def __init__(self) -> None:
        self._pose = NEUTRAL
        self._place: Array | None = None
        self._last = np.zeros(PLACE)

    def advance(self, pose: Array, dt: float) -> list[Array]:
        """The waypoints passed since the last pose. An unseen bone stays where it was."""
        self._pose = np.where(np.isnan(pose), self._pose, pose)
        place = (_LANDMARKS @ self._pose).ravel()
        if self._place is None:
            self._place = self._last = place
        self._place = self._place - math.expm1(-dt / _SMOOTHING_TIME) * (place - self._place)
        way = self._place - self._last
        if (length := math.sqrt(way @ way)) < SPACING:
            return []
        rows = []
        for _ in range(int(length / SPACING)):
            self._last = self._last + SPACING / length * way
            rows.append(np.concatenate([self._last, way / length]))
        return rows


def path_of(poses: Array, times: Array) -> Array:
    """(N, 2 * PLACE): all waypoints of poses (T, 12, 3)."""
    waypoints, steps = Waypoints(), np.diff(times, prepend=times[0]).clip(0)
    rows = [
        row for pose, dt in zip(poses, steps, strict=True) for row in waypoints.advance(pose, dt)
    ]
    return np.reshape(rows, (-1, 2 * PLACE))
