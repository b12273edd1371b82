"""People from a stream of depth frames, with steady ids and sides, and without the furniture."""

import itertools
import math
from collections import deque
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ..body import joints as j
from ..body.capsules import as_capsules
from ..body.placement import IN_PLACE, Placement
from ..common.arrays import Array, unit
from ..common.assignment import optimal_pairs
from ..common.clock import is_jump
from ..depth.frame import DepthFrame
from ..depth.masking import without
from .body import Body, Share
from .detector import Detector
from .motion import Snapshot, has_moved, is_same_view, is_still_there

_MEMORY_S = 0.7  # For which somebody who is not found keeps their id.
_GATE_M, _GATE_GROWTH_M_S = 0.35, 1.5  # How far a torso may have moved.
_BENEFIT_NATS = 2.0  # For somebody who was there a moment ago.
_PLAIN_NATS = 1.0  # Beyond the threshold, for what plainly looks like a person.
_TURNING_TIME_S, _ODDS_TIME_S = 0.08, 0.7  # Over which the left and the odds are averaged.
_WRONG_SIDES_NATS = 1.0  # The mean evidence against a person's sides at which they change.
_MOVEMENT_S, _FURNITURE_S = 0.09, 0.95  # Of moving, and of not having moved.
# Only the trunk is checked of somebody who is kept, so their old limbs must give no command.
_KEPT_CONFIDENCE = np.where(np.isin(range(15), j.LIMBS[:, 1:]), 0.0, 1.0)
_SEARCH_PERIOD_S, _SNAPSHOT_PERIOD_S = 0.055, 0.48


@dataclass(eq=False)
class _Person:
    """`left` points to the person's own left in the fixed frame. `odds` and `sides` are means.

    `background` is a view from before they were found, until they have moved against it.
    `anchor` is the last view in which they were plainly a person, with the body found in it.
    """

    id: int
    since: float
    stamp: float
    torso: Array
    left: Array
    odds: float
    sides: float
    background: Snapshot | None
    moved_since: float = math.inf
    anchor: tuple[Snapshot, Body] | None = None


