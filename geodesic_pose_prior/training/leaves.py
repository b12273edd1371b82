"""What each leaf of a grown tree says: the commonest offset to each joint (Girshick, 2011)."""

import numpy as np

from ..arrays import Array
from ..compiled import kernel
from ..detection.forest import AWAY, BODY, FULL, VOTE_UNIT
from ..detection.voting import modes

_MOST_PIXELS, _SEEDS = 128, 8
_DOUBT = 3.0  # Imagined pixels that agree with nothing, so that a tiny leaf is never sure.
_LEAST_SHARE = 0.1
_LEVELS = 8  # Shares are rounded to multiples of this, which halves the file.


@kernel
def fit_leaves(
    order: Array,
    edges: Array,
    points: Array,
    owners: Array,
    targets: Array,
    away: Array,
    radius: float,
) -> tuple[Array, Array]:
    """A forest's `shares` and `votes`. `order[edges[i]:edges[i + 1]]` are leaf i's pixels."""
    n_leaves, joints = len(edges) - 1, targets.shape[1]
    shares, votes = np.zeros((n_leaves, 2), np.int8), np.zeros((n_leaves, joints, 4), np.int8)
    offsets = np.ones((4, _MOST_PIXELS), np.float32)
    for leaf in range(n_leaves):
        everything = order[edges[leaf] : edges[leaf + 1]]
        bodies = everything[owners[everything] >= 0]
        shares[leaf, BODY] = round(FULL * len(bodies) / (len(everything) + 1))
        shares[leaf, AWAY] = round(FULL * (away[owners[bodies]].sum() + 1) / (len(bodies) + 2))
        some = bodies[:: len(bodies) // _MOST_PIXELS + 1]
        for joint in range(joints if len(some) else 0):
            for index, pixel in enumerate(some):
                for axis in range(3):
                    offsets[axis, index] = targets[owners[pixel], joint, axis] - points[pixel, axis]
            peak = modes(offsets, len(some), radius, 1, _SEEDS)[0]
            share = peak[3] / len(some) * len(bodies) / (len(everything) + _DOUBT)
            if (
                share > _LEAST_SHARE
                and max(abs(peak[0]), abs(peak[1]), abs(peak[2])) < FULL * VOTE_UNIT
            ):
                for axis in range(3):
                    votes[leaf, joint, axis] = round(peak[axis] / VOTE_UNIT)
                votes[leaf, joint, 3] = min(_LEVELS * round(FULL * share / _LEVELS), FULL)
    return shares, votes
