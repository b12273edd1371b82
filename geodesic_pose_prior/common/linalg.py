"""Small dense solves, for which a call into LAPACK costs more than the arithmetic."""

import math

import numpy as np

from .arrays import Array
from .jit import subkernel


@subkernel
def cholesky(matrix: Array) -> Array:
    """L with L L' = A, from A's lower triangle. A pivot lost to rounding is held positive."""
    size = len(matrix)
    factor = np.zeros((size, size))
    for column in range(size):  # By columns, so that no sum waits for the one before.
        scale = 0.0
        for row in range(column, size):
            rest = matrix[row, column]
            for inner in range(column):
                rest -= factor[row, inner] * factor[column, inner]
            if row == column:
                rest = max(rest, 1e-12 * abs(matrix[row, row]), 1e-30)
                scale = 1 / math.sqrt(rest)
            factor[row, column] = scale * rest
    return factor


@subkernel
def solve_lower(factor: Array, rows: Array) -> None:
    """B <- L^-1 B, for the lower `factor` L and the `rows` B."""
    rest = np.empty(rows.shape[1])
    for row in range(len(rows)):
        for column in range(len(rest)):
            rest[column] = rows[row, column]
        for first in range(0, row - 3, 4):  # Four at a time, which saves loads and stores.
            a, b = factor[row, first], factor[row, first + 1]
            c, d = factor[row, first + 2], factor[row, first + 3]
            for column in range(len(rest)):
                rest[column] -= (
                    a * rows[first, column]
                    + b * rows[first + 1, column]
                    + (c * rows[first + 2, column] + d * rows[first + 3, column])
                )
        for earlier in range(row - row % 4, row):
            for column in range(len(rest)):
                rest[column] -= factor[row, earlier] * rows[earlier, column]
        scale = 1 / factor[row, row]
        for column in range(len(rest)):
            rows[row, column] = scale * rest[column]


@subkernel
def add_scaled(target: Array, scale: float, source: Array) -> None:
    """y <- y + a x."""
    for index in range(len(source)):
        target[index] += scale * source[index]


@subkernel
def dot(a: Array, b: Array) -> float:
    total = 0.0
    for index in range(len(a)):
        total += a[index] * b[index]
    return total


@subkernel
def distance(a: Array, b: Array) -> float:
    """|a - b|, for points of three numbers."""
    return math.sqrt((a[0] - b[0]) ** 2 + (a[1] - b[1]) ** 2 + (a[2] - b[2]) ** 2)


@subkernel
def as_float32(matrix: Array) -> Array:
    result = np.empty(matrix.shape, np.float32)
    for row in range(matrix.shape[0]):
        for column in range(matrix.shape[1]):
            result[row, column] = matrix[row, column]
    return result
