"""A component's covariance from its weighted tangents."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Array


@dataclass(frozen=True, eq=False)
class CovarianceModel:
    """`mask` says which entries may be non-zero; `floor` is added to the diagonal."""

    unit_groups: Array
    mask: Array
    floor: Array | float
    shrinkage: bool

    @property
    def n_parameters(self) -> int:
        return int(np.count_nonzero(np.triu(self.mask)))

    def estimate(self, tangents: Array, shares: Array) -> Array:
        """`shares` sum to one."""
        if not self.mask.any():
            return self.floor * np.eye(len(self.mask))
        covariance = (tangents.T * shares) @ tangents
        if self.shrinkage:
            covariance = shrunk(covariance, 1 / (shares @ shares), self.unit_groups)
        return covariance * self.mask + self.floor * np.eye(len(covariance))


def shrunk(covariance: Array, effective_size: float, unit_groups: Array) -> Array:
    """Oracle approximating shrinkage towards one variance for each group of like units."""
    dim = len(covariance)
    group_variances = np.bincount(unit_groups, covariance.diagonal()) / np.bincount(unit_groups)
    target = group_variances[unit_groups]
    scale = np.sqrt(np.maximum(target, 1e-100))
    standard = covariance / np.outer(scale, scale)
    squares, squared_trace = np.sum(standard**2), np.trace(standard) ** 2
    # Chen, Wiesel, Eldar and Hero's estimator, without its 2/D terms.
    excess = (effective_size + 1) * (squares - squared_trace / dim)
    ratio = min(1.0, (squares + squared_trace) / excess) if excess > 0 else 1.0
    return (1 - ratio) * covariance + ratio * np.diag(target)
