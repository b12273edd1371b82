"""The estimator that users fit."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Array, Seed
from ..geometry import Manifold
from .components import Components, normalised
from .covariance import CovarianceModel
from .em import EM


class GeodesicMixture:
    """A Gaussian mixture on a manifold, with a tangent space for each component.

    Args:
        manifold: Where the points lie. Rows are points in ambient coordinates.
        n_components: Kept if given. None chooses it by minimum message length.
        max_components: Where that choice starts.
        max_iter: Sweeps at most, for each size tried.
        tol: Stop when a sweep changes the mean log-likelihood by less. 0 runs `max_iter` sweeps.
        random_state: Fixes the fit and the samples.
        shrinkage: Whether to shrink covariances, by oracle approximation.
        covariance_mask: (dim, dim), true for the entries to learn. Fewer afford more components.
        reg_covar: Added to each variance: one number, or one for each tangent coordinate.
        progress: A title for a progress bar, or None for no bar.
    """

    def __init__(
        self,
        manifold: Manifold,
        n_components: int | None = None,
        max_components: int = 16,
        max_iter: int = 100,
        tol: float = 1e-4,
        random_state: Seed = None,
        *,
        shrinkage: bool = True,
        covariance_mask: Array | None = None,
        reg_covar: float | Array = 1e-6,
        progress: str | None = None,
    ) -> None:
        self.manifold = manifold
        self.n_components = n_components
        self.max_components = max_components
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state
        self.shrinkage = shrinkage
        self.covariance_mask = covariance_mask
        self.reg_covar = reg_covar
        self.progress = progress

    @classmethod
    def from_components(
        cls, components: Components, random_state: Seed = None
    ) -> "GeodesicMixture":
        mixture = cls(components.manifold, len(components), random_state=random_state)
        mixture.components_ = components
        return mixture

    @property
    def weights_(self) -> Array:
        return self._fitted().weights

    @property
    def means_(self) -> Array:
        return self._fitted().means

    @property
    def covariances_(self) -> Array:
        """(K, dim, dim), each in the tangent space at its own mean."""
        return self._fitted().covariances

    def fit(self, points: ArrayLike, y: None = None) -> "GeodesicMixture":
        from tqdm import tqdm

        points = _checked(points, self.manifold)
        count = self._starting_size(len(points))
        dim, automatic = self.manifold.dim, self.n_components is None
        mask = np.ones((dim, dim)) if self.covariance_mask is None else self.covariance_mask
        model = CovarianceModel(self.manifold.unit_groups(), mask, self.reg_covar, self.shrinkage)
        total = None if automatic else self.max_iter
        with tqdm(
            desc=self.progress, total=total, unit=" sweeps", disable=not self.progress
        ) as bar:
            em = EM(self.manifold, points, model, self.max_iter, self.tol, bar.update)
            start = em.seeded(count, np.random.default_rng(self.random_state))
            fit = em.choosing_size(start) if automatic else em.keeping_size(start)
            bar.total = bar.n
        self.components_, self.n_iter_, self.converged_ = fit.components, fit.sweeps, fit.converged
        return self

    def predict(self, points: ArrayLike) -> Array:
        """The likeliest component of each point."""
        return self._weighted_log_densities(points).argmax(axis=1)

    def predict_proba(self, points: ArrayLike) -> Array:
        return normalised(self._weighted_log_densities(points))[0]

    def score_samples(self, points: ArrayLike) -> Array:
        """Log densities, with respect to the manifold's own volume."""
        return normalised(self._weighted_log_densities(points))[1]

    def score(self, points: ArrayLike, y: None = None) -> float:
        return float(self.score_samples(points).mean())

    def sample(self, n_samples: int = 1) -> tuple[Array, Array]:
        """Random points, and the component of each."""
        return self._fitted().sample(n_samples, np.random.default_rng(self.random_state))

    def condition(self, factors: Sequence[int], values: ArrayLike) -> "GeodesicMixture":
        """The mixture over a product's other factors, given one row of `values` for `factors`."""
        components = self._fitted()
        row = _checked(np.reshape(values, (1, -1)), components.marginal(factors).manifold)[0]
        return self.from_components(components.conditional(factors, row), self.random_state)

    def _weighted_log_densities(self, points: ArrayLike) -> Array:
        return self._fitted().weighted_log_densities(_checked(points, self.manifold))

    def _fitted(self) -> Components:
        if not hasattr(self, "components_"):
            raise AttributeError("this GeodesicMixture is not fitted yet; call fit first")
        return self.components_

    def _starting_size(self, n_points: int) -> int:
        count = self.max_components if self.n_components is None else self.n_components
        if count < 1 or self.max_iter < 1:
            raise ValueError("n_components, max_components and max_iter must be at least 1")
        if self.n_components is not None and n_points < count:
            raise ValueError(f"{n_points} points cannot fit {count} components; ask for fewer")
        return min(count, n_points)


def _checked(points: ArrayLike, manifold: Manifold) -> Array:
    rows = np.asarray(points, dtype=float)
    if rows.ndim != 2 or rows.shape[1] != manifold.ambient_dim or not len(rows):
        raise ValueError(
            f"{manifold} takes one or more rows of {manifold.ambient_dim} numbers, "
            f"not shape {rows.shape}; reshape the points"
        )
    if not (finite := np.isfinite(rows).all(axis=1)).all():
        raise ValueError(f"row {finite.argmin()} has NaN or infinity; drop such rows")
    if not (inside := manifold.contains(rows)).all():
        raise ValueError(
            f"row {inside.argmin()} is not on {manifold}; scale each direction to unit length"
        )
    return rows
