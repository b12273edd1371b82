"""Taught gestures, spotted at any speed by dynamic time warping against ordinary activity."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..body.bones import ARM_BONES, N_BONES
from ..common.arrays import Array
from ..common.jit import kernel
from ..common.storage import checked
from .ordinary import Ordinary
from .paths import N_WAYPOINT, Waypoints, gaps, path_of

_MIN_WAYPOINTS, _MAX_WAYPOINTS = 5, 1000

# A pair of waypoints earns the reward less their gap, and more the rarer each is in ordinary life.
_REWARD, _WORST_EARNING, _WARP_COST = 0.29, -0.7, 0.07
_EXAMPLE_RARITY, _SEEN_RARITY, _RAREST = 0.56, 0.33, 2.0
_MIN_SCORE = 3.8  # What a whole match must earn, so that a short likeness is no gesture.
_OVER_OTHERS, _OVER_COUNTERS = 0.85, 1.1
_ALIKE, _PLAIN_EARNING = 0.4, 0.65

_PAUSE_S = 0.35  # Without a waypoint, after which the movement is over.
_LINGER_S = 2.0  # For which a gesture goes on, unless the person pauses.
_REPEAT_S = 0.8  # After which the same gesture counts as made anew.
# Meanwhile one that starts with a hand up may be only the way back, and must score this much more.
_TO_REPLACE, _HANGING_ARMS = 1.4, -0.6


class Demonstration(NamedTuple):
    """Poses (T, 12, 3) at `times`. A counter-example shows what the name does not mean."""

    name: str
    poses: Array
    times: Array
    is_counter: bool = False


class _Templates(NamedTuple):
    """All paths, one after another. Each has a name, an end, and the score that it must pass."""

    names: list[str]
    waypoints: Array
    rewards: Array
    ends: Array
    thresholds: Array


@dataclass(frozen=True, eq=False)
class Gestures:
    """`waves` is whether the built-in gesture is spotted too."""

    ordinary: Ordinary
    examples: tuple[Demonstration, ...] = ()
    waves: bool = True

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(own.name for own in self.examples if not own.is_counter)

    @cached_property
    def from_rest(self) -> set[str]:
        """The names that have only been shown starting with both arms down."""
        heights = ((own.name, own.poses[0, ARM_BONES, 2].mean(axis=1)) for own in self.examples)
        return {*self.names} - {name for name, both in heights if both.max() > _HANGING_ARMS}

    def with_example(self, example: Demonstration) -> "Gestures":
        length = len(path_of(example.poses, example.times))
        if length < _MIN_WAYPOINTS:
            raise ValueError("there is too little movement for a gesture; teach it as a pose")
        if length > _MAX_WAYPOINTS:
            raise ValueError("there is too much movement for one gesture; show it just once")
        return replace(self, examples=(*self.examples, example))

    def without(self, name: str) -> "Gestures":
        return replace(self, examples=tuple(own for own in self.examples if own.name != name))

    def likenesses(self, example: Demonstration) -> tuple[set[str], bool]:
        """The other gestures that it resembles, and whether ordinary activity does."""
        alone = Gestures(self.ordinary, (example,))
        [own], templates = alone._best_scores(alone._paths[0]), alone._unlimited
        others = zip(self.examples, self._paths, strict=True)
        alike = {
            other.name
            for other, path in others
            if not other.is_counter and alone._best_scores(path)[0] > _ALIKE * own
        }
        return alike - {example.name}, bool(templates.rewards.mean() < _PLAIN_EARNING)

    def advance(self, scores: Array, templates: _Templates, waypoint: Array) -> None:
        """Update each template waypoint's best score, for a stream that passes one more."""
        bonus = _SEEN_RARITY * self._rarity(waypoint)
        _warp(
            scores, templates.rewards + bonus - gaps(templates.waypoints, waypoint), templates.ends
        )

    @cached_property
    def templates(self) -> _Templates:
        """Each must do better than it does on the other gestures, and on its counter-examples."""
        names, scores = self._unlimited.names, [*map(self._best_scores, self._paths)]
        thresholds = []
        for index, name in enumerate(names):
            shown = [(own, row[index]) for own, row in zip(self.examples, scores, strict=True)]
            rivals = [
                score * (_OVER_COUNTERS if own.is_counter else _OVER_OTHERS)
                for own, score in shown
                if (own.name == name) == own.is_counter
            ]
            thresholds.append(max([_MIN_SCORE, *rivals]))
        return self._unlimited._replace(thresholds=np.array(thresholds))

    def to_arrays(self) -> dict[str, Array]:
        names, poses, times, counters = (
            zip(*self.examples, strict=True) if self.examples else [()] * 4
        )
        return {
            "names": np.array(names, str),
            "counters": np.array(counters, bool),
            "lengths": np.array([*map(len, times)], np.int64),
            "times": np.concatenate([[], *times]),
            "poses": np.nan_to_num(np.concatenate([np.empty((0, N_BONES, 3)), *poses])),
            "waves": np.array(self.waves),
        }

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array], ordinary: Ordinary) -> "Gestures":
        names = arrays["names"].astype(str).tolist()
        lengths = checked(arrays, "lengths", (len(names),)).astype(int)
        if (lengths < 1).any():
            raise ValueError("one of its gestures is empty")
        poses = checked(arrays, "poses", (lengths.sum(), N_BONES, 3))
        poses = np.where(poses.any(axis=2, keepdims=True), poses, np.nan)
        parts = (
            np.split(a, lengths.cumsum())[:-1]
            for a in (poses, checked(arrays, "times", poses.shape[:1]))
        )
        counters = map(bool, checked(arrays, "counters", (len(names),)))
        return cls(
            ordinary, tuple(map(Demonstration, names, *parts, counters)), bool(arrays["waves"])
        )

    def _rarity(self, waypoint: Array) -> float:
        return min(float(gaps(self.ordinary.waypoints, waypoint).min()), _RAREST)

    def _best_scores(self, path: Array) -> Array:
        """Of each template, anywhere along a path."""
        templates = self._unlimited
        scores, best = np.full(len(templates.waypoints), -np.inf), np.zeros(len(templates.ends))
        for waypoint in path:
            self.advance(scores, templates, waypoint)
            best = np.maximum(best, scores[templates.ends - 1])
        return best

    @cached_property
    def _paths(self) -> list[Array]:
        return [path_of(own.poses, own.times) for own in self.examples]

    @cached_property
    def _unlimited(self) -> _Templates:
        pairs = zip(self.examples, self._paths, strict=True)
        kept = [(own.name, path) for own, path in pairs if len(path) and not own.is_counter]
        waypoints = np.concatenate([np.empty((0, N_WAYPOINT)), *(path for _, path in kept)])
        rewards = _REWARD + _EXAMPLE_RARITY * np.array([*map(self._rarity, waypoints)])
        ends = np.cumsum([len(path) for _, path in kept], dtype=np.int64)
        return _Templates([name for name, _ in kept], waypoints, rewards, ends, np.zeros(len(kept)))


