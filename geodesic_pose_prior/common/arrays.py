"""Array types and the small helpers that every layer shares."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Real = float | np.float32  # The latter keeps a kernel's loop in single precision.
Seed = int | np.random.Generator | None


def unit(vectors: Array) -> Array:
    """Scale the last axis to length one. A zero vector has no direction and gives NaN."""
    lengths = np.sqrt((vectors * vectors).sum(axis=-1, keepdims=True))
    return vectors / np.where(lengths > 1e-9, lengths, np.nan)


def crossed(a: Array, b: Array) -> Array:
    """`np.cross`, which on a few vectors spends nine tenths of its time on bookkeeping."""
    ahead, behind = [1, 2, 0], [2, 0, 1]
    return a.take(ahead, -1) * b.take(behind, -1) - a.take(behind, -1) * b.take(ahead, -1)
