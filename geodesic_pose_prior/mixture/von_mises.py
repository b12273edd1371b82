"""Von Mises-Fisher components: round, and independent on each sphere of a product."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import special

from ..common.arrays import Array
from ..common.storage import checked
from ..geometry import Manifold, Sphere
from ..geometry.product import as_product
from .distribution import Distribution, Which, batches, checked_weights_and_means
from .moments import Members, Moments

_MIN_VARIANCE = 1e-6


@dataclass(frozen=True, eq=False)
class VonMisesComponents(Distribution):
    """Concentrations are (K, spheres)."""

    concentrations: Array

    def marginal(self, factors: Sequence[int]) -> "VonMisesComponents":
        manifold, ambient, _ = as_product(self.manifold).select(factors)
        spread = self.concentrations.repeat(_sizes(self.manifold), axis=1)[:, ambient]
        concentrations = spread[:, _starts(manifold)]
        return VonMisesComponents(manifold, self.weights, self.means[:, ambient], concentrations)

    def conditional(self, factors: Sequence[int], values: Array) -> "VonMisesComponents":
        rest = self.marginal(as_product(self.manifold).others(factors))
        return replace(rest, weights=self.marginal(factors).responsibilities(values[None])[0])

    def to_arrays(self) -> dict[str, Array]:
        return super().to_arrays() | {"concentrations": self.concentrations}

    @classmethod
    def from_arrays(cls, manifold: Manifold, arrays: Mapping[str, Array]) -> "VonMisesComponents":
        weights, means = checked_weights_and_means(manifold, arrays)
        concentrations = checked(arrays, "concentrations", (len(weights), len(_sizes(manifold))))
        if concentrations.min() <= 0:
            raise ValueError("its mixture has impossible concentrations")
        return cls(manifold, weights, means, concentrations)

    def _log_densities(self, columns: Array, which: Which) -> Array:
        slopes = self.means[which] * self.concentrations[which].repeat(
            _sizes(self.manifold), axis=1
        )
        return slopes @ columns - self._log_volumes[which, None]

    def _random_tangents(self, index: int, count: int, rng: np.random.Generator) -> Array:
        parts = []
        for size, kappa in zip(_sizes(self.manifold), self.concentrations[index], strict=True):
            ways = rng.standard_normal((count, size - 1))
            lengths = _random_angles(size - 1, kappa, count, rng) / np.linalg.norm(ways, axis=1)
            parts.append(lengths[:, None] * ways)
        return np.hstack(parts)

    def _conditional_means(self, factors: Sequence[int], values: Array) -> Array:
        means = self.marginal(as_product(self.manifold).others(factors)).means
        return np.broadcast_to(means, (len(values), *means.shape))

    @cached_property
    def _log_volumes(self) -> Array:
        """The log of the integral of exp(kappa cos t), over all the spheres."""
        halves, kappas = _sizes(self.manifold) / 2, self.concentrations
        scaled = special.ive(halves - 1, kappas)
        by_bessel = np.log(scaled + 1e-300) + kappas - (halves - 1) * np.log(kappas / 2)
        # In many dimensions the Bessel function underflows, and its series does not.
        underflows = scaled < 1e-280
        series = special.hyp0f1(halves, np.where(underflows, kappas**2 / 4, 0))
        logs = np.where(underflows, np.log(series) - special.gammaln(halves), by_bessel)
        return (logs + np.log(2) + halves * np.log(np.pi)).sum(axis=1)


@dataclass(frozen=True)
class VonMisesFishers:
    """The M-step. A component's `spreads` are the lengths of its mean vectors."""

    manifold: Manifold

    @property
    def units(self) -> Array:
        return np.ones(self.manifold.dim)

    @property
    def n_parameters(self) -> int:
        return int(_sizes(self.manifold).sum())

    def moments(
        self, points: Array, members: Members, starts: Array, earlier: Moments | None
    ) -> Moments:
        sizes, sums = _sizes(self.manifold), np.zeros_like(starts)
        for index, (rows, weights) in enumerate(members.groups):
            for part, columns in batches(points, rows, points.shape[1]):
                sums[index] += columns @ weights[part]
        if earlier is not None:
            sums += earlier.masses[:, None] * earlier.spreads.repeat(sizes, axis=1) * earlier.means
        vectors = sums / members.masses[:, None] + 1e-12 * starts  # Opposite points sum to zero.
        lengths = np.sqrt(np.add.reduceat(vectors**2, _starts(self.manifold), axis=1))
        means = vectors / lengths.repeat(sizes, axis=1)
        return Moments(
            members.masses,
            members.squares,
            means,
            np.minimum(lengths, 1),
            np.zeros((len(means), 1)),
        )

    def components(self, moments: Moments, weights: Array) -> VonMisesComponents:
        # The approximation of Banerjee, Dhillon, Ghosh and Sra (2005).
        sizes, squares = _sizes(self.manifold), moments.spreads**2
        kappas = moments.spreads * (sizes - squares) / (1 - squares + (sizes - 1) * _MIN_VARIANCE)
        return VonMisesComponents(self.manifold, weights, moments.means, kappas)


def _sizes(manifold: Manifold) -> Array:
    if not all(isinstance(leaf, Sphere) for leaf in manifold.leaves()):
        raise ValueError(f"von Mises-Fisher needs spheres; use GeodesicMixture on {manifold}")
    return np.array([leaf.ambient_dim for leaf in manifold.leaves()])


def _starts(manifold: Manifold) -> Array:
    return np.cumsum([0, *_sizes(manifold)[:-1]])


def _random_angles(dim: int, kappa: float, count: int, rng: np.random.Generator) -> Array:
    """Angles from the mean, by Wood's (1994) rejection sampler."""
    bend = dim / (2 * kappa + np.hypot(2 * kappa, dim))
    mode, cosines = (1 - bend) / (1 + bend), np.empty(0)
    while len(cosines) < count:
        draws = rng.beta(dim / 2, dim / 2, count)
        trials = (1 - (1 + bend) * draws) / (1 - (1 - bend) * draws)
        odds = kappa * (trials - mode) + dim * np.log((1 - mode * trials) / (1 - mode**2))
        cosines = np.append(cosines, trials[odds > -rng.exponential(size=count)])
    return np.arccos(cosines[:count])
