"""Checks of what a user gives an estimator. Some wording is what scikit-learn's own tests seek."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import issparse

from ..common.arrays import Array
from ..geometry import Manifold

_MAX_NUMBER = 1e50  # Its fourth power must not overflow.
_ROWS_PER_CHECK = 1024


def as_rows(points: ArrayLike) -> Array:
    if issparse(points):
        raise TypeError("sparse input is not supported; convert it with toarray")
    if np.iscomplexobj(points := np.asarray(points)):
        raise ValueError("Complex data not supported; give real and imaginary parts as columns")
    rows = np.asarray(points, float, order="C")
    if rows.ndim != 2 or not len(rows):
        raise ValueError(
            f"expected one or more rows, not shape {rows.shape}. Reshape your data to a row a point"
        )
    if not rows.size:
        raise ValueError(f"got 0 feature(s) (shape={rows.shape}) while a minimum of 1 is required.")
    return rows


def shaped_rows(points: ArrayLike, manifold: Manifold, name: str) -> Array:
    """`name` is the estimator's."""
    if (rows := as_rows(points)).shape[1] != (wanted := manifold.ambient_dim):
        raise ValueError(
            f"X has {rows.shape[1]} features, but {name} is expecting {wanted} features as input: "
            f"{manifold} takes rows of {wanted} numbers, so reshape the points to (-1, {wanted})"
        )
    return rows


def checked_points(points: ArrayLike, manifold: Manifold, name: str) -> Array:
    rows = shaped_rows(points, manifold, name)
    for start in range(0, len(rows), _ROWS_PER_CHECK):
        some = rows[start : start + _ROWS_PER_CHECK]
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
