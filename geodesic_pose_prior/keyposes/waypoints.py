"""A movement as key poses at equal distances along its path, so that its speed drops out."""

import math

import numpy as np

from ..arrays import Array
from ..body.bones import N_BONES
from ..compiled import kernel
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
        self._pose = NEUTRAL.copy()
        self._place, self._last = np.full((2, PLACE), np.nan)

    def advance(self, pose: Array, dt: float) -> list[Array]:
        """The waypoints passed since the last pose. An unseen bone stays where it was."""
        if (length := _follow(self._pose, self._place, self._last, pose, dt)) < SPACING:
            return []
        rows, direction = [], (self._place - self._last) / length
        for _ in range(int(length / SPACING)):
            self._last += SPACING * direction
            rows.append(np.concatenate([self._last, direction]))
        return rows


@kernel
def _follow(known: Array, place: Array, last: Array, pose: Array, dt: float) -> float:
    """Bring the `known` pose and its smoothed `place` up to date. Returns the way from `last`."""
    squared = 0.0
    for index in range(PLACE):
        landmark, axis, now = index // 3, index % 3, 0.0
        for bone in range(N_BONES):
            if not np.isnan(pose[bone, axis]):
                known[bone, axis] = pose[bone, axis]
            now += _LANDMARKS[landmark, bone] * known[bone, axis]
        if np.isnan(place[index]):
            place[index] = last[index] = now
        place[index] -= math.expm1(-dt / _SMOOTHING_TIME) * (now - place[index])
        squared += (place[index] - last[index]) ** 2
    return math.sqrt(squared)


def path_of(poses: Array, times: Array) -> Array:
    """(N, 2 * PLACE): all waypoints of poses (T, 12, 3)."""
    waypoints, steps = Waypoints(), np.diff(times, prepend=times[0]).clip(0)
    rows = [
        row for pose, dt in zip(poses, steps, strict=True) for row in waypoints.advance(pose, dt)
    ]
    return np.reshape(rows, (-1, 2 * PLACE))