class Spotter:
    """Follows one person. The match that explains most of a movement wins."""

    def __init__(self, gestures: Gestures) -> None:
        self._gestures, self._templates, self._waypoints = gestures, gestures.templates, Waypoints()
        self._scores = np.full(len(self._templates.waypoints), -np.inf)
        self._candidate = self._last = "", 0.0
        self.gesture, self._since_match, self._still_for = "", math.inf, 0.0

    def update(self, pose: Array, dt: float) -> str:
        """The gesture that is being made, or has just been; empty if there is none."""
        rows = self._waypoints.advance(pose, dt) if self._templates.names else []
        self._still_for = 0.0 if rows else self._still_for + dt
        self._since_match += dt
        before, was_recent = self.gesture, self._since_match < _REPEAT_S
        paused = self._still_for >= _PAUSE_S
        if self._since_match > (_PAUSE_S if paused else _LINGER_S):
            self.gesture = ""
        for row in rows:
            self._take(row)
        if paused and self._candidate[0]:
            self._conclude()
        is_repeated = self.gesture == before and self._since_match == 0 and not was_recent
        return "" if is_repeated else self.gesture

    def _take(self, waypoint: Array) -> None:
        templates, scores = self._templates, self._scores
        self._gestures.advance(scores, templates, waypoint)
        finished = scores[templates.ends - 1]
        finished[finished <= templates.thresholds] = 0
        if finished[best := int(finished.argmax())] > self._candidate[1]:
            self._candidate = templates.names[best], finished[best]
        elif self._candidate[0] and scores.max() < self._candidate[1]:
            self._conclude()  # No unfinished match is doing better.

    def _conclude(self) -> None:
        (name, score), (last_name, last_score) = self._candidate, self._last
        is_new = self._since_match > _LINGER_S or name in self._gestures.from_rest
        if is_new or name == last_name or score > _TO_REPLACE * last_score:
            self.gesture, self._since_match, self._last = name, 0.0, self._candidate
        self._candidate = "", 0.0
        self._scores[:] = -np.inf


@kernel
def _warp(scores: Array, earnings: Array, ends: Array) -> None:
    """One column of D(i, t) = max(D(i-1, t-1) + 2 s, D(i, t-1) + s-, D(i-1, t) + s-).

    s is what the pair of waypoints earns, and s- = min(s, 0) less the cost of warping.
    """
    start = 0
    for end in ends:
        before = below = -np.inf
        for row in range(start, end):
            earned = max(earnings[row], _WORST_EARNING)
            # A step along both paths earns twice. One along only one must not pay for itself.
            alone = min(earned, 0.0) - _WARP_COST
            both = (0.0 if row == start else before) + 2 * earned
            before = scores[row]
            scores[row] = below = max(both, before + alone, below + alone)
        start = end
