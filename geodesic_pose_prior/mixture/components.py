"""Gaussian components, each in the tangent space at its own mean, and their densities."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from ..common.arrays import Array
from ..common.jit import kernel
from ..common.storage import checked
from ..geometry import Manifold
from ..geometry.product import as_product
from .distribution import Distribution, Which, checked_weights_and_means

_MAX_REDRAWS = 100

_MASS_DRAWS = 1 << 17


@dataclass(frozen=True, eq=False)
class Components(Distribution):
    """Covariances are (K, dim, dim)."""

    covariances: Array

    @cached_property
    def log_weights(self) -> Array:
        return super().log_weights - np.log(masses_within_reach(self.manifold, self.covariances))

    def marginal(self, factors: Sequence[int]) -> "Components":
        manifold, ambient, tangent = as_product(self.manifold).select(factors)
        covariances = self.covariances[:, tangent[:, None], tangent]
        return Components(manifold, self.weights, self.means[:, ambient], covariances)

    def conditional(self, factors: Sequence[int], values: Array) -> "Components":
        rest, steps, covariances = self._regressed(factors, values[None])
        carriers = rest.manifold.carriers(rest.means, steps[0])
        return Components(
            rest.manifold,
            self.marginal(factors).responsibilities(values[None])[0],
            rest.manifold.exp(rest.means, steps[0]),
            # A step to the antipode would otherwise leave a singular covariance.
            carriers @ covariances @ carriers.swapaxes(1, 2) + 1e-9 * covariances,
        )

    @classmethod
    def joined(cls, mixtures: Sequence["Components"], shares: Sequence[float]) -> "Components":
        """One mixture of all their components. `shares` sum to one."""
        return cls(
            mixtures[0].manifold,
            np.concatenate([s * m.weights for s, m in zip(shares, mixtures, strict=True)]),
            np.concatenate([mixture.means for mixture in mixtures]),
            np.concatenate([mixture.covariances for mixture in mixtures]),
        )

    def to_arrays(self) -> dict[str, Array]:
        return super().to_arrays() | {"covariances": self.covariances}

    @classmethod
    def from_arrays(cls, manifold: Manifold, arrays: Mapping[str, Array]) -> "Components":
        weights, means = checked_weights_and_means(manifold, arrays)
        covariances = checked(arrays, "covariances", (len(weights), manifold.dim, manifold.dim))
        if not np.isfinite(whiteners_of(covariances)).all():
            raise ValueError("its mixture has impossible covariances")
        return cls(manifold, weights, means, covariances)

    def _log_densities(self, columns: Array, which: Which) -> Array:
        logs = self._log_peaks[which, None].repeat(columns.shape[1], axis=1)
        tangents = self.manifold.log_columns(self.means[which], columns, logs)
        subtract_half_distances(logs, self._whiteners[which], tangents)
        return logs

    def _random_tangents(self, index: int, count: int, rng: np.random.Generator) -> Array:
        root = np.linalg.cholesky(self.covariances[index]).T
        tangents, wanted = np.empty((count, len(root))), np.arange(count)
        for _ in range(_MAX_REDRAWS):
            tangents[wanted] = rng.standard_normal((len(wanted), len(root))) @ root
            wanted = wanted[~within_reach(self.manifold, tangents[wanted])]
            if not len(wanted):
                break
        return tangents

    def _conditional_means(self, factors: Sequence[int], values: Array) -> Array:
        rest, steps, _ = self._regressed(factors, values)
        return rest.manifold.exp(rest.means, steps)

    def _regressed(
        self, factors: Sequence[int], values: Array
    ) -> tuple["Components", Array, Array]:
        """The other factors, the steps (N, K, dim) from their means, and the covariance left."""
        product = as_product(self.manifold)
        (given, ambient, known), others = product.select(factors), product.others(factors)
        gains, covariances = regression(self.covariances, known, product.select(others)[2])
        steps = gains @ given.log_columns(self.means[:, ambient], values.T)
        return self.marginal(others), steps.transpose(2, 0, 1), covariances

    @cached_property
    def _whiteners(self) -> Array:
        whiteners = whiteners_of(np.ascontiguousarray(self.covariances))
        if not np.isfinite(whiteners).all():
            raise ValueError(
                "a covariance is singular; raise reg_covar, use shrinkage, or rescale the points"
            )
        return whiteners

    @cached_property
    def _log_peaks(self) -> Array:
        dim = self.manifold.dim
        scales = np.diagonal(self._whiteners, axis1=1, axis2=2)[:, :dim]
        return np.log(scales).sum(axis=1) - dim / 2 * np.log(2 * np.pi)


def regression(covariances: Array, given: Array, wanted: Array) -> tuple[Array, Array]:
    """Gains from `given` coordinates to `wanted` ones, and the covariance that remains."""
    cross = covariances[:, given[:, None], wanted]
    gains = np.linalg.solve(covariances[:, given[:, None], given], cross).swapaxes(1, 2)
    return gains, covariances[:, wanted[:, None], wanted] - gains @ cross


def within_reach(manifold: Manifold, tangents: Array) -> Array:
    """Whether each tangent (n, dim) is one that Log can return."""
    inside = np.ones(len(tangents), dtype=bool)
    for own, reach in _closed_leaves(manifold):
        inside &= np.linalg.norm(tangents[:, own], axis=1) < reach
    return inside


def masses_within_reach(manifold: Manifold, covariances: Array) -> Array:
    """Each Gaussian's mass short of a closed manifold's far side, with factors independent."""
    masses = np.ones(len(covariances))
    for own, reach in _closed_leaves(manifold):
        blocks = covariances[:, own, own]
        # A narrower one loses less than 0.02%, even with all its variance along one axis.
        for index in np.flatnonzero(14 * np.trace(blocks, axis1=1, axis2=2) > reach**2):
            variances = np.linalg.eigvalsh(blocks[index])
            squared_lengths = variances @ _squared_normals(len(variances))
            masses[index] *= max(np.mean(squared_lengths < reach**2), 1 / _MASS_DRAWS)
    return masses


def _closed_leaves(manifold: Manifold) -> Iterator[tuple[slice, float]]:
    start = 0
    for leaf in manifold.leaves():
        if np.isfinite(leaf.reach):
            yield slice(start, start + leaf.dim), leaf.reach
        start += leaf.dim


@cache
def _squared_normals(dim: int) -> Array:
    return np.random.default_rng(0).standard_normal((dim, max(_MASS_DRAWS // dim, 1024))) ** 2


@kernel
def whiteners_of(covariances: Array) -> Array:
    """W = L^-1 for each S = L L', padded with zeros to whole tiles. NaN if singular."""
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
    """logs <- logs - |W u|^2 / 2, for `logs` (K, n) and `tangents` u (K, dim, n).

    In 4 x 4 tiles of the triangle, which halves a matrix product's work and skips masked tiles.
    """
    last, count = tangents.shape[1] - 1, tangents.shape[2]
    white0, white1 = np.zeros(count), np.zeros(count)
    white2, white3 = np.zeros(count), np.zeros(count)
    for k in range(len(tangents)):
        own = tangents[k]
        for top in range(0, last + 1, 4):
            for left in range(0, top + 1, 4):
                row0, row1 = _four(whiteners, k, top, left), _four(whiteners, k, top + 1, left)
                row2, row3 = _four(whiteners, k, top + 2, left), _four(whiteners, k, top + 3, left)
                if _dot(row0, row0) + _dot(row1, row1) + _dot(row2, row2) + _dot(row3, row3) == 0:
                    continue
                b, c, d = min(left + 1, last), min(left + 2, last), min(left + 3, last)
                for p in range(count):
                    u = own[left, p], own[b, p], own[c, p], own[d, p]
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
