"""A Gaussian's tails, where they pass the far side of a closed manifold and are cut off."""

from collections.abc import Iterator
from functools import cache

import numpy as np

from ..arrays import Array
from ..geometry import Manifold

_DRAWS = 1 << 17


def within_reach(manifold: Manifold, tangents: Array) -> Array:
    """Whether each tangent (n, dim) is one that Log can return."""
    inside = np.ones(len(tangents), dtype=bool)
    for own, reach in _closed_leaves(manifold):
        inside &= np.linalg.norm(tangents[:, own], axis=1) < reach
    return inside


def masses_within_reach(manifold: Manifold, covariances: Array) -> Array:
    """Each Gaussian's mass that remains, if the factors lose theirs independently."""
    masses = np.ones(len(covariances))
    for own, reach in _closed_leaves(manifold):
        blocks = covariances[:, own, own]
        # A narrower one loses less than 0.02%, even with all its variance along one axis.
        for index in np.flatnonzero(14 * np.trace(blocks, axis1=1, axis2=2) > reach**2):
            variances = np.linalg.eigvalsh(blocks[index])
            squared_lengths = variances @ _squared_normals(len(variances))
            masses[index] *= max(np.mean(squared_lengths < reach**2), 1 / _DRAWS)
    return masses


def _closed_leaves(manifold: Manifold) -> Iterator[tuple[slice, float]]:
    start = 0
    for leaf in manifold.leaves():
        if np.isfinite(leaf.reach):
            yield slice(start, start + leaf.dim), leaf.reach
        start += leaf.dim


@cache
def _squared_normals(dim: int) -> Array:
    return np.random.default_rng(0).standard_normal((dim, max(_DRAWS // dim, 1024))) ** 2
