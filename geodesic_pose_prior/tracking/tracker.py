"""Follows several people through a stream of skeletons."""

import itertools
from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from ..body.joints import Skeleton
from ..body.level import OPTICAL_UP, level_rotation
from .association import associate
from .body_filter import BodyFilter
from .clock import FrameClock
from .habits import Habits
from .layout import TRUNK
from .operator import Operator
from .person import Person
from .prior import PosePrior
from .screening import Sighting, screened
from .settings import TrackerSettings, distance_outside
from .track import Track

MAX_TRACKS = 16
_SLOWEST_FRAME = 1.0  # Seconds.


class Tracker:
    """`up` is roughly against gravity in the skeletons' frame. Ids count from `first_id`."""

    def __init__(
        self,
        up: ArrayLike = OPTICAL_UP,
        prior: PosePrior | None = None,
        settings: TrackerSettings | None = None,
        first_id: int = 1,
    ) -> None:
        self._level = level_rotation(up)
        self._prior, self._settings = prior or PosePrior.load(), settings or TrackerSettings()
        self._experts = self._prior.experts  # Built now, so that no frame waits for them.
        self._clock = FrameClock(longest_gap=self._settings.absence_timeout + _SLOWEST_FRAME)
        self._ids = itertools.count(first_id)
        self._tracks: list[Track] = []
        self.operator = Operator(self._settings, self._level)

    def update(self, stamp: float, skeletons: Iterable[Skeleton]) -> list[Person]:
        """Take one frame, with its time in seconds. A new body is reported after about 0.1 s."""
        sightings = [s for k in skeletons if (s := screened(k, self._level)) and self._in_zone(s)]
        if (dt := self._clock.step(stamp)) is None:
            self.reset()
            dt = 0.0
        for track in self._tracks:
            track.predict(dt)
        matches, newcomers = associate(self._tracks, sightings, dt)
        for track in self._tracks:
            track.update(matches.get(track))
        self._tracks = [track for track in self._tracks if self._remains(track)]
        for sighting in newcomers[: MAX_TRACKS - len(self._tracks)]:
            body = BodyFilter(
                self._prior, Habits(self._experts), sighting, self._settings.learn_habits
            )
            self._tracks.append(Track(body, sighting.driver_id))
        self._confirm()
        self.operator.update([track for track in self._tracks if track.id is not None], dt)
        return [
            track.filter.person(track.id, track.id == self.operator.id, self._level)
            for track in self._tracks
            if track.id is not None
        ]

    def turn(self, up: ArrayLike) -> None:
        """Take another direction as up. Everybody is forgotten."""
        self._level[:] = level_rotation(up)  # In place, since the operator's rules share it.
        self.reset()

    def configure(self, settings: TrackerSettings) -> None:
        """Change the zones or the operator's pose, and keep everybody."""
        self._settings = self.operator.settings = settings

    def reset(self) -> None:
        """Forget everybody. Their ids are not used again."""
        self._tracks = []

    def _in_zone(self, sighting: Sighting) -> bool:
        if not any(self._settings.zone):
            return True
        centre = np.nanmean(sighting.positions[TRUNK], axis=0) @ self._level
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
