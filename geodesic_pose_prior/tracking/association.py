"""Which sighting is which track. Place decides; the driver's id only settles close calls."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import linear_sum_assignment

from ..arrays import Array
from ..compiled import kernel
from .layout import OTHER_SIDE, TRUNK
from .linear import distance
from .screening import Sighting
from .track import Track

# Metres, and metres for each second that the track has gone unseen.
_REACH, _REACH_RATE = 0.45, 1.2
_ID_WORTH, _ID_WORTH_RATE = 0.1, 1.0
_SAME_BODY = 0.12


def associate(
    tracks: Sequence[Track], sightings: Sequence[Sighting]
) -> tuple[dict[Track, Sighting], list[Sighting]]:
    """The matches, and the sightings that are somebody new."""
    gaps = [[trunk_gap(s.positions, t.filter.positions) for s in sightings] for t in tracks]
    costs = np.zeros((len(tracks), len(sightings)))
    for row, track in enumerate(tracks):
        for column, sighting in enumerate(sightings):
            costs[row, column] = _cost(track, sighting, gaps[row][column])
    pairs = [pair for pair in zip(*linear_sum_assignment(costs), strict=True) if costs[pair] < 0]
    newcomers = [
        sighting
        for column, sighting in enumerate(sightings)
        if all(column != taken and gaps[row][column] > _SAME_BODY for row, taken in pairs)
    ]
    return {tracks[row]: sightings[column] for row, column in pairs}, newcomers


def _cost(track: Track, sighting: Sighting, gap: float) -> float:
    """Negative within reach. A track that was just seen fits better than one that is coasting."""
    if track.driver_id == sighting.driver_id:
        gap -= _ID_WORTH + _ID_WORTH_RATE * min(track.unseen_for, 0.7)
    if not gap < _REACH + _REACH_RATE * min(track.unseen_for, 0.7):
        return 0.0
    return gap + 0.2 * track.unseen_for + (0.1 if track.id is None else 0.0) - 3.0


@kernel
def trunk_gap(positions: Array, expected: Array) -> float:
    """The mean miss of the seen trunk joints, whichever way round the sides are."""
    kept, swapped, count = 0.0, 0.0, 0
    for joint in TRUNK:
        if not np.isnan(positions[joint, 0]):
            miss = distance(positions[joint], expected[joint])
            kept, count = kept + miss, count + 1
            swapped += distance(positions[joint], expected[OTHER_SIDE[joint]])
    return min(kept, swapped) / count