class DetectorStream:
    """One camera's detector, with a memory of who was there and of what has never moved."""

    def __init__(self, detector: Detector | None = None) -> None:
        self.detector = detector or Detector()
        self._people: list[_Person] = []
        self._ids = itertools.count(1)
        self._past: deque[Snapshot] = deque(maxlen=2)
        self._stamp = self._searched = -math.inf
        self._reported: list[Array] = []

    def update(
        self,
        stamp: float,
        depth: DepthFrame,
        camera: Placement = IN_PLACE,
        floor: Array | None = None,
        robot: ArrayLike = (),
    ) -> list[j.Skeleton]:
        """After a jump in `stamp`, which is in seconds, everybody is new.

        Args:
            camera: Where the optical frame is in a frame that does not move.
            floor: Its normal in the optical frame and its distance, if known.
            robot: Capsules in the optical frame, as rows of a start, an end and a radius.
        """
        now = Snapshot(stamp, without(as_capsules(robot), depth), camera)
        self._remember(now)
        bodies = self._bodies(now, floor)
        known, found = self._matched(now, bodies), {}
        for index, body in enumerate(bodies):
            if (person := known.get(index)) is not None:
                body = _followed(person, now, body)
            elif body.person > self.detector.least_odds:
                self._people.append(person := self._newcomer(now, body))
            else:
                continue
            if self._is_believed(person, now, body):
                found[person] = body
        for person in self._people:
            kept = None if person in found else _kept(person, now)
            if kept and all(math.dist(kept.torso, own.torso) > _GATE_M for own in found.values()):
                found[person], person.stamp = kept, stamp
        self._reported = [
            person.torso for person in self._people if person in found or person.anchor
        ]
        return [
            j.Skeleton(own.id, body.joints, body.confidence, is_static=own.background is not None)
            for own, body in found.items()
        ]

    def _remember(self, now: Snapshot) -> None:
        self._people = [p for p in self._people if not is_jump(now.stamp - p.stamp, _MEMORY_S)]
        if self._past and is_jump(now.stamp - self._past[-1].stamp):
            self._past.clear()
        if not self._past or now.stamp - self._past[-1].stamp > _SNAPSHOT_PERIOD_S:
            self._past.append(now.kept())

    def _bodies(self, now: Snapshot, floor: Array | None) -> list[Body]:
        """At a quick camera's every other frame, only those who are known are looked at."""
        hints = now.camera.inward(np.reshape(self._reported, (-1, 3)))
        is_quick = len(hints) and 0 < now.stamp - self._stamp < _SEARCH_PERIOD_S
        share, self._stamp = Share.FIRST_HALF if is_quick else Share.ALL, now.stamp
        if is_quick and now.stamp - self._searched < _SEARCH_PERIOD_S:
            share = Share.SECOND_HALF
        else:
            self._searched = now.stamp
        bodies = self.detector.bodies(now.depth, hints, floor, share)
        return [own for own in bodies if own.person > self.detector.least_odds - _BENEFIT_NATS]

    def _matched(self, now: Snapshot, bodies: list[Body]) -> dict[int, _Person]:
        """Each body's person, if their torso could have moved there."""
        gaps = {
            (index, person): gap
            for index, body in enumerate(bodies)
            for person in self._people
            if (gap := math.dist(now.camera.outward(body.torso), person.torso))
            < _GATE_M + _GATE_GROWTH_M_S * abs(now.stamp - person.stamp)
        }
        widest = _GATE_M + _GATE_GROWTH_M_S * _MEMORY_S
        return optimal_pairs({pair: widest - gap for pair, gap in gaps.items()})

    def _newcomer(self, now: Snapshot, body: Body) -> _Person:
        torso, left = now.camera.outward(body.torso), now.camera.rotation @ body.left
        return _Person(
            next(self._ids),
            now.stamp,
            now.stamp,
            torso,
            left,
            body.person,
            body.sides,
            self._past[0],
        )

    def _is_believed(self, person: _Person, now: Snapshot, body: Body) -> bool:
        least = self.detector.least_odds
        is_plain = person.odds > least + _PLAIN_NATS
        if person.background:
            _note_movement(person, now, body, is_plain)
        if person.background and now.stamp - person.since > _FURNITURE_S:
            return is_plain
        is_due = not person.anchor or now.stamp - person.anchor[0].stamp > _MOVEMENT_S
        if is_due and is_plain and body.person > least + _PLAIN_NATS and not person.background:
            person.anchor = now.kept(), body
        # The benefit covers a dip. It must not keep a chair that was once mistaken.
        return max(person.odds, body.person) > least


def _followed(person: _Person, now: Snapshot, body: Body) -> Body:
    """With the person's sides, which follow a turn, and change otherwise on lasting evidence."""
    elapsed, left = abs(now.stamp - person.stamp), now.camera.rotation @ body.left
    person.stamp, person.torso = now.stamp, now.camera.outward(body.torso)
    share, agreement = -math.expm1(-elapsed / _ODDS_TIME_S), left @ person.left
    person.odds += share * (body.person - person.odds)
    person.sides += share * (body.sides * np.sign(agreement) - person.sides)
    if person.sides < -_WRONG_SIDES_NATS:
        person.left, person.sides, agreement = -person.left, -person.sides, -agreement
    # A muddled trunk points anywhere, and must not drag the memory round.
    person.left = unit(person.left + agreement**3 * min(elapsed / _TURNING_TIME_S, 3) * left)
    return body if agreement >= 0 else body.swapped()


def _note_movement(person: _Person, now: Snapshot, body: Body, is_plain: bool) -> None:
    assert person.background
    if is_same_view(now, person.background):
        moves = has_moved(body, now, person.background)
    else:  # Nothing can be learned of furniture from a camera that moves and does not say so.
        moves, person.since = is_plain, now.stamp
    person.moved_since = min(person.moved_since, now.stamp) if moves else math.inf
    if now.stamp - person.moved_since >= _MOVEMENT_S:
        person.background = None


def _kept(person: _Person, now: Snapshot) -> Body | None:
    """Somebody who is no longer recognised, and whose body has not left."""
    if not person.anchor:
        return None
    then, body = person.anchor
    if not is_still_there(body, then, now):
        return None
    confidence = np.minimum(body.confidence, _KEPT_CONFIDENCE)
    return body._replace(
        joints=now.camera.inward(then.camera.outward(body.joints)), confidence=confidence
    )
