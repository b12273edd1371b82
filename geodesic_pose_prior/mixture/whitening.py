"""Mahalanobis distances of many tangents, in 4 x 4 tiles of a triangular matrix.

This does half the work of a general matrix product, and skips the tiles that a mask leaves empty.
"""

import math

import numpy as np

from ..arrays import Array
from ..compiled import kernel


@kernel
def whiteners_of(covariances: Array) -> Array:
    """The inverses of the Cholesky factors, padded with zeros to whole tiles. NaN if singular."""
    dim = covariances.shape[1]
    padded, root = (dim + 3) // 4 * 4, np.zeros((dim, dim))
    result = np.zeros((len(covariances), padded, padded))
    for k in range(len(covariances)):
        for row in range(dim):
            for column in range(row + 1):
                rest = covariances[k, row, column]
                for i in range(column):
                    rest -= root[row, i] * root[column, i]
                root[row, column] = rest / root[column, column] if column < row else math.sqrt(rest)
            result[k, row, row] = 1 / root[row, row]
            for column in range(row):
                share = root[row, column] / root[row, row]
                for i in range(column + 1):
                    result[k, row, i] -= share * result[k, column, i]
    return result


@kernel
def subtract_half_distances(logs: Array, whiteners: Array, tangents: Array) -> None:
    """From `logs` (K, n), take half of each squared distance of `tangents` (K, dim, n)."""
    last, count = tangents.shape[1] - 1, tangents.shape[2]
    white0, white1, white2, white3 = (
        np.zeros(count), np.zeros(count), np.zeros(count), np.zeros(count)
    )  # fmt: skip
    for k in range(len(tangents)):
        for top in range(0, last + 1, 4):
            for left in range(0, top + 1, 4):
                row0, row1 = _four(whiteners, k, top, left), _four(whiteners, k, top + 1, left)
                row2, row3 = _four(whiteners, k, top + 2, left), _four(whiteners, k, top + 3, left)
                if _dot(row0, row0) + _dot(row1, row1) + _dot(row2, row2) + _dot(row3, row3) == 0:
                    continue
                b, c, d = min(left + 1, last), min(left + 2, last), min(left + 3, last)
                for p in range(count):
                    u = (
                        tangents[k, left, p],
                        tangents[k, b, p],
                        tangents[k, c, p],
                        tangents[k, d, p],
                    )
                    white0[p] += _dot(row0, u)
                    white1[p] += _dot(row1, u)
                    white2[p] += _dot(row2, u)
                    white3[p] += _dot(row3, u)
            for p in range(count):
                white = white0[p], white1[p], white2[p], white3[p]
                logs[k, p] -= 0.5 * _dot(white, white)
                white0[p] = white1[p] = white2[p] = white3[p] = 0.0


_Four = tuple[float, float, float, float]


@kernel
def _four(m: Array, k: int, row: int, left: int) -> _Four:
    return m[k, row, left], m[k, row, left + 1], m[k, row, left + 2], m[k, row, left + 3]


@kernel
def _dot(a: _Four, b: _Four) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2] + a[3] * b[3]
