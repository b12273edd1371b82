"""What the three estimators share: scikit-learn's interface, around one EM loop."""

import copy
import json
import warnings
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import chain
from typing import ClassVar, TypeVar

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, DensityMixin
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from tqdm import tqdm

from ..common.arrays import Array, Seed
from ..common.storage import Format, PathLike, checked, nested, part
from ..geometry import Euclidean, Manifold, description_of, manifold_from
from ..geometry.product import as_product
from .distribution import Distribution
from .em import EM, Fit
from .moments import Family, Moments
from .seeding import Seeding
from .validation import as_rows, checked_points, checked_weights, shaped_rows

Self = TypeVar("Self", bound="Mixture")

_FORMAT = Format("mixture", version=1)
_QUIET_S = 2.0  # Before progress shows.


class Mixture(DensityMixin, BaseEstimator, ABC):
    """Rows of `X` are points in ambient coordinates. `GeodesicMixture` explains the arguments."""

    _distribution: ClassVar[type[Distribution]]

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
        progress: str | None = "Fitting",
    ) -> None:
        self.manifold = manifold
        self.n_components = n_components
        self.max_components = max_components
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state
        self.n_init = n_init
        self.progress = progress

    @property
    def weights_(self) -> Array:
        return self._fitted().weights

    @property
    def means_(self) -> Array:
        return self._fitted().means

    def fit(
        self: Self, X: ArrayLike, y: None = None, sample_weight: ArrayLike | None = None
    ) -> Self:
        """A weight of 3 counts as three copies of its row."""
        if not isinstance(self.manifold, Manifold | None):
            raise ValueError(
                f"the first argument is a manifold, such as Sphere(2): {self.manifold}"
            )
        if not isinstance(self.n_init, int | np.integer) or self.n_init < 1:
            raise ValueError(f"n_init must be a whole number, at least 1, not {self.n_init}")
        X, rng = as_rows(X), np.random.default_rng(self.random_state)
        self.n_features_in_ = (self.manifold or Euclidean(X.shape[1])).ambient_dim
        points, weights = self._weighted_points(X, sample_weight)
        count, space = self._starting_size(len(points)), self._space(points, weights)
        family = self._family(space, points)
        first = Seeding(family, points, weights, count, rng)
        # A stray cannot pay for a component, and would wreck each in turn that took it in.
        if not self.n_components and (strays := first.strays()).any():
            points, weights = points[~strays], weights[~strays]
            first = Seeding(family, points, weights, count := self._starting_size(len(points)), rng)
        others = (Seeding(family, points, weights, count, rng) for _ in range(1, self.n_init))
        with self._em(space, points, weights) as em:
            run = em.fit_fixed_size if self.n_components else em.fit_by_message_length
            fits = (run(em.initialise(own.centres, own.nearest)) for own in chain([first], others))
            return self._keep(min(fits, key=lambda fit: fit.loss))

    def partial_fit(
        self: Self,
        X: ArrayLike,
        y: None = None,
        sample_weight: ArrayLike | None = None,
        decay: float = 1.0,
    ) -> Self:
        """Add a batch to what was fitted before, whose weight is first multiplied by `decay`.

        The first batch is an ordinary `fit`, so it settles the number of components.
        """
        if not 0 < decay <= 1:
            raise ValueError(f"decay must be above 0 and at most 1, not {decay}")
        if not hasattr(self, "components_"):
            return self.fit(X, sample_weight=sample_weight)
        if (moments := self.moments_) is None:
            raise ValueError("a marginal or conditional cannot learn; fit the whole mixture")
        earlier = moments._replace(
            masses=decay * moments.masses, squares=decay**2 * moments.squares
        )
        with self._em(self.components_.manifold, *self._weighted_points(X, sample_weight)) as em:
            return self._keep(em.fit_fixed_size(moments, earlier))

    def predict(self, X: ArrayLike) -> Array:
        """The likeliest component of each point."""
        return self._fitted().likeliest(self._checked(X))

    def fit_predict(self, X: ArrayLike, y: None = None) -> Array:
        return self.fit(X).predict(X)

    def predict_proba(self, X: ArrayLike) -> Array:
        return self._fitted().responsibilities(self._checked(X))

    def score_samples(self, X: ArrayLike) -> Array:
        """Log densities, with respect to the manifold's own volume."""
        return self._fitted().score(self._checked(X))

    def score(self, X: ArrayLike, y: None = None, sample_weight: ArrayLike | None = None) -> float:
        scores = self.score_samples(X)
        return float(np.average(scores, weights=checked_weights(sample_weight, len(scores))))

    def sample(self, n_samples: int = 1) -> tuple[Array, Array]:
        """Random points, and the component of each."""
        return self._fitted().sample(n_samples, np.random.default_rng(self.random_state))

    def marginal(self: Self, factors: Sequence[int]) -> Self:
        """The mixture over some factors of a product, in the order given."""
        return self._derived(factors, self._fitted().marginal(factors))

    def condition(self: Self, factors: Sequence[int], values: ArrayLike) -> Self:
        """The mixture over a product's other factors, given one row of `values` for `factors`."""
        product = as_product(self._manifold)
        row = self._checked(np.reshape(values, (1, -1)), product.select(factors)[0])[0]
        return self._derived(product.others(factors), self._fitted().conditional(factors, row))

    def regress(self, factors: Sequence[int], values: ArrayLike) -> Array:
        """The mean of a product's other factors, for each row of `values` for `factors`."""
        given = as_product(self._manifold).select(factors)[0]
        return self._fitted().regress(factors, self._checked(values, given))

    def impute(self, X: ArrayLike) -> Array:
        """A copy of the points, in which each factor that has a NaN is regressed on the rest."""
        product, components = as_product(self._manifold), self._fitted()
        points = shaped_rows(X, product, type(self).__name__).copy()
        columns = [product.select([index])[1] for index in range(len(product.factors))]
        missing = np.column_stack([np.isnan(points[:, own]).any(axis=1) for own in columns])
        for pattern in np.unique(missing[missing.any(axis=1)], axis=0):
            rows = np.flatnonzero((missing == pattern).all(axis=1))[:, None]
            if not (known := np.flatnonzero(~pattern).tolist()):
                points[rows] = product.mean(components.means, components.weights)
                continue
            given, wanted = product.select(known)[1], product.select(product.others(known))[1]
            points[rows, wanted] = self.regress(known, points[rows, given])
        return points

    def save(self, path: PathLike) -> None:
        """Write an `.npz` file. A `random_state` that is not a number is left out."""
        arguments = self.get_params(deep=False) | {"manifold": description_of(self._manifold)}
        if not isinstance(self.random_state, int | np.integer):
            arguments["random_state"] = None
        components, moments = self._arrays(), self.moments_._asdict() if self.moments_ else {}
        text = json.dumps(arguments, default=lambda array: array.tolist())
        about = {"estimator": type(self).__name__, "arguments": text}
        fit = {"n_iter": self.n_iter_, "converged": self.converged_}
        _FORMAT.write(path, {**about, **fit, **components, **nested("moments", moments)})

    @classmethod
    def load(cls: type[Self], path: PathLike, manifold: Manifold | None = None) -> Self:
        """A manifold of your own, or an implicit surface, is code, and must be passed again."""
        with _FORMAT.reading(path) as arrays:
            if (kind := str(arrays["estimator"])) != cls.__name__:
                raise ValueError(f"it is a {kind}; load it with that class")
            arguments = json.loads(str(arrays["arguments"]))
            described = arguments.pop("manifold")
            manifold = manifold or manifold_from(described)
            if description_of(manifold) != described:
                raise ValueError(f"it was not fitted on {manifold}")
            mixture = cls(manifold, **arguments)
            components = cls._distribution.from_arrays(mixture._stored_space(arrays), arrays)
            stored = part("moments", arrays)
            moments = {
                n: checked(stored, n, (len(components), *a.shape[1:])) for n, a in stored.items()
            }
            mixture.components_, mixture.n_features_in_ = components, manifold.ambient_dim
            mixture.moments_ = Moments(**moments) if moments else None
            mixture.n_iter_, mixture.converged_ = int(arrays["n_iter"]), bool(arrays["converged"])
            return mixture

    @property
    def _manifold(self) -> Manifold:
        return self.manifold or Euclidean(self.n_features_in_)

    def _checked(self, X: ArrayLike, manifold: Manifold | None = None) -> Array:
        return checked_points(X, manifold or self._manifold, type(self).__name__)

    @abstractmethod
    def _family(self, space: Manifold, points: Array) -> Family: ...

    def _space(self, points: Array, weights: Array) -> Manifold:
        """Where the components live."""
        return self._manifold

    def _stored_space(self, arrays: Mapping[str, Array]) -> Manifold:
        return self._manifold

    def _arrays(self) -> dict[str, Array]:
        return self._fitted().to_arrays()

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "components_")

    def _fitted(self) -> Distribution:
        if not self.__sklearn_is_fitted__():
            raise NotFittedError(f"this {type(self).__name__} is not fitted yet; call fit first")
        return self.components_

    def _derived(self: Self, factors: Sequence[int], components: Distribution) -> Self:
        derived = copy.copy(self)
        derived.manifold = as_product(self._manifold).select(factors)[0]
        derived.n_features_in_ = derived.manifold.ambient_dim
        derived.components_, derived.moments_ = components, None
        return derived

    def _weighted_points(self, X: ArrayLike, weights: ArrayLike | None) -> tuple[Array, Array]:
        points = self._checked(X)
        weights = checked_weights(weights, len(points))
        counted = weights > 1e-30 * weights.max()
        return (points, weights) if counted.all() else (points[counted], weights[counted])

    def _starting_size(self, n_points: int) -> int:
        count = self.max_components if self.n_components is None else self.n_components
        if not isinstance(count, int | np.integer) or count < 1:
            raise ValueError("n_components and max_components must be whole numbers, at least 1")
        if self.n_components is not None and n_points < count:
            raise ValueError(f"{n_points} points cannot fit {count} components; ask for fewer")
        return min(count, n_points)

    @contextmanager
    def _em(self, space: Manifold, points: Array, weights: Array) -> Iterator[EM]:
        if self.max_iter < 1 or not self.tol >= 0:
            raise ValueError("max_iter must be at least 1, and tol at least 0")
        title, total = self.progress, self.n_components and self.n_init * self.max_iter
        with tqdm(None, title, total, unit=" sweeps", disable=not title, delay=_QUIET_S) as bar:
            yield EM(
                self._family(space, points), points, weights, self.max_iter, self.tol, bar.update
            )
            bar.total = bar.n

    def _keep(self: Self, fit: Fit) -> Self:
        self.components_: Distribution = fit.components
        self.moments_: Moments | None = fit.moments
        self.n_iter_, self.converged_ = fit.sweeps, fit.converged
        if self.tol and not fit.converged:
            remedy = "raise max_iter or tol, or look for duplicate points"
            message = f"the fit did not converge in {self.max_iter} sweeps; {remedy}"
            warnings.warn(message, ConvergenceWarning, stacklevel=3)
        return self
