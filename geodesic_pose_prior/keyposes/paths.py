"""A movement as a path: waypoints at equal distances, so that its speed drops out."""

import math

import numpy as np

from ..body.bones import ARM_BONES, AT_EASE, LEG_BONES, N_BONES, SPINE
from ..common.arrays import Array
from ..common.jit import kernel

_SPACING_ARMS = 0.125  # In arm lengths.
_SMOOTHING_S = 0.07
_DIRECTION_WEIGHT = 0.9


def _landmarks() -> Array:
    """Wrists, elbows, ankles, knees and the neck. Legs and trunk move less, so they weigh more."""
    parts = (ARM_BONES, 0.5), (ARM_BONES[:, :1], 0.1), (LEG_BONES, 0.9), (LEG_BONES[:, :1], 0.5)
    rows = [(bones, weight) for limbs, weight in parts for bones in limbs] + [([SPINE], 1.75)]
    return np.array([weight * np.eye(N_BONES)[bones].sum(axis=0) for bones, weight in rows])


_LANDMARKS = _landmarks()
_N_PLACE = 3 * len(_LANDMARKS)
N_WAYPOINT = 2 * _N_PLACE


class Waypoints:
    """Turns a stream of poses into rows of a place and a unit direction of travel."""

    def __init__(self) -> None:
        self._pose = AT_EASE.copy()
        self._place, self._last = np.full((2, _N_PLACE), np.nan)

    def advance(self, pose: Array, dt: float) -> list[Array]:
        """The waypoints passed since the last pose. An unseen bone stays where it was."""
        if (length := _follow(self._pose, self._place, self._last, pose, dt)) < _SPACING_ARMS:
            return []
        rows, direction = [], (self._place - self._last) / length
        for _ in range(int(length / _SPACING_ARMS)):
            self._last += _SPACING_ARMS * direction
            rows.append(np.concatenate([self._last, direction]))
        return rows


@kernel
def _follow(known: Array, place: Array, last: Array, pose: Array, dt: float) -> float:
    """Low-pass the landmarks of the `known` pose into `place`. Returns |place - last|."""
    squared = 0.0
    for index in range(_N_PLACE):
        landmark, axis, now = index // 3, index % 3, 0.0
        for bone in range(N_BONES):
            if not np.isnan(pose[bone, axis]):
                known[bone, axis] = pose[bone, axis]
            now += _LANDMARKS[landmark, bone] * known[bone, axis]
        if np.isnan(place[index]):
            place[index] = last[index] = now
        place[index] -= math.expm1(-dt / _SMOOTHING_S) * (now - place[index])
        squared += (place[index] - last[index]) ** 2
    return math.sqrt(squared)


def path_of(poses: Array, times: Array) -> Array:
    """(N, N_WAYPOINT): all waypoints of poses (T, 12, 3)."""
    waypoints, steps = Waypoints(), np.diff(times, prepend=times[0]).clip(0)
    rows = [
        row for pose, dt in zip(poses, steps, strict=True) for row in waypoints.advance(pose, dt)
    ]
    return np.reshape(rows, (-1, N_WAYPOINT))


@kernel
def gaps(waypoints: Array, waypoint: Array) -> Array:
    """|p - q| + w (1 - d . e) from one waypoint to each of many, for places p and directions d."""
    result = np.empty(len(waypoints))
    for row in range(len(waypoints)):
        place = direction = 0.0
        for axis in range(_N_PLACE):
            place += (waypoints[row, axis] - waypoint[axis]) ** 2
            direction += waypoints[row, _N_PLACE + axis] * waypoint[_N_PLACE + axis]
        result[row] = math.sqrt(place) + _DIRECTION_WEIGHT * (1 - direction)
    return result
