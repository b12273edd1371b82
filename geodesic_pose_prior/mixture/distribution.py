"""What every fitted mixture can do, whatever the shape of its components."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ..common.arrays import Array
from ..common.jit import kernel
from ..common.linalg import exp_series, polynomial
from ..common.storage import checked
from ..geometry import Manifold
from ..geometry.product import as_product

Which = slice | Array

_ALL = slice(None)
_ROWS_PER_REGRESSION = 512
_NEGLIGIBLE_NATS = 32  # Most terms are too small to change a sum.
_EXP_SERIES = exp_series(10)

_NUMBERS_PER_BATCH, _MIN_BATCH = 50_000, 64


@dataclass(frozen=True, eq=False)
class Distribution(ABC):
    """Weights (K,) and means (K, ambient)."""

    manifold: Manifold
    weights: Array
    means: Array

    def __len__(self) -> int:
        return len(self.weights)

    def score(self, points: Array) -> Array:
        """Log densities, with respect to the manifold's own volume."""
        return log_totals(self.log_densities(points), self.log_weights)

    def likeliest(self, points: Array) -> Array:
        return (self.log_densities(points) + self.log_weights[:, None]).argmax(axis=0)

    def responsibilities(self, points: Array) -> Array:
        """(N, K): each component's share in each point."""
        logs = self.log_densities(points)
        return np.exp(logs.T + self.log_weights - log_totals(logs, self.log_weights)[:, None])

    def log_densities(self, points: Array, rows: Array | None = None, which: Which = _ALL) -> Array:
        """(K, N): of some components at some rows, or else of all, without their weights."""
        points = np.ascontiguousarray(points, float)
        rows = np.arange(len(points)) if rows is None else rows
        result = np.empty((len(self.weights[which]), len(rows)))
        for part, columns in batches(points, rows, len(result) * self.manifold.dim):
            result[:, part] = self._log_densities(columns, which)
        return result

    def sample(self, count: int, rng: np.random.Generator) -> tuple[Array, Array]:
        """Random points, and the component of each."""
        chosen = rng.choice(len(self), size=count, p=self.weights / self.weights.sum())
        tangents = np.empty((count, self.manifold.dim))
        for index in np.unique(chosen):
            own = chosen == index
            tangents[own] = self._random_tangents(index, int(own.sum()), rng)
        return self.manifold.exp(self.means[chosen], tangents), chosen

    def regress(self, factors: Sequence[int], values: Array) -> Array:
        """The mean of a product's other factors, for each row of `values` for `factors`."""
        given = self.marginal(factors)
        rest = self.marginal(as_product(self.manifold).others(factors))
        parts = np.split(values, range(_ROWS_PER_REGRESSION, len(values), _ROWS_PER_REGRESSION))
        means = ((self._conditional_means(factors, p), given.responsibilities(p)) for p in parts)
        return np.concatenate([rest.manifold.mean(*weighted) for weighted in means])

    @property
    def log_weights(self) -> Array:
        """With whatever else scales each component's density to its share of the whole."""
        with np.errstate(divide="ignore"):
            return np.log(self.weights)

    def to_arrays(self) -> dict[str, Array]:
        return {"weights": self.weights, "means": self.means}

    @classmethod
    @abstractmethod
    def from_arrays(cls, manifold: Manifold, arrays: Mapping[str, Array]) -> "Distribution":
        """Undo `to_arrays`, refusing numbers that are no mixture on `manifold`."""

    @abstractmethod
    def marginal(self, factors: Sequence[int]) -> "Distribution":
        """The distribution of some factors of a product."""

    @abstractmethod
    def conditional(self, factors: Sequence[int], values: Array) -> "Distribution":
        """The distribution of a product's other factors, when `factors` equal `values`."""

    @abstractmethod
    def _log_densities(self, columns: Array, which: Which) -> Array: ...

    @abstractmethod
    def _random_tangents(self, index: int, count: int, rng: np.random.Generator) -> Array: ...

    @abstractmethod
    def _conditional_means(self, factors: Sequence[int], values: Array) -> Array:
        """(N, K, ambient) of the other factors."""


def checked_weights_and_means(
    manifold: Manifold, arrays: Mapping[str, Array]
) -> tuple[Array, Array]:
    weights = checked(arrays, "weights", (-1,))
    means = checked(arrays, "means", (len(weights), manifold.ambient_dim))
    if weights.min() < 0 or not np.isclose(weights.sum(), 1) or not manifold.contains(means).all():
        raise ValueError("its mixture has impossible weights or means")
    return weights, means


@kernel
def log_totals(logs: Array, log_weights: Array) -> Array:
    """ln sum_k exp(logs_k + log_weights_k) for each column of `logs` (K, N)."""
    peaks, sums = np.full(logs.shape[1], -1e300), np.zeros(logs.shape[1])
    for k in range(len(logs)):
        for p in range(len(peaks)):
            peaks[p] = max(peaks[p], logs[k, p] + log_weights[k])
    for k in range(len(logs)):
        for p in range(len(peaks)):
            gap = logs[k, p] + log_weights[k] - peaks[p]
            term = polynomial(_EXP_SERIES, gap / _NEGLIGIBLE_NATS)
            for _ in range(5):  # exp(x) = exp(x / 32)^32
                term *= term
            sums[p] += term if gap > -_NEGLIGIBLE_NATS else 0.0
    for p in range(len(peaks)):
        peaks[p] += math.log(max(sums[p], 1.0))
    return peaks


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
