"""Gestures: paths of poses at equal distances, spotted at any speed by dynamic time warping."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ..body.bones import ARM_BONES, AT_EASE, LEG_BONES, N_BONES, SPINE
from ..common.arrays import Array, unit
from ..common.jit import kernel
from ..common.storage import checked
from .names import WAVING

_SPACING_ARMS = 0.15  # In arm lengths.
_SMOOTHING_S = 0.05

_MIN_WAYPOINTS, _MAX_WAYPOINTS = 5, 400

# Each pair of waypoints earns _REWARD, less its distances in place and in direction.
_REWARD, _DIRECTION_WEIGHT, _WARP_COST = 0.62, 0.6, 0.1
_MIN_SCORE = 2.0  # What a whole match must earn, so that a short likeness is no gesture.

_PAUSE_S = 0.3  # Without a waypoint, after which the movement is over.
_LINGER_S = 2.0  # For which a gesture goes on without being matched again.


def _landmarks() -> Array:
    """Wrists, elbows, ankles and the neck, as weighted sums of bones."""
    rows = [(bones, 0.5) for bones in ARM_BONES] + [(bones[:1], 0.3) for bones in ARM_BONES]
    rows += [(bones, 0.2) for bones in LEG_BONES] + [([SPINE], 0.4)]
    sums = np.zeros((len(rows), N_BONES))
    for row, (bones, weight) in enumerate(rows):
        sums[row, bones] = weight
    return sums


_LANDMARKS = _landmarks()
_N_PLACE = 3 * len(_LANDMARKS)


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
    """(N, 2 * _N_PLACE): all waypoints of poses (T, 12, 3)."""
    waypoints, steps = Waypoints(), np.diff(times, prepend=times[0]).clip(0)
    rows = [
        row for pose, dt in zip(poses, steps, strict=True) for row in waypoints.advance(pose, dt)
    ]
    return np.reshape(rows, (-1, 2 * _N_PLACE))


@dataclass(frozen=True, eq=False)
class Gestures:
    """`waypoints` holds all examples' paths, one after another, with `lengths` rows each."""

    names: tuple[str, ...] = ()
    lengths: tuple[int, ...] = ()
    waypoints: Array = field(default_factory=lambda: np.empty((0, 2 * _N_PLACE)))

    def with_example(self, name: str, path: Array) -> "Gestures":
        if len(path) < _MIN_WAYPOINTS:
            raise ValueError("there is too little movement for a gesture; teach it as a pose")
        if len(path) > _MAX_WAYPOINTS:
            raise ValueError("there is too much movement for one gesture; show it just once")
        waypoints = np.concatenate([self.waypoints, path])
        return Gestures((*self.names, name), (*self.lengths, len(path)), waypoints)

    def without(self, name: str) -> "Gestures":
        kept = np.array([other != name for other in self.names], bool)
        names, lengths = (tuple(np.compress(kept, x).tolist()) for x in (self.names, self.lengths))
        return Gestures(names, lengths, self.waypoints[np.repeat(kept, self.lengths)])

    def to_arrays(self) -> dict[str, Array]:
        names, lengths = np.array(self.names, str), np.array(self.lengths, np.int64)
        return {"names": names, "lengths": lengths, "waypoints": self.waypoints}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array]) -> "Gestures":
        names = tuple(arrays["names"].astype(str).tolist())
        lengths = tuple(checked(arrays, "lengths", (len(names),)).astype(int).tolist())
        if min(lengths, default=_MIN_WAYPOINTS) < _MIN_WAYPOINTS:
            raise ValueError("one of its gestures is too short")
        return cls(names, lengths, checked(arrays, "waypoints", (sum(lengths), 2 * _N_PLACE)))

    @cached_property
    def ends(self) -> Array:
        return np.cumsum(self.lengths, dtype=np.int64)


class Spotter:
    """Follows one person. The match that explains most of a movement wins."""

    def __init__(self, gestures: Gestures) -> None:
        self._gestures, self._waypoints = gestures, Waypoints()
        self._scores = np.full(len(gestures.waypoints), -np.inf)
        self._candidate, self._candidate_score = "", _MIN_SCORE
        self.gesture, self._since_match, self._still_for = "", math.inf, 0.0

    def update(self, pose: Array, dt: float) -> str:
        """The gesture that is being made, or has just been; empty if there is none."""
        rows = self._waypoints.advance(pose, dt) if self._gestures.names else []
        self._still_for = 0.0 if rows else self._still_for + dt
        self._since_match += dt
        paused = self._still_for >= _PAUSE_S
        if self._since_match > (_PAUSE_S if paused else _LINGER_S):
            self.gesture = ""
        for row in rows:
            self._take(row)
        if paused and self._candidate:
            self._conclude()
        return self.gesture

    def _take(self, waypoint: Array) -> None:
        gestures, scores = self._gestures, self._scores
        _warp(scores, gestures.waypoints, gestures.ends, waypoint)
        finished = scores[gestures.ends - 1]
        best = int(finished.argmax())
        if finished[best] > self._candidate_score:
            self._candidate, self._candidate_score = gestures.names[best], finished[best]
        elif self._candidate and scores.max() < self._candidate_score:
            self._conclude()  # No unfinished match is doing better.

    def _conclude(self) -> None:
        self.gesture, self._since_match = self._candidate, 0.0
        self._candidate, self._candidate_score = "", _MIN_SCORE
        self._scores[:] = -np.inf


def with_waving(gestures: Gestures) -> Gestures:
    """Add made-up waves: a raised forearm that swings from side to side, four times."""
    times = np.linspace(0, 1.1, 34)
    low, high = [(0.3, 0.45, -0.8), (0.85, 0.3, -0.4)], [(0.8, 0.45, 0.3), (0.3, 0.9, -0.1)]
    for upper in (*low, *high, (0.3, 0.7, 0.6)):
        for swing in (0.5, -0.5, 0.85, -0.85):
            angles = swing * np.cos(2 * np.pi * times / 0.5) - 0.25 * upper[0]
            fore = np.column_stack([0.6 * upper[0] + 0 * angles, np.sin(angles), np.cos(angles)])
            arm = unit(np.stack(np.broadcast_arrays(upper, fore), axis=1))
            for bones, side in zip(ARM_BONES, (1, -1), strict=True):
                poses = np.repeat(AT_EASE[None], len(times), axis=0)
                poses[:, bones] = arm * (1, side, 1)
                gestures = gestures.with_example(WAVING, path_of(poses, times))
    return gestures


@kernel
def _warp(scores: Array, waypoints: Array, ends: Array, waypoint: Array) -> None:
    """One column of D(i, t) = max(D(i-1, t-1) + 2 s, D(i, t-1) + s-, D(i-1, t) + s-).

    s is what the pair of waypoints earns, and s- = min(s, 0) less the cost of warping.
    """
    start = 0
    for end in ends:
        before = below = -np.inf
        for row in range(start, end):
            place = direction = 0.0
            for axis in range(_N_PLACE):
                place += (waypoints[row, axis] - waypoint[axis]) ** 2
                direction += waypoints[row, _N_PLACE + axis] * waypoint[_N_PLACE + axis]
            earned = _REWARD - math.sqrt(place) - _DIRECTION_WEIGHT * (1 - direction)
            # A step along both paths earns twice. One along only one must not pay for itself.
            alone = min(earned, 0.0) - _WARP_COST
            both = (0.0 if row == start else before) + 2 * earned
            before = scores[row]
            scores[row] = below = max(both, before + alone, below + alone)
        start = end
