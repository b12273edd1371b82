"""Which sighting is which track. Place decides; the driver's id only settles close calls."""

from collections.abc import Sequence

import numpy as np

from ..arrays import Array
from ..compiled import kernel
from ..pairing import cheapest_pairs
from .layout import OTHER_SIDE, TRUNK
from .linear import distance
from .screening import Sighting
from .track import Track

# Metres, and metres for each second: that the track has gone unseen, and between frames.
_REACH, _REACH_RATE = 0.45, 1.2
_ID_WORTH, _ID_WORTH_RATE = 0.1, 1.0
_LONGEST_BLIND = 0.7
_SAME_BODY = 0.12


def associate(
    tracks: Sequence[Track], sightings: Sequence[Sighting], dt: float
) -> tuple[dict[Track, Sighting], list[Sighting]]:
    """The matches, best first, and the sightings that are somebody new."""
    gaps = {
        (track, index): trunk_gap(sighting.positions, track.filter.positions)
        for track in tracks
        for index, sighting in enumerate(sightings)
    }
    costs = {pair: _cost(pair[0], sightings[pair[1]], gap, dt) for pair, gap in gaps.items()}
    matches = cheapest_pairs(costs)
    newcomers = [
        sighting
        for index, sighting in enumerate(sightings)
        if all(index != taken and gaps[t, index] > _SAME_BODY for t, taken in matches.items())
    ]
    return {track: sightings[index] for track, index in matches.items()}, newcomers


def _cost(track: Track, sighting: Sighting, gap: float, dt: float) -> float:
    """Infinite beyond reach. A known person who was just seen comes first."""
    blind = min(track.unseen_for, _LONGEST_BLIND)
    if track.driver_id == sighting.driver_id:
        gap -= _ID_WORTH + _ID_WORTH_RATE * dt
    if not gap < _REACH + _REACH_RATE * blind:
        return np.inf
    return gap + 0.2 * track.unseen_for + (0.1 if track.id is None else 0.0)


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
