"""Small dense algebra for kernels, where a library call costs more than the arithmetic."""

import math
from typing import Any

import numpy as np

from .arrays import Array, Real
from .jit import subkernel

ROUNDING = 2e-6  # What single precision may lose of a sum of some forty products.


@subkernel
def blank_system(size: int, width: int) -> Array:
    """Zeros for the rows [B, S] that `whitened` takes, padded to whole SIMD registers."""
    return np.zeros((size, (width + size + 31) // 32 * 32), np.float32)


@subkernel
def whitened(rows: Array, width: int) -> Array:
    """L^-1 B, for `rows` [B, S] with S = L L' and a B of that `width`. It leaves L' in S's place.

    A pivot that is lost to rounding is held positive.
    """
    result, rest = np.empty((len(rows), width), np.float32), np.empty(rows.shape[1], np.float32)
    for row in range(len(rows)):
        pivot = width + row
        for column in range(len(rest)):
            rest[column] = rows[row, column]
        for first in range(0, row - 3, 4):  # Four at a time, which saves loads and stores.
            a, b = rows[first, pivot], rows[first + 1, pivot]
            c, d = rows[first + 2, pivot], rows[first + 3, pivot]
            for column in range(len(rest)):
                rest[column] -= (
                    a * rows[first, column]
                    + b * rows[first + 1, column]
                    + (c * rows[first + 2, column] + d * rows[first + 3, column])
                )
        for earlier in range(row - row % 4, row):
            a = rows[earlier, pivot]
            for column in range(len(rest)):
                rest[column] -= a * rows[earlier, column]
        rest[pivot] = max(rest[pivot], ROUNDING * abs(rows[row, pivot]), 1e-30)
        scale = np.float32(1 / math.sqrt(rest[pivot]))
        for column in range(len(rest)):
            rows[row, column] = scale * rest[column]
        for column in range(width):
            result[row, column] = scale * rest[column]
    return result


@subkernel
def add_scaled(target: Array, scale: Real, source: Array) -> None:
    """y <- y + a x."""
    for index in range(len(source)):
        target[index] += scale * source[index]


@subkernel
def dot(a: Array, b: Array) -> float:
    total = a.dtype.type(0)
    for index in range(len(a)):
        total += a[index] * b[index]
    return total


@subkernel
def distance(a: Array, b: Array) -> float:
    """|a - b|, for points of three numbers."""
    return math.sqrt((a[0] - b[0]) ** 2 + (a[1] - b[1]) ** 2 + (a[2] - b[2]) ** 2)


def exp_series(degree: int, kind: type = float) -> tuple[float, ...]:
    """Taylor's terms, for a `polynomial` that stands in for exp near zero."""
    return tuple(kind(1 / math.factorial(power)) for power in range(degree, -1, -1))


@subkernel
def polynomial(terms: tuple[float, ...], x: Real) -> float:
    """By Horner's rule, highest term first. Unlike a library call, it runs on several x at once."""
    total: Any = terms[0]
    for index in range(1, len(terms)):
        total = total * x + terms[index]
    return total
