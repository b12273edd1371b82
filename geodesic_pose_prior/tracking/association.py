"""Tracks, and which measurement continues which: by place, motion, build and the driver's id."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..common.arrays import Array
from ..common.assignment import optimal_pairs
from ..common.jit import kernel
from ..common.linalg import distance
from .filter.body_filter import BodyFilter
from .filter.measurement import Measurement
from .identity import Identity
from .state import STATE_OTHER_SIDE, STATE_TRUNK

_CONFIRMATION_FRAMES, _CONFIRMATION_S = 3, 0.09
_GATE_M, _GATE_GROWTH_M_S = 0.25, 1.2  # The latter for each second between frames.
_SAME_ID_M, _SAME_ID_M_S = 0.3, 1.0  # What the driver's id widens the gate by.
_SAME_ID_WORTH = 0.4  # The share of that by which it settles a close call.
_MATCH_WORTH_M = 0.6
_TENTATIVE_COST_M, _UNSEEN_COST_M_S = 0.1, 0.2  # A known person who was just seen comes first.
_DROPOUT_S = 0.21  # After a longer absence, a body must show that it is the same person.
_RETURN_NATS = 1.0
# Log ratios of size that make it somebody else. A driver may rescale a body as it follows it.
_OTHER_BUILD, _RESCALED = 0.12, 0.35
_SAME_BODY_M = 0.12


@dataclass(eq=False)
class Track:
    filter: BodyFilter
    who: Identity
    hits: int = 1
    is_signalling: bool = False

    @property
    def has_lasted(self) -> bool:
        age = self.who.last_seen - self.who.first_seen
        return self.hits >= _CONFIRMATION_FRAMES and age >= _CONFIRMATION_S

    def update(self, measurement: Measurement | None, time: float) -> None:
        if measurement is None:
            self.filter.coast()
        else:
            self.filter.update(measurement)
            self.who.note(measurement, time)
            self.hits, self.is_signalling = self.hits + 1, measurement.is_signalling


def associate(
    tracks: Sequence[Track], measurements: Sequence[Measurement], time: float, step: float
) -> tuple[dict[Track, Measurement], list[Measurement]]:
    """The optimal matches, and the measurements that are somebody new. `step` is the usual one."""
    if not tracks or not measurements:
        return {}, list(measurements)
    seen, predicted = [m.positions for m in measurements], [t.filter.positions for t in tracks]
    gaps = dict(zip(tracks, _gaps(np.array(seen), np.array(predicted)).tolist(), strict=True))
    matches = optimal_pairs(
        {
            (track, index): _gain(track.who, measurement, gaps[track][index], time, step)
            for track in tracks
            for index, measurement in enumerate(measurements)
        }
    )
    newcomers = [
        measurement
        for index, measurement in enumerate(measurements)
        if index not in matches.values() and all(gaps[t][index] > _SAME_BODY_M for t in matches)
    ]
    return {track: measurements[index] for track, index in matches.items()}, newcomers


def _gain(who: Identity, measurement: Measurement, gap: float, time: float, step: float) -> float:
    """What a match is worth, in metres; zero if it cannot be."""
    absence, has_same_id = time - who.last_seen - step, who.driver_id == measurement.driver_id
    slack = (_SAME_ID_M + _SAME_ID_M_S * step) * (has_same_id or who.id is None)
    gate = _GATE_M + _GATE_GROWTH_M_S * step + slack
    if absence > _DROPOUT_S and who.id is not None:
        if not has_same_id or Identity(measurement, time).odds_of_being(who, slack) < _RETURN_NATS:
            return 0.0
    elif gap > gate + absence:
        return 0.0
    is_unbroken = has_same_id and absence < step / 2 and gap < _GATE_M
    if abs(who.size_ratio(measurement)) > (_RESCALED if is_unbroken else _OTHER_BUILD):
        return 0.0
    cost = gap + _UNSEEN_COST_M_S * absence + _TENTATIVE_COST_M * (who.id is None)
    return max(
        _MATCH_WORTH_M + _GATE_GROWTH_M_S * step + _SAME_ID_WORTH * slack * has_same_id - cost, 1e-3
    )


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
