"""Mean shift: the places on which weighted votes agree."""

import numpy as np

from ..common.arrays import Array
from ..common.jit import kernel

DENSITY = WEIGHT = 3  # Of a mode and of a vote, after x, y and z.
_SHIFTS, _SAME_MODE_RADII = 5, 0.6


@kernel
def shifted(
    votes: Array, size: int, x: float, y: float, z: float, radius: float
) -> tuple[float, float, float, float]:
    """Mean shift: sum k v / sum k and the density sum k, for k = w max(1 - |v - p|^2 / r^2, 0)."""
    zero, one, scale = np.float32(0), np.float32(1), np.float32(1 / radius**2)
    total = sum_x = sum_y = sum_z = zero
    from_x, from_y, from_z = np.float32(x), np.float32(y), np.float32(z)
    for index in range(size):
        a, b, c = votes[0, index] - from_x, votes[1, index] - from_y, votes[2, index] - from_z
        weight = max(one - scale * (a * a + b * b + c * c), zero) * votes[WEIGHT, index]
        total += weight
        sum_x, sum_y, sum_z = sum_x + weight * a, sum_y + weight * b, sum_z + weight * c
    inverse = 1 / (total + 1e-12)
    dx, dy, dz = float(sum_x * inverse), float(sum_y * inverse), float(sum_z * inverse)
    return x + dx, y + dy, z + dz, float(total)


@kernel
def modes(votes: Array, size: int, radius: float, count: int, n_seeds: int) -> Array:
    """Up to `count` distinct peaks, as rows of x, y, z and density, from the densest seed down."""
    total = 0.0
    for index in range(size):
        total += votes[WEIGHT, index]
    seeds, made, passed = np.empty((n_seeds + 1, 4)), 0, 0.0
    for index in range(size):
        passed += votes[WEIGHT, index]
        if passed * n_seeds > (made + 0.5) * total and made < n_seeds:
            seed = shifted(votes, size, votes[0, index], votes[1, index], votes[2, index], radius)
            seeds[made, 0], seeds[made, 1], seeds[made, 2], seeds[made, 3] = seed
            made += 1
    peaks, found = np.empty((count, 4)), 0
    for _ in range(made):
        best = np.argmax(seeds[:made, DENSITY])
        x, y, z, density = seeds[best]
        seeds[best, DENSITY] = -1.0
        if found == count or is_near(peaks[:found], x, y, z, radius):
            continue
        for _ in range(_SHIFTS):
            x, y, z, density = shifted(votes, size, x, y, z, radius)
        if not is_near(peaks[:found], x, y, z, _SAME_MODE_RADII * radius):
            peaks[found, 0], peaks[found, 1], peaks[found, 2], peaks[found, 3] = x, y, z, density
            found += 1
    return peaks[:found]


@kernel
def is_near(places: Array, x: float, y: float, z: float, radius: float) -> bool:
    for index in range(len(places)):
        a, b, c = places[index, 0] - x, places[index, 1] - y, places[index, 2] - z
        if a * a + b * b + c * c < radius**2:
            return True
    return False
