"""Which sighting is which track. Place decides; the driver's id only settles close calls."""

from collections.abc import Sequence

import numpy as np

from ..arrays import Array
from ..compiled import kernel, subkernel
from ..linear import distance
from ..pairing import cheapest_pairs
from .layout import OTHER_SIDE, TRUNK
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
    if not tracks or not sightings:
        return {}, list(sightings)
    seen, expected = [s.positions for s in sightings], [t.filter.positions for t in tracks]
    gaps = dict(zip(tracks, _gaps(np.array(seen), np.array(expected)).tolist(), strict=True))
    costs, id_worth = {}, _ID_WORTH + _ID_WORTH_RATE * dt
    for track in tracks:
        reach = _REACH + _REACH_RATE * min(track.unseen_for, _LONGEST_BLIND)
        # A known person who was just seen comes first.
        handicap = 0.2 * track.unseen_for + (0.1 if track.id is None else 0.0)
        for index, gap in enumerate(gaps[track]):
            if track.driver_id == sightings[index].driver_id:
                gap -= id_worth
            if gap < reach:
                costs[track, index] = gap + handicap
    matches = cheapest_pairs(costs)
    taken = set(matches.values())
    newcomers = [
        sighting
        for index, sighting in enumerate(sightings)
        if index not in taken and all(gaps[track][index] > _SAME_BODY for track in matches)
    ]
    return {track: sightings[index] for track, index in matches.items()}, newcomers


@kernel
def _gaps(seen: Array, expected: Array) -> Array:
    gaps = np.empty((len(expected), len(seen)))
    for track in range(len(expected)):
        for sighting in range(len(seen)):
            gaps[track, sighting] = _trunk_gap(seen[sighting], expected[track])
    return gaps


@subkernel
def _trunk_gap(positions: Array, expected: Array) -> float:
    """The mean miss of the seen trunk joints, whichever way round the sides are."""
    kept, swapped, count = 0.0, 0.0, 0
    for joint in TRUNK:
        if not np.isnan(positions[joint, 0]):
            miss = distance(positions[joint], expected[joint])
            kept, count = kept + miss, count + 1
            swapped += distance(positions[joint], expected[OTHER_SIDE[joint]])
    return min(kept, swapped) / count
