"""Points as columns, a cacheful at a time."""

from collections.abc import Iterator

import numpy as np

from ..arrays import Array
from ..compiled import kernel

_NUMBERS_PER_BATCH, _MIN_BATCH = 50_000, 64


def batches(points: Array, rows: Array, numbers_each: int) -> Iterator[tuple[slice, Array]]:
    """Each part of `rows`, with those points as columns. The caller makes `numbers_each` of one."""
    # An odd multiple of 8 fills whole vectors, and keeps rows from sharing cache sets.
    size = max(_NUMBERS_PER_BATCH // numbers_each, _MIN_BATCH) // 16 * 16 + 8
    for start in range(0, len(rows), size):
        part = slice(start, start + size)
        yield part, _columns(points, rows[part])


@kernel
def _columns(points: Array, rows: Array) -> Array:
    columns = np.empty((points.shape[1], len(rows)))
    for index in range(len(rows)):
        row = np.uint64(rows[index])  # Unsigned, which spares a test for counting from the end.
        for axis in range(points.shape[1]):
            columns[axis, index] = points[row, axis]
    return columns
