"""Balls, blocks and rods, of which bodies and furniture are made.

A solid is five rows: its centre, its three half axes, and then its shape, taper and tag. The tag's
size says whose it is, and a negative one is too dark for a depth camera to see well.
"""

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Array, crossed

BALL, BLOCK, ROD = range(3)
THING = 1  # The tag of whatever is not a person.

_ASKEW = np.array([0.31, 0.59, 0.75])  # No rod runs this way.


def balls(centres: ArrayLike, radii: ArrayLike, frames: ArrayLike | None = None) -> Array:
    """Ellipsoids, with `radii` (..., 3) along the rows of `frames`."""
    return _solids(BALL, centres, radii, frames)


def blocks(centres: ArrayLike, halves: ArrayLike, frames: ArrayLike | None = None) -> Array:
    return _solids(BLOCK, centres, halves, frames)


def rods(starts: ArrayLike, ends: ArrayLike, first: ArrayLike, last: ArrayLike) -> Array:
    """Cones that are cut off at both ends, where their radii are `first` and `last`."""
    starts, ends = np.broadcast_arrays(np.atleast_2d(starts), np.atleast_2d(ends))
    halves, radii = (ends - starts) / 2 + 1e-6, np.add(first, last) / 2
    across = crossed(halves, _ASKEW)
    sides = np.stack([across, crossed(halves, across)], axis=1)
    sides *= np.reshape(radii, (-1, 1, 1)) / np.linalg.norm(sides, axis=2, keepdims=True)
    solids = _solids(ROD, starts + halves, 1, np.concatenate([sides, halves[:, None]], axis=1))
    solids[:, 4, 1] = np.divide(last, radii) - 1
    return solids


def moved(solids: Array, rotation: Array, shift: ArrayLike = 0) -> Array:
    """With each point p at `p @ rotation + shift`."""
    result = solids.copy()
    result[:, :4] = solids[:, :4] @ rotation
    result[:, 0] += shift
    return result


def tagged(solids: Array, tag: ArrayLike) -> Array:
    """Multiplies the tags, in place."""
    solids[:, 4, 2] *= tag
    return solids


def _solids(shape: int, centres: ArrayLike, sizes: ArrayLike, frames: ArrayLike | None) -> Array:
    centres = np.atleast_2d(centres)
    solids = np.empty((len(centres), 5, 3))
    solids[:, 0], solids[:, 4] = centres, (shape, 0, THING)
    solids[:, 1:4] = np.asarray(sizes)[..., None] * (np.eye(3) if frames is None else frames)
    return solids
