"""Users' arguments, as arrays that are safe to compute with."""

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Array
from ..geometry import Manifold

_MAX_NUMBER = 1e50  # Its fourth power must not overflow.
_ROWS_AT_ONCE = 1024


def shaped_rows(points: ArrayLike, manifold: Manifold) -> Array:
    rows = np.asarray(points, float, order="C")
    if rows.ndim != 2 or rows.shape[1] != manifold.ambient_dim or not len(rows):
        raise ValueError(
            f"{manifold} takes one or more rows of {manifold.ambient_dim} numbers, "
            f"not shape {rows.shape}; reshape the points to (-1, {manifold.ambient_dim})"
        )
    return rows


def checked_points(points: ArrayLike, manifold: Manifold) -> Array:
    rows = shaped_rows(points, manifold)
    for start in range(0, len(rows), _ROWS_AT_ONCE):
        some = rows[start : start + _ROWS_AT_ONCE]
        if not np.abs(some).max() < _MAX_NUMBER:
            row = start + (np.abs(some) < _MAX_NUMBER).all(axis=1).argmin()
            raise ValueError(
                f"row {row} has NaN, infinity or a number beyond {_MAX_NUMBER}; "
                "drop such rows, or fill in missing factors with a fitted mixture's impute"
            )
        if not (inside := manifold.contains(some)).all():
            row = start + inside.argmin()
            raise ValueError(f"row {row} is not on {manifold}; {manifold.remedy()}")
    return rows


def checked_weights(weights: ArrayLike | None, count: int) -> Array:
    result = np.ones(count) if weights is None else np.asarray(weights, dtype=float)
    if result.shape != (count,) or not (result.min() >= 0 and 1e-50 < result.max() < _MAX_NUMBER):
        raise ValueError(
            f"sample_weight needs one finite number for each of the {count} rows, "
            "with none negative and not all zero"
        )
    return result


def checked_mask(mask: ArrayLike | None, dim: int) -> Array:
    result = np.ones((dim, dim), bool) if mask is None else np.asarray(mask, dtype=bool)
    # Zeroing entries keeps a covariance positive only if what is left is whole blocks.
    if result.shape != (dim, dim) or (result != result @ result.T).any():
        raise ValueError(
            f"covariance_mask must be ({dim}, {dim}) and true in whole blocks that do not overlap; "
            "make one with Product.block_mask"
        )
    return result


def checked_floor(floor: ArrayLike, dim: int) -> Array:
    result = np.asarray(floor, dtype=float)
    if result.shape not in ((), (dim,)) or not 0 <= result.min() <= result.max() < np.inf:
        raise ValueError(f"reg_covar must be one number, or {dim} of them, with none negative")
    return result
