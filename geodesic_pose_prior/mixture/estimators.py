"""The geodesic mixture, and the two baselines that it is compared with."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from ..common.arrays import Array, Seed
from ..common.storage import checked
from ..geometry import Manifold
from ..geometry.flattened import flattened, origin_of
from .components import Components
from .estimator import Mixture
from .gaussians import SHRINKAGE_RULES, Gaussians
from .seeding import units_of
from .validation import checked_floor, checked_mask
from .von_mises import VonMisesComponents, VonMisesFishers

_ORIGIN_SAMPLE = 10_000


class GeodesicMixture(Mixture):
    """A Gaussian mixture on a manifold, with a tangent space for each component.

    Args:
        manifold: Where the points lie. Rows are points in ambient coordinates. None is flat.
        n_components: Kept if given. None chooses it by minimum message length.
        max_components: Where that choice starts.
        max_iter: Sweeps at most, for each size tried.
        tol: Stop when a sweep changes the mean log-likelihood by less. 0 runs `max_iter` sweeps.
        random_state: Fixes the fit and the samples.
        n_init: Fits from different starts, of which the best is kept.
        shrinkage: "oas", "ledoit_wolf" or None. "auto" is OAS, lessened where that fits better.
        covariance_mask: (dim, dim), true for the entries to learn. Fewer afford more components.
        reg_covar: Added to each variance: one number, or one for each tangent coordinate.
        progress: The title of a bar that appears when a fit is long, or None for no bar.
    """

    _distribution = Components
    components_: Components

    def __init__(
        self,
        manifold: Manifold | None = None,
        n_components: int | None = None,
        max_components: int = 16,
        max_iter: int = 100,
        tol: float = 5e-4,
        random_state: Seed = None,
        *,
        n_init: int = 1,
        shrinkage: str | None = "auto",
        covariance_mask: ArrayLike | None = None,
        reg_covar: ArrayLike = 1e-6,
        progress: str | None = "Fitting",
    ) -> None:
        arguments = manifold, n_components, max_components, max_iter, tol, random_state
        super().__init__(*arguments, n_init=n_init, progress=progress)
        self.shrinkage = shrinkage
        self.covariance_mask = covariance_mask
        self.reg_covar = reg_covar

    @property
    def covariances_(self) -> Array:
        """(K, dim, dim), each in the tangent space at its own mean."""
        return self._fitted().to_arrays()["covariances"]

    def _family(self, space: Manifold, points: Array) -> Gaussians:
        if self.shrinkage not in SHRINKAGE_RULES:
            raise ValueError(
                f"shrinkage must be one of {list(SHRINKAGE_RULES)}, not {self.shrinkage!r}"
            )
        mask = checked_mask(self.covariance_mask, space.dim)
        floor, rule = checked_floor(self.reg_covar, space.dim), SHRINKAGE_RULES[self.shrinkage]
        units = units_of(space, points) if mask.any() else np.ones(space.dim)
        return Gaussians(space, mask, floor, rule, units)


class TangentMixture(GeodesicMixture):
    """A Gaussian mixture whose covariances all lie in the tangent space at the points' mean."""

    def _space(self, points: Array, weights: Array) -> Manifold:
        some = np.random.default_rng(0).permutation(len(points))[:_ORIGIN_SAMPLE]
        origin = self._manifold.mean(points[some], weights[some] / weights[some].sum())
        return flattened(self._manifold, origin)

    def _stored_space(self, arrays: Mapping[str, Array]) -> Manifold:
        return flattened(self._manifold, checked(arrays, "origin", (self._manifold.ambient_dim,)))

    def _arrays(self) -> dict[str, Array]:
        return super()._arrays() | {"origin": origin_of(self.components_.manifold)}


class VonMisesFisherMixture(Mixture):
    """A mixture of round components, on a sphere or a product of spheres."""

    _distribution = VonMisesComponents

    @property
    def concentrations_(self) -> Array:
        """(K, spheres)."""
        return self._fitted().to_arrays()["concentrations"]

    def _family(self, space: Manifold, points: Array) -> VonMisesFishers:
        return VonMisesFishers(space)
