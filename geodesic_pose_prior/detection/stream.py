"""People from a stream of depth frames, with steady ids and sides."""

import itertools
import math
from dataclasses import dataclass

import numpy as np

from ..body import joints as j
from ..common.arrays import Array, unit
from ..common.assignment import optimal_pairs
from ..common.clock import is_jump
from ..depth.frame import DepthFrame
from .assembly import Body
from .detector import Detector

_MEMORY_S = 0.7  # For which somebody who is not found keeps their id.
_GATE_M, _GATE_GROWTH_M_S = 0.35, 1.5  # How far a torso may have moved.
_BENEFIT_NATS = 2.0  # For somebody who was there a moment ago.
_TURNING_TIME_S, _ODDS_TIME_S = 0.08, 0.7  # Over which the left and the odds are averaged.
_FRONTAL_COSINE = 0.6  # Of the turn beyond which a body is in profile.
# The mean log-odds of facing away at which the sides change. Most people face the camera, so the
# odds lean that way even for a back.
_AWAY_NATS, _TOWARDS_NATS = 0.7, -2.5
_FLESH_M, _MOVEMENT_S = 0.2, 0.09
_PROBES_M = 0.02 * np.array([(0, 0, 0), (1, 0, 0), (-1, 0, 0), (0, 1, 0), (0, -1, 0)])


@dataclass(eq=False)
class _Person:
    """`left` points to the person's own left, and `odds` and `away` are recent means.

    `first_view` is the image in which they were found, until they have moved from it.
    """

    id: int
    stamp: float
    body: Body
    left: Array
    odds: float
    away: float
    first_view: DepthFrame | None
    moved_since: float = math.inf

    @property
    def faces_away(self) -> bool:
        return bool(self.left @ _seen_left(self.body) < 0)


class DetectorStream:
    """One camera's detector, with a memory of the last frame's people."""

    def __init__(self, detector: Detector | None = None) -> None:
        self.detector = detector or Detector()
        self._people: list[_Person] = []
        self._ids = itertools.count(1)

    def update(self, stamp: float, depth: DepthFrame) -> list[j.Skeleton]:
        """`stamp` is in seconds. After a jump in time, everybody is new."""
        self._people = [p for p in self._people if not is_jump(stamp - p.stamp, _MEMORY_S)]
        bodies = self.detector.bodies(
            depth, np.reshape([_torso(p.body) for p in self._people], (-1, 3))
        )
        least = self.detector.least_odds
        bodies = [body for body in bodies if body.person > least - _BENEFIT_NATS]
        known, skeletons = self._matched(stamp, bodies), []
        for index, body in enumerate(bodies):
            if (person := known.get(index)) is not None:
                _follow(person, stamp, body)
                # The benefit covers a dip. It must not keep a chair that was once mistaken.
                if max(person.odds, body.person) <= least:
                    self._people.remove(person)
                    continue
            elif body.person > least:
                left = _seen_left(body) * (-1 if body.away > _AWAY_NATS else 1)
                person = _Person(
                    next(self._ids), stamp, body, left, body.person, body.away, depth.copy()
                )
                self._people.append(person)
            else:
                continue
            skeletons.append(body.skeleton(person.id, person.faces_away))
            skeletons[-1].is_static = _is_static(person, depth)
        return skeletons

    def _matched(self, stamp: float, bodies: list[Body]) -> dict[int, _Person]:
        """Each body's person, if their torso could have moved there."""
        gaps = {
            (index, person): gap
            for index, body in enumerate(bodies)
            for person in self._people
            if (gap := math.dist(_torso(body), _torso(person.body)))
            < _GATE_M + _GATE_GROWTH_M_S * abs(stamp - person.stamp)
        }
        widest = _GATE_M + _GATE_GROWTH_M_S * _MEMORY_S
        return optimal_pairs({pair: widest - gap for pair, gap in gaps.items()})


def _follow(person: _Person, stamp: float, body: Body) -> None:
    """The sides follow a turn, and change otherwise only on lasting evidence."""
    seen, elapsed = _seen_left(body), abs(stamp - person.stamp)
    person.stamp, person.body = stamp, body
    # In profile either side may be seen as the left, and the odds say nothing.
    frontal = np.sqrt(max(1 - (seen @ unit(_torso(body))) ** 2, 0))
    share = -math.expm1(-elapsed / _ODDS_TIME_S)
    person.odds += share * (body.person - person.odds)
    person.away += share * (body.away - person.away)
    if frontal < _FRONTAL_COSINE:
        person.away = (_AWAY_NATS + _TOWARDS_NATS) / 2
    elif person.away < _TOWARDS_NATS if person.faces_away else person.away > _AWAY_NATS:
        person.left = -person.left
    # A muddled trunk points anywhere, and must not drag the memory round.
    pull = (seen @ person.left) ** 3 * min(elapsed / _TURNING_TIME_S, 3)
    person.left = unit(person.left + pull * seen)


def _is_static(person: _Person, depth: DepthFrame) -> bool:
    """Joints wander about in furniture, so only a joint on flesh where there was none counts."""
    if person.first_view:
        points = person.body.joints[person.body.confidence >= j.TRUSTED, None] + _PROBES_M
        before, now = (
            own.readings_at(points) - points[..., 2] for own in (person.first_view, depth)
        )
        is_flesh = np.mean(np.abs(now) < _FLESH_M, axis=1) > 0.5
        was_free = ~(before < _FLESH_M).any(axis=1)
        has_moved = (is_flesh & was_free).any()
        person.moved_since = min(person.moved_since, person.stamp) if has_moved else math.inf
        if person.stamp - person.moved_since >= _MOVEMENT_S:
            person.first_view = None
    return person.first_view is not None


def _torso(body: Body) -> Array:
    return body.joints[j.TORSO]


def _seen_left(body: Body) -> Array:
    return unit(j.leftward(body.joints) + 1e-6)
