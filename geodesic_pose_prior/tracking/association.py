"""Tracks, and which measurement is which. Place decides; the driver's id settles close calls."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..common.arrays import Array
from ..common.assignment import cheapest_pairs
from ..common.jit import kernel
from ..common.linalg import distance
from .filter.body_filter import BodyFilter
from .filter.measurement import Measurement
from .state import STATE_OTHER_SIDE, STATE_TRUNK

_CONFIRMATION_FRAMES, _CONFIRMATION_S = 3, 0.09
_GATE_M, _GATE_GROWTH_M_S, _LONGEST_GROWTH_S = 0.45, 1.2, 0.7
_SAME_ID_M, _SAME_ID_M_S = 0.1, 1.0  # What the driver's id is worth, the more at a low rate.
_TENTATIVE_COST_M, _UNSEEN_COST_M_S = 0.1, 0.2  # A known person who was just seen comes first.
_SAME_BODY_M = 0.12


@dataclass(eq=False)
class Track:
    """`id` is None until the body has lasted too long to be a ghost."""

    filter: BodyFilter
    driver_id: int
    id: int | None = None
    hits: int = 1
    age: float = 0.0
    unseen_for: float = 0.0

    @property
    def has_lasted(self) -> bool:
        return self.hits >= _CONFIRMATION_FRAMES and self.age >= _CONFIRMATION_S

    @property
    def centre(self) -> Array:
        return self.filter.positions[STATE_TRUNK[1:]].mean(axis=0)

    def predict(self, dt: float) -> None:
        self.age, self.unseen_for = self.age + dt, self.unseen_for + dt
        self.filter.predict(dt)

    def update(self, measurement: Measurement | None) -> None:
        if measurement is None:
            self.filter.coast()
        else:
            self.filter.update(measurement)
            self.driver_id, self.unseen_for, self.hits = measurement.driver_id, 0.0, self.hits + 1


def associate(
    tracks: Sequence[Track], measurements: Sequence[Measurement], dt: float
) -> tuple[dict[Track, Measurement], list[Measurement]]:
    """The matches, best first, and the measurements that are somebody new."""
    if not tracks or not measurements:
        return {}, list(measurements)
    seen, predicted = [m.positions for m in measurements], [t.filter.positions for t in tracks]
    gaps = dict(zip(tracks, _gaps(np.array(seen), np.array(predicted)).tolist(), strict=True))
    costs = {}
    for track in tracks:
        gate = _GATE_M + _GATE_GROWTH_M_S * min(track.unseen_for, _LONGEST_GROWTH_S)
        handicap = _UNSEEN_COST_M_S * track.unseen_for + _TENTATIVE_COST_M * (track.id is None)
        for index, gap in enumerate(gaps[track]):
            if track.driver_id == measurements[index].driver_id:
                gap -= _SAME_ID_M + _SAME_ID_M_S * dt
            if gap < gate:
                costs[track, index] = gap + handicap
    matches = cheapest_pairs(costs)
    newcomers = [
        measurement
        for index, measurement in enumerate(measurements)
        if index not in matches.values() and all(gaps[t][index] > _SAME_BODY_M for t in matches)
    ]
    return {track: measurements[index] for track, index in matches.items()}, newcomers


@kernel
def _gaps(seen: Array, predicted: Array) -> Array:
    """(tracks, measurements): mean |z - p| of the seen trunk joints, with the sides either way."""
    gaps = np.empty((len(predicted), len(seen)))
    for track, index in np.ndindex(gaps.shape):
        z, p, kept, swapped, count = seen[index], predicted[track], 0.0, 0.0, 0
        for joint in STATE_TRUNK:
            if not np.isnan(z[joint, 0]):
                kept, count = kept + distance(z[joint], p[joint]), count + 1
                swapped += distance(z[joint], p[STATE_OTHER_SIDE[joint]])
        gaps[track, index] = min(kept, swapped) / count
    return gaps
