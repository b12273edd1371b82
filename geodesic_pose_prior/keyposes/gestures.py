"""Gestures: taught paths, spotted in a stream by dynamic time warping."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ..arrays import Array, unit
from ..compiled import kernel
from ..storage import checked
from .parts import ARMS, NEUTRAL
from .waypoints import PLACE, Waypoints, path_of

_MIN_WAYPOINTS, _MAX_WAYPOINTS = 5, 400

# Each pair of waypoints earns _REWARD, less its distances in place and in direction.
_REWARD, _DIRECTION_WEIGHT, _WARP_COST = 0.62, 0.6, 0.1
_MIN_GAIN = 2.0  # What a whole match must earn, so that a short likeness is no gesture.

_PAUSE = 0.3  # Seconds without a waypoint, after which the movement is over.
_LINGER = 2.0  # Seconds for which a gesture goes on without being matched again.


@dataclass(frozen=True, eq=False)
class Gestures:
    """`waypoints` holds all examples' paths, one after another, with `lengths` rows each."""

    names: tuple[str, ...] = ()
    lengths: tuple[int, ...] = ()
    waypoints: Array = field(default_factory=lambda: np.empty((0, 2 * PLACE)))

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
        return cls(names, lengths, checked(arrays, "waypoints", (sum(lengths), 2 * PLACE)))

    @cached_property
    def ends(self) -> Array:
        return np.cumsum(self.lengths, dtype=np.int64)


class Spotter:
    """Follows one person. The match that explains most of a movement wins."""

    def __init__(self, gestures: Gestures) -> None:
        self._gestures, self._waypoints = gestures, Waypoints()
        self._gains = np.full(len(gestures.waypoints), -np.inf)
        self._candidate, self._candidate_gain = "", _MIN_GAIN
        self._gesture, self._since_match, self._still_for = "", math.inf, 0.0

    def update(self, pose: Array, dt: float) -> str:
        """The gesture that is being made, or has just been; empty if there is none."""
        rows = self._waypoints.advance(pose, dt) if self._gestures.names else []
        self._still_for, self._since_match = (
            0.0 if rows else self._still_for + dt,
            self._since_match + dt,
        )
        paused = self._still_for >= _PAUSE
        if self._since_match > (_PAUSE if paused else _LINGER):
            self._gesture = ""
        for row in rows:
            self._take(row)
        if paused and self._candidate:
            self._conclude()
        return self._gesture

    def _take(self, waypoint: Array) -> None:
        gestures, gains = self._gestures, self._gains
        _extend(gains, gestures.waypoints, gestures.ends, waypoint)
        finished = gains[gestures.ends - 1]
        best = int(finished.argmax())
        if finished[best] > self._candidate_gain:
            self._candidate, self._candidate_gain = gestures.names[best], finished[best]
        elif self._candidate and gains.max() < self._candidate_gain:
            self._conclude()  # No unfinished match is doing better.

    def _conclude(self) -> None:
        self._gesture, self._since_match = self._candidate, 0.0
        self._candidate, self._candidate_gain = "", _MIN_GAIN
        self._gains[:] = -np.inf


def with_waving(gestures: Gestures) -> Gestures:
    """Add made-up waves: a raised forearm that swings from side to side, four times."""
    times = np.linspace(0, 1.1, 34)
    uppers = (
        (0.3, 0.45, -0.8),
        (0.85, 0.3, -0.4),
        (0.8, 0.45, 0.3),
        (0.3, 0.9, -0.1),
        (0.3, 0.7, 0.6),
    )
    for upper in uppers:
        for swing in (0.5, -0.5, 0.85, -0.85):
            angles = swing * np.cos(2 * np.pi * times / 0.5) - 0.25 * upper[0]
            fore = np.column_stack([0.6 * upper[0] + 0 * angles, np.sin(angles), np.cos(angles)])
            arm = unit(np.stack(np.broadcast_arrays(upper, fore), axis=1))
            for bones, side in zip(ARMS, (1, -1), strict=True):
                poses = np.repeat(NEUTRAL[None], len(times), axis=0)
                poses[:, bones] = arm * (1, side, 1)
                gestures = gestures.with_example("waving", path_of(poses, times))
    return gestures


@kernel
def _extend(gains: Array, waypoints: Array, ends: Array, waypoint: Array) -> None:
    """`gains` is the most that a match has earned, which has reached each example's waypoint."""
    start = 0
    for end in ends:
        before = below = -np.inf
        for row in range(start, end):
            place = direction = 0.0
            for axis in range(PLACE):
                place += (waypoints[row, axis] - waypoint[axis]) ** 2
                direction += waypoints[row, PLACE + axis] * waypoint[PLACE + axis]
            earned = _REWARD - math.sqrt(place) - _DIRECTION_WEIGHT * (1 - direction)
            # A step along both paths earns twice. One along only one must not pay for itself.
            alone = min(earned, 0.0) - _WARP_COST
            both = (0.0 if row == start else before) + 2 * earned
            before = gains[row]
            gains[row] = below = max(both, before + alone, below + alone)
        start = end
