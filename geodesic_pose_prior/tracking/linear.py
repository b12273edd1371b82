"""Small dense solves, for which a call into LAPACK costs more than the arithmetic."""

import math

import numpy as np

from ..arrays import Array
from ..compiled import kernel


@kernel
def cholesky(matrix: Array) -> Array:
    """The lower factor. A pivot lost to rounding is held positive, so this cannot fail."""
    size = len(matrix)
    factor = np.zeros((size, size))
    for row in range(size):
        for column in range(row + 1):
            rest = matrix[row, column]
            for inner in range(column):
                rest -= factor[row, inner] * factor[column, inner]
            if column < row:
                factor[row, column] = rest / factor[column, column]
            else:
                factor[row, row] = math.sqrt(max(rest, 1e-12 * abs(matrix[row, row]), 1e-30))
    return factor


@kernel
def solve_lower(factor: Array, rows: Array) -> None:
    """Replace `rows` by factor^-1 rows."""
    rest = np.empty(rows.shape[1])
    for row in range(len(factor)):
        for column in range(len(rest)):
            rest[column] = rows[row, column]
        for earlier in range(row):
            for column in range(len(rest)):
                rest[column] -= factor[row, earlier] * rows[earlier, column]
        for column in range(len(rest)):
            rows[row, column] = rest[column] / factor[row, row]


@kernel
def add_scaled(target: Array, scale: float, source: Array) -> None:
    for index in range(len(target)):
        target[index] += scale * source[index]


@kernel
def dot(a: Array, b: Array) -> float:
    total = 0.0
    for index in range(len(a)):
        total += a[index] * b[index]
    return total


@kernel
def distance(a: Array, b: Array) -> float:
    """Between two points of three numbers."""
    return math.sqrt((a[0] - b[0]) ** 2 + (a[1] - b[1]) ** 2 + (a[2] - b[2]) ** 2)


@kernel
def submatrix(matrix: Array, indices: Array) -> Array:
    result = np.empty((len(indices), len(indices)))
    for row in range(len(indices)):
        for column in range(len(indices)):
            result[row, column] = matrix[indices[row], indices[column]]
    return result
