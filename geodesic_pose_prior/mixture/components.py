"""A mixture's parameters, and the distribution that they define."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import Array
from ..geometry import Manifold, Product
from ..storage import checked

_NUMBERS_PER_BATCH = 1 << 18  # Keeps the tangents of one batch in cache.


@dataclass(frozen=True, eq=False)
class Components:
    """Weights (K,), means (K, ambient) and covariances (K, dim, dim), each at its own mean."""

    manifold: Manifold
    weights: Array
    means: Array
    covariances: Array

    def __len__(self) -> int:
        return len(self.weights)

    def weighted_log_densities(self, points: Array) -> Array:
        """(N, K): the log of each component's weight times its density."""
        result = np.empty((len(points), len(self)))
        batch = max(1, _NUMBERS_PER_BATCH // (len(self) * self.manifold.dim))
        for start in range(0, len(points), batch):
            tangents = self.manifold.log(self.means[:, None], points[start : start + batch])
            white = tangents @ self._whiteners if self._is_correlated else tangents * self._scales
            distances = np.einsum("knd,knd->kn", white, white)
            result[start : start + batch] = (self.manifold.log_stretch(tangents) - distances / 2).T
        return result + self._log_peaks

    def sample(self, count: int, rng: np.random.Generator) -> tuple[Array, Array]:
        """Random points, and the component of each."""
        chosen = rng.choice(len(self), size=count, p=self.weights / self.weights.sum())
        tangents = rng.standard_normal((count, self.manifold.dim))
        for index, root in enumerate(np.linalg.cholesky(self.covariances)):
            tangents[chosen == index] = tangents[chosen == index] @ root.T
        return self.manifold.exp(self.means[chosen], tangents), chosen

    def marginal(self, factors: Sequence[int]) -> "Components":
        """The distribution of some factors of a product."""
        manifold, ambient, tangent = self._product(factors).select(factors)
        covariances = self.covariances[:, tangent[:, None], tangent]
        return Components(manifold, self.weights, self.means[:, ambient], covariances)

    def conditional(self, factors: Sequence[int], values: Array) -> "Components":
        """The distribution of a product's other factors, when `factors` equal `values`."""
        product, given = self._product(factors), self.marginal(factors)
        others = [index for index in range(len(product.factors)) if index not in factors]
        if not others:
            raise ValueError("every factor is given; leave at least one to predict")
        manifold, ambient, wanted = product.select(others)
        gains, covariances = regression(self.covariances, product.select(factors)[2], wanted)
        steps = np.einsum("kij,kj->ki", gains, given.manifold.log(given.means, values))
        means = manifold.exp(self.means[:, ambient], steps)
        moves = _moves_between_tangent_spaces(manifold, self.means[:, ambient], steps, means)
        weights, _ = normalised(given.weighted_log_densities(values[None])[0])
        return Components(manifold, weights, means, moves @ covariances @ moves.swapaxes(1, 2))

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
        return {"weights": self.weights, "means": self.means, "covariances": self.covariances}

    @classmethod
    def from_arrays(cls, manifold: Manifold, arrays: Mapping[str, Array]) -> "Components":
        """Undo `to_arrays`, refusing numbers that are no mixture on `manifold`."""
        weights = checked(arrays, "weights", (-1,))
        means = checked(arrays, "means", (len(weights), manifold.ambient_dim))
        covariances = checked(arrays, "covariances", (len(weights), manifold.dim, manifold.dim))
        if not (
            (weights >= 0).all()
            and np.isclose(weights.sum(), 1)
            and manifold.contains(means).all()
            and (np.linalg.eigvalsh(covariances) > 0).all()
        ):
            raise ValueError("its mixture has impossible weights, means or covariances")
        return cls(manifold, weights, means, covariances)

    @cached_property
    def _whiteners(self) -> Array:
        """Cholesky factors of the precisions."""
        return np.linalg.inv(np.linalg.cholesky(self.covariances)).swapaxes(1, 2).copy()

    @cached_property
    def _is_correlated(self) -> bool:
        return int(np.count_nonzero(self.covariances)) > len(self) * self.manifold.dim

    @cached_property
    def _scales(self) -> Array:
        return np.diagonal(self.covariances, axis1=1, axis2=2)[:, None] ** -0.5

    @cached_property
    def _log_peaks(self) -> Array:
        diagonals = (
            np.diagonal(self._whiteners, axis1=1, axis2=2)
            if self._is_correlated
            else self._scales[:, 0]
        )
        scales = np.log(diagonals).sum(axis=1)
        with np.errstate(divide="ignore"):
            return np.log(self.weights) + scales - self.manifold.dim / 2 * np.log(2 * np.pi)

    def _product(self, factors: Sequence[int]) -> Product:
        if not isinstance(self.manifold, Product):
            raise ValueError(f"{self.manifold} has no factors; fit on a Product of its parts")
        count = len(self.manifold.factors)
        if not 0 < len(factors) == len(set(factors) & set(range(count))):
            raise ValueError(f"factors must be distinct numbers from 0 to {count - 1}: {factors}")
        return self.manifold


def normalised(log_values: Array) -> tuple[Array, Array]:
    """Each value's share of the last axis, and the log of the total."""
    peak = log_values.max(axis=-1, keepdims=True)
    values = np.exp(log_values - peak)
    total = values.sum(axis=-1, keepdims=True)
    return values / total, (peak + np.log(total))[..., 0]


def regression(covariances: Array, given: Array, wanted: Array) -> tuple[Array, Array]:
    """Gains from `given` coordinates to `wanted` ones, and the covariance that remains."""
    cross = covariances[:, given[:, None], wanted]
    gains = np.linalg.solve(covariances[:, given[:, None], given], cross).swapaxes(1, 2)
    return gains, covariances[:, wanted[:, None], wanted] - gains @ cross


def _moves_between_tangent_spaces(
    manifold: Manifold, old: Array, steps: Array, new: Array
) -> Array:
    """Jacobians of Log_new(Exp_old(u)) at u = `steps`, by central differences."""
    nudges = 1e-5 * np.eye(manifold.dim)
    ahead, behind = (
        manifold.log(new[:, None], manifold.exp(old[:, None], steps[:, None] + nudge))
        for nudge in (nudges, -nudges)
    )
    return (ahead - behind).swapaxes(1, 2) / 2e-5
