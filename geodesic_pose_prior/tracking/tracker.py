"""The second stage: follows several people through a stream of skeletons."""

import itertools
from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from ..body import bones
from ..body.joints import LEFT_WRIST, Skeleton
from ..body.level import OPTICAL_UP, Z_UP, Vertical
from ..body.person import Person
from ..common.clock import FrameClock
from .association import Track, associate
from .filter.body_filter import BodyFilter
from .filter.measurement import Measurement, validated
from .operator import Operator
from .prior.pose_prior import PosePrior
from .settings import TrackerSettings, distance_outside
from .state import STATE_TRUNK

MAX_TRACKS = 16
_SLOWEST_FRAME_S = 1.0


class Tracker:
    """`up` is roughly against gravity in the skeletons' frame. Ids count from `first_id`."""

    def __init__(
        self,
        up: ArrayLike = OPTICAL_UP,
        prior: PosePrior | None = None,
        settings: TrackerSettings | None = None,
        first_id: int = 1,
    ) -> None:
        self.vertical = Vertical(up)
        self._prior, self._settings = prior or PosePrior.load(), settings or TrackerSettings()
        _ = self._prior.conditionals  # Built now, so that no frame waits for them.
        self._clock = FrameClock(longest_gap=self._settings.absence_timeout + _SLOWEST_FRAME_S)
        self._ids = itertools.count(first_id)
        self._tracks: list[Track] = []
        self.operator = Operator(self._settings, self.vertical)

    def update(self, stamp: float, skeletons: Iterable[Skeleton]) -> list[Person]:
        """Take one frame, with its time in seconds. A new body is reported after about 0.1 s."""
        dt = self._clock.step(stamp)
        if self.vertical.settle(is_in_use=bool(dt and self._tracks)) or dt is None:
            self._tracks, dt = [], 0.0
        level = self.vertical.rotation
        measurements = [m for s in skeletons if (m := validated(s, level)) and self._in_zone(m)]

        for track in self._tracks:
            track.predict(dt)
        matches, newcomers = associate(self._tracks, measurements, dt)
        for track in self._tracks:
            track.update(matches.get(track))
        self._tracks = [track for track in self._tracks if self._remains(track)]
        for first in newcomers[: MAX_TRACKS - len(self._tracks)]:
            body = BodyFilter(self._prior, first, self._settings.learn_habits)
            self._tracks.append(Track(body, first.driver_id))
        self._confirm()

        people = {track.id: track for track in self._tracks if track.id is not None}
        self.operator.update([*people.values()], dt)
        return [t.filter.person(id, id == self.operator.id, level) for id, t in people.items()]

    def configure(self, settings: TrackerSettings) -> None:
        """Change the zones or the operator's pose, and keep everybody."""
        self._settings = self.operator.settings = settings

    def _in_zone(self, measurement: Measurement) -> bool:
        if not any(self._settings.zone):
            return True
        centre = np.nanmean(measurement.positions[STATE_TRUNK], axis=0) @ self.vertical.rotation
        return distance_outside(self._settings.zone, centre) == 0

    def _remains(self, track: Track) -> bool:
        # A ghost that flickers must not add up its frames.
        return track.unseen_for <= (0.0 if track.id is None else self._settings.absence_timeout)

    def _confirm(self) -> None:
        for new in [track for track in self._tracks if track.id is None and track.has_lasted]:
            new.id = next(self._ids)
            # The driver has moved this body elsewhere, so nobody is left at the old place.
            self._tracks = [
                t for t in self._tracks if t.driver_id != new.driver_id or t.unseen_for == 0
            ]


def warm_up() -> Person:
    """Run every kernel once, on a made-up person with a hand hidden at first, and return them."""
    tracker, confidence = Tracker(Z_UP), np.ones(15)
    for frame in range(30):
        confidence[LEFT_WRIST] = frame > 2
        people = tracker.update(frame / 30, [Skeleton(1, bones.posed(bones.AT_EASE), confidence)])
    return people[0]
