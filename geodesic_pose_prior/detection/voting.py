"""From a forest's answers to places: gathering the votes, and mean shift."""

import numpy as np

from ..arrays import Array
from ..compiled import kernel
from .forest import BODY, FULL, VOTE_UNIT, Answers

_SHIFTS = 5
_UNIT = np.float32(VOTE_UNIT)


@kernel
def gathered(
    answers: Answers, votes: Array, reach: float, least: float, thinned: bool
) -> tuple[Array, Array]:
    """Votes (joints, 4, n) as rows of x, y, z and weight, and each joint's number of them.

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
        for tree in range(each if answers.shares[pixel, BODY] >= least else 0):
            for axis in range(3):
                voters[axis, size] = answers.points[pixel, axis]
            voters[3, size] = answers.shares[pixel, BODY] / (each * FULL * FULL)
            leaves[size] = answers.leaves[pixel, pixel % trees if thinned else tree]
            size += 1
    limit, counted = int((reach / VOTE_UNIT) ** 2), np.empty(size + 1, np.uint32)
    for joint in range(joints):
        found = 0
        for i in range(size):
            a = votes[leaves[i], joint, 0]
            b = votes[leaves[i], joint, 1]
            c = votes[leaves[i], joint, 2]
            counted[np.uint32(found)] = i  # Overwritten unless it counts, which spares a branch.
            found += (votes[leaves[i], joint, 3] > 0) & (a * a + b * b + c * c <= limit)
        for at in range(found):
            i = counted[at]
            for axis in range(3):
                result[joint, axis, at] = voters[axis, i] + _UNIT * votes[leaves[i], joint, axis]
            result[joint, 3, at] = voters[3, i] * np.float32(votes[leaves[i], joint, 3]) ** 2
        sizes[joint] = found
    return result, sizes


@kernel
def shifted(
    votes: Array, size: int, x: float, y: float, z: float, radius: float
) -> tuple[float, float, float, float]:
    """One step of mean shift over the first `size` of `votes` (4, n), and the density before it."""
    zero, one, scale = np.float32(0), np.float32(1), np.float32(1 / radius**2)
    total = sum_x = sum_y = sum_z = zero
    from_x, from_y, from_z = np.float32(x), np.float32(y), np.float32(z)
    for index in range(size):
        a, b, c = votes[0, index] - from_x, votes[1, index] - from_y, votes[2, index] - from_z
        weight = max(one - scale * (a * a + b * b + c * c), zero) * votes[3, index]
        total += weight
        sum_x, sum_y, sum_z = sum_x + weight * a, sum_y + weight * b, sum_z + weight * c
    inverse = 1 / (total + 1e-12)
    return (
        x + float(sum_x * inverse),
        y + float(sum_y * inverse),
        z + float(sum_z * inverse),
        float(total),
    )


@kernel
def modes(votes: Array, size: int, radius: float, count: int, n_seeds: int) -> Array:
    """Up to `count` distinct peaks, as rows of x, y, z and density, from the densest seed down."""
    total = 0.0
    for index in range(size):
        total += votes[3, index]
    seeds, made, passed = np.empty((n_seeds + 1, 4)), 0, 0.0
    for index in range(size):
        passed += votes[3, index]
        if passed * n_seeds > (made + 0.5) * total and made < n_seeds:
            seed = shifted(votes, size, votes[0, index], votes[1, index], votes[2, index], radius)
            seeds[made, 0], seeds[made, 1], seeds[made, 2], seeds[made, 3] = seed
            made += 1
    peaks, found = np.empty((count, 4)), 0
    for _ in range(made):
        best = np.argmax(seeds[:made, 3])
        x, y, z, density = seeds[best, 0], seeds[best, 1], seeds[best, 2], seeds[best, 3]
        seeds[best, 3] = -1.0
        if found == count or is_near(peaks[:found], x, y, z, radius):
            continue
        for _ in range(_SHIFTS):
            x, y, z, density = shifted(votes, size, x, y, z, radius)
        if not is_near(peaks[:found], x, y, z, 0.6 * radius):
            peaks[found, 0], peaks[found, 1], peaks[found, 2], peaks[found, 3] = x, y, z, density
            found += 1
    return peaks[:found]


@kernel
def is_near(places: Array, x: float, y: float, z: float, radius: float) -> bool:
    for index in range(len(places)):
        if (places[index, 0] - x) ** 2 + (places[index, 1] - y) ** 2 + (
            places[index, 2] - z
        ) ** 2 < radius**2:
            return True
    return False
