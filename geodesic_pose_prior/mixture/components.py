"""Gaussian components, each in the tangent space at its own mean."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import Array
from ..geometry import Manifold
from ..geometry.product import as_product
from ..storage import checked
from .distribution import Distribution, Which, checked_weights_and_means
from .reach import masses_within_reach, within_reach
from .whitening import subtract_half_distances, whiteners_of

_MAX_REDRAWS = 100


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
