"""People from a stream of depth frames, with steady ids and sides."""

import itertools
from dataclasses import dataclass

import numpy as np

from ..arrays import Array
from ..body import joints as j
from ..depth.frame import DepthFrame
from .assembly import Body
from .detector import Detector

_MEMORY = 0.7  # Seconds for which somebody who is not found keeps their id.
_NEAREST, _FASTEST = 0.35, 1.5  # Metres, and metres a second, that a torso may have moved.
_BENEFIT = 2.0  # Log-odds that somebody who was there a moment ago is given.
_FACING_TIME = 0.7  # Seconds over which the evidence of facing is averaged.
_FIRMNESS = 0.5  # Log-odds by which that mean must disagree before the sides change.
_SIDEWAYS = 0.6  # The sine of the angle from which a body may be turning through its profile.


@dataclass
class _Person:
    id: int
    stamp: float
    body: Body
    away: float
    faces_away: bool


class DetectorStream:
    """One camera's detector, with a memory of the last frame's people."""

    def __init__(self, detector: Detector | None = None) -> None:
        self._detector = detector or Detector()
        self._people: list[_Person] = []
        self._ids = itertools.count(1)

    def update(self, stamp: float, depth: DepthFrame) -> list[j.Skeleton]:
        """`stamp` is in seconds. After a jump in time, everybody is new."""
        self._people = [p for p in self._people if 0 <= stamp - p.stamp <= _MEMORY]
        bodies = self._detector.bodies(
            depth, np.reshape([_torso(p.body) for p in self._people], (-1, 3))
        )
        least = self._detector.least_odds
        bodies = [body for body in bodies if body.person > least - _BENEFIT]
        known, skeletons = self._matched(stamp, bodies), []
        for index, body in enumerate(bodies):
            if (person := known.get(index)) is not None:
                _follow(person, stamp, body)
            elif body.person > least:
                person = _Person(next(self._ids), stamp, body, body.away, body.away > _FIRMNESS)
                self._people.append(person)
            else:
                continue
            skeletons.append(body.skeleton(person.id, person.faces_away))
        return skeletons

    def _matched(self, stamp: float, bodies: list[Body]) -> dict[int, _Person]:
        """Each body's person, the closest pairs first."""
        pairs = [
            (float(np.linalg.norm(_torso(body) - _torso(person.body))), index, person)
            for index, body in enumerate(bodies)
            for person in self._people
        ]
        matches: dict[int, _Person] = {}
        for gap, index, person in sorted(pairs, key=lambda pair: pair[0]):
            is_free = index not in matches and all(person is not p for p in matches.values())
            if is_free and gap < _NEAREST + _FASTEST * (stamp - person.stamp):
                matches[index] = person
        return matches


def _follow(person: _Person, stamp: float, body: Body) -> None:
    before, now = _left(person.body), _left(body)
    # As a body turns through its profile, the side that is seen as its left jumps to the other.
    if before @ now < 0 and min(abs(before[2]), abs(now[2])) > _SIDEWAYS:
        person.away, person.faces_away = -person.away, not person.faces_away
    person.away += (body.away - person.away) * -np.expm1((person.stamp - stamp) / _FACING_TIME)
    if abs(person.away) > _FIRMNESS:
        person.faces_away = person.away > 0
    person.stamp, person.body = stamp, body


def _torso(body: Body) -> Array:
    return body.joints[j.TORSO]


def _left(body: Body) -> Array:
    line = body.joints[j.LEFT_SHOULDER] - body.joints[j.RIGHT_SHOULDER]
    return line / (np.linalg.norm(line) + 1e-9)
