"""Undoes a sensor's exchange of left and right, but not for ever."""

import numpy as np

from ..arrays import Array
from ..compiled import kernel, subkernel
from ..linear import distance
from .layout import LIMBS, N_JOINTS, OTHER_SIDE, TRUNK
from .screening import Sighting

_PATIENCE = 1.3  # Seconds. After that the sensor was right, and the track wrong.
_FIRST_CREDIT = 0.1
# An exchange must cut the miss to this share, and by this many metres in all.
_MISS_SHARE, _MIN_GAIN = 0.6, 0.08
_MAX_MISS = 0.5


class Sides:
    """Agreement earns the track credit, and each undone swap spends it."""

    def __init__(self) -> None:
        self._credit = _FIRST_CREDIT
        self._order = np.arange(N_JOINTS)

    def unswapped(self, sighting: Sighting, expected: Array, dt: float) -> Sighting | None:
        """The sighting with the track's sides; None once the track should take the sensor's."""
        if not _best_order(sighting.positions, expected, self._order):
            self._credit = min(self._credit + 2 * dt, _PATIENCE)
            return sighting
        self._credit -= dt
        if self._credit < 0:
            return None
        return Sighting(sighting.driver_id, *(part[self._order] for part in sighting[1:]))


@kernel
def _best_order(positions: Array, expected: Array, order: Array) -> bool:
    """Set the joints' `order`. True if it exchanges any."""
    # Compare shapes: where the whole body is says nothing about its sides.
    shifted, count = expected.copy(), 0
    shift = np.zeros(3)
    for joint in TRUNK:
        other = OTHER_SIDE[joint]
        if not np.isnan(positions[joint, 0] + positions[other, 0]):
            count += 1
            for axis in range(3):
                shift[axis] += positions[joint, axis] - expected[joint, axis]
    for joint in range(N_JOINTS):
        order[joint] = joint
        for axis in range(3):
            shifted[joint, axis] += shift[axis] / max(count, 1)

    swapped = False
    for pair in (0, 2):
        limbs = LIMBS[pair : pair + 2]
        # Both limbs whole, or from elbows or knees down.
        kept = _miss(positions, shifted, limbs, 3)
        whole, lower = _miss(positions, shifted, limbs, 0), _miss(positions, shifted, limbs, 1)
        if min(whole, lower) < min(_MISS_SHARE * kept, kept - _MIN_GAIN):
            swapped = True
            for step in range(0 if whole <= lower else 1, 3):
                order[limbs[0, step]], order[limbs[1, step]] = limbs[1, step], limbs[0, step]
    return swapped


@subkernel
def _miss(positions: Array, expected: Array, limbs: Array, first_swapped: int) -> float:
    total = 0.0
    for side in range(2):
        for step in range(3):
            source = limbs[1 - side if step >= first_swapped else side, step]
            if not np.isnan(positions[source, 0]):
                total += min(distance(positions[source], expected[limbs[side, step]]), _MAX_MISS)
    return total
