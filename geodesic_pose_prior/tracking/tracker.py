"""The second stage: follows several people through a stream of skeletons."""

import itertools
import math
from collections import deque
from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from ..body import bones
from ..body.hands import body_size
from ..body.joints import LEFT_WRIST, Skeleton
from ..body.level import OPTICAL_UP, Z_UP, Vertical
from ..body.person import Person
from ..common import assignment
from ..common.arrays import Array
from ..common.clock import FrameClock
from .association import Track, associate
from .filter.body_filter import BodyFilter
from .filter.measurement import Measurement, validated
from .identity import SAME_NATS, Identity
from .operator import Operator
from .prior.pose_prior import PosePrior
from .settings import TrackerSettings, distance_outside
from .state import STATE_TRUNK

MAX_TRACKS = 16
_SLOWEST_FRAME_S = 1.0
_MAX_REMEMBERED, _MEMORY_S = 64, 10.0
_SIGNAL_S, _SIGNAL_DROPOUT_S = 0.45, 0.3
_CROWDED = f"more than {MAX_TRACKS} people are in view; limit that with the tracker's zone"
_MISSED_HAND = "a hand is raised by somebody who cannot be tracked; they should step into view"


class Tracker:
    """`up` is roughly against gravity in the skeletons' frame. Ids count from `first_id`.

    After each frame, `fault` says why some people may be going unwatched, or is empty.
    """

    def __init__(
        self,
        up: ArrayLike = OPTICAL_UP,
        prior: PosePrior | None = None,
        settings: TrackerSettings | None = None,
        first_id: int = 1,
    ) -> None:
        self.vertical, self.fault = Vertical(up), ""
        self._prior, self._settings = prior or PosePrior.load(), settings or TrackerSettings()
        _ = self._prior.conditionals  # Built now, so that no frame waits for them.
        self._clock = FrameClock(longest_gap=self._settings.absence_timeout + _SLOWEST_FRAME_S)
        self._ids, self._time, self._dt = itertools.count(first_id), 0.0, 0.0
        self._tracks: list[Track] = []
        self._lost: deque[Identity] = deque(maxlen=_MAX_REMEMBERED)
        self._hands = _HandWatch()
        self.operator = Operator(self._settings, self.vertical)

    def update(self, stamp: float, skeletons: Iterable[Skeleton]) -> list[Person]:
        """Take one frame, with its time in seconds. A new body is reported after about 0.1 s."""
        usual_step, level, time = self._advance(stamp), self.vertical.rotation, self._time
        measurements = [m for s in skeletons if (m := validated(s, level)) and self._in_zone(m)]
        matches, newcomers = associate(self._tracks, measurements, time, usual_step)
        for track in self._tracks:
            track.update(matches.get(track), time)
        self._drop([track for track in self._tracks if self._has_ended(track)])
        room = MAX_TRACKS - len(self._tracks)
        for first in newcomers[:room]:
            body = BodyFilter(self._prior, first, self._settings.learn_habits)
            self._tracks.append(Track(body, Identity(first, time), 1, first.is_signalling))
        self._confirm()

        known = {track.who.id: track for track in self._tracks if track.who.id is not None}
        self.operator.update([track.who for track in known.values()], self._absent(), time)
        signalling, is_missed = self._hands.update(measurements, known, time)
        people = [
            track.filter.person(id, id == self.operator.id, id in signalling, level)
            for id, track in known.items()
        ]
        self.fault = _CROWDED if len(newcomers) > room else _MISSED_HAND if is_missed else ""
        return people

    def velocity_covariance(self, id: int) -> Array:
        """Of the pelvis of somebody whom the last update reported."""
        return self._filter(id).pelvis_velocity_covariance(self.vertical.rotation)

    def reports(self, id: int) -> Array:
        """(15, 3): their trusted joints as the sensor last gave them, with the sides put right."""
        return self._filter(id).reports() @ self.vertical.rotation

    def configure(self, settings: TrackerSettings) -> None:
        """Change the zones or the operator's rules, and keep everybody."""
        self._settings = self.operator.settings = settings

    def _filter(self, id: int) -> BodyFilter:
        [track] = (own for own in self._tracks if own.who.id == id)
        return track.filter

    def _advance(self, stamp: float) -> float:
        """Predict each track, and return the usual step, which a single gap does not change."""
        gap, level = stamp - self._clock.stamp, self.vertical.rotation
        dt = self._clock.step(stamp, may_rest=not self._tracks)
        if self.vertical.settle(is_in_use=bool(dt and self._tracks)) or dt is None:
            self._drop(self._tracks)
            for who in self._lost:
                who.turn(level @ self.vertical.rotation.T, has_looped=gap < 0)
            if gap < 0:
                self.operator.start_over(self._lost)
        last_dt, self._dt = self._dt, dt or 0.0
        for track in self._tracks:
            track.filter.predict(self._dt)
        self._time += dt or (gap if gap > 0 else _SLOWEST_FRAME_S)
        return min(self._dt, last_dt or self._dt)

    def _in_zone(self, measurement: Measurement) -> bool:
        if not any(self._settings.zone):
            return True
        centre = np.nanmean(measurement.positions[STATE_TRUNK], axis=0) @ self.vertical.rotation
        return distance_outside(self._settings.zone, centre) == 0

    def _has_ended(self, track: Track) -> bool:
        # A ghost that flickers must not add up its frames, unless it may be asking for a stop.
        patience = _SIGNAL_DROPOUT_S * track.is_signalling
        limit = patience if track.who.id is None else self._settings.absence_timeout
        return self._time - track.who.last_seen > limit

    def _drop(self, tracks: list[Track]) -> None:
        if tracks:
            self._lost += [track.who for track in tracks if track.who.id is not None]
            self._tracks = [track for track in self._tracks if track not in tracks]

    def _absent(self) -> list[Identity]:
        since = self._time - max(self._settings.operator_timeout, _MEMORY_S)
        while self._lost and self._lost[0].last_seen < since:
            self._lost.popleft()
        unseen = [track.who for track in self._tracks if track.who.last_seen < self._time]
        return [who for who in (*self._lost, *unseen) if who.id is not None]

    def _confirm(self) -> None:
        """A body that has lasted gets an id: that of somebody unseen, if it surely is them."""
        for new in [track for track in self._tracks if track.who.id is None and track.has_lasted]:
            absent, unseen = self._absent(), {track.who: track for track in self._tracks}
            odds = {who: new.who.odds_of_being(who) for who in absent}
            best = max(odds, key=odds.__getitem__, default=None)
            if best and best in unseen and odds[best] > SAME_NATS:
                self._tracks.remove(new)
                best.take_over(new.who)
                unseen[best].filter = new.filter
                continue
            new.who.id = next(self._ids)
            self.operator.note_newcomer(new.who, absent)
            # The driver has moved this body elsewhere, so nobody is left at the old place.
            self._drop(
                [unseen[w] for w in absent if w in unseen and w.driver_id == new.who.driver_id]
            )


class _HandWatch:
    """A wrist that the sensor keeps reporting overhead stops the robot, believed or not."""

    def __init__(self) -> None:
        self._first = self._last = -math.inf
        self._is_owned = False

    def update(
        self, measurements: list[Measurement], known: dict[int, Track], time: float
    ) -> tuple[list[int], bool]:
        """The ids of those whose wrist it is, and whether it is nobody's."""
        is_up = time - self._last <= _SIGNAL_DROPOUT_S
        owners = [id for id, track in known.items() if track.is_signalling]
        if any(own.is_signalling for own in measurements):
            self._first, self._last = self._first if is_up else time, time
            self._is_owned, is_up = bool(owners), True
        if is_up and self._last - self._first >= _SIGNAL_S:
            return owners, not self._is_owned
        return [], False


def warm_up() -> Person:
    """Run every kernel once, on a made-up person with a hand hidden at first, and return them."""
    assignment.warm_up()
    body_size(bones.posed(bones.AT_EASE))
    tracker, confidence = Tracker(Z_UP), np.ones(15)
    for frame in range(30):
        confidence[LEFT_WRIST] = frame > 2
        people = tracker.update(frame / 30, [Skeleton(1, bones.posed(bones.AT_EASE), confidence)])
    return people[0]
