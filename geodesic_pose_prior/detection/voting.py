"""From a forest's answers to places: gathering the votes, and mean shift."""

from typing import NamedTuple

import numpy as np

from ..common.arrays import Array
from ..common.jit import kernel
from .forest import BODY, FULL_SHARE, VOTE_UNIT_M, Answers

DENSITY = WEIGHT = 3  # Of a mode and of a vote, after x, y and z.
_SHIFTS, _SAME_MODE_RADII = 5, 0.6
_UNIT_M = np.float32(VOTE_UNIT_M)


class Votes(NamedTuple):
    """`rows` (joints, 4, n) are x, y, z and weight. Each joint uses its first `counts`."""

    rows: Array
    counts: Array


@kernel
def gathered(answers: Answers, votes: Array, reach: float, least: float, thinned: bool) -> Votes:
    """Each pixel plus its leaf's offset, weighted by its share of body and the leaf's, squared.

    Only pixels within `reach` of their vote count, whose share of body is at least `least`.
    `thinned` asks each pixel for one tree alone.
    """
    (count, trees), joints = answers.leaves.shape, votes.shape[1]
    each = 1 if thinned else trees
    result, sizes = np.empty((joints, 4, count * each + 1), np.float32), np.zeros(joints, np.int64)
    voters = np.empty((4, count * each), np.float32)
    leaves = np.empty(count * each, np.uint32)
    size = 0
    for pixel in range(count):
        if answers.shares[pixel, BODY] < least:
            continue
        for tree in range(each):
            for axis in range(3):
                voters[axis, size] = answers.points[pixel, axis]
            voters[WEIGHT, size] = answers.shares[pixel, BODY] / (each * FULL_SHARE * FULL_SHARE)
            leaves[size] = answers.leaves[pixel, pixel % trees if thinned else tree]
            size += 1
    limit, counted = int((reach / VOTE_UNIT_M) ** 2), np.empty(size + 1, np.uint32)
    for joint in range(joints):
        found = 0
        for i in range(size):
            a = votes[leaves[i], joint, 0]
            b = votes[leaves[i], joint, 1]
            c = votes[leaves[i], joint, 2]
            counted[np.uint32(found)] = i  # Overwritten unless it counts, which spares a branch.
            found += (votes[leaves[i], joint, WEIGHT] > 0) & (a * a + b * b + c * c <= limit)
        for at in range(found):
            i = counted[at]
            for axis in range(3):
                offset = _UNIT_M * votes[leaves[i], joint, axis]
                result[joint, axis, at] = voters[axis, i] + offset
            share = np.float32(votes[leaves[i], joint, WEIGHT])
            result[joint, WEIGHT, at] = voters[WEIGHT, i] * share**2
        sizes[joint] = found
    return Votes(result, sizes)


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
