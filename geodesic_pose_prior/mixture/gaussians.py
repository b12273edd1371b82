"""The M-step for Gaussian components: Frechet means, and covariances with shrinkage."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..common.arrays import Array
from ..geometry import Manifold
from .components import Components
from .distribution import batches
from .moments import Members, Moments

# From a component's covariance, the mean fourth power of its tangents' lengths, and its effective
# size, how far to shrink it. The units give each group of like coordinates a mean variance of one.
Rule = Callable[[Array, Array, Array], Array]

_SHARES_OF_ORACLE = 3.0 ** -np.arange(14)

_MAX_MEAN_STEPS = 8
_SMALL_STEP = 0.1  # The next would be smaller by an order or two, and the next sweep takes it.


def oracle(covariances: Array, fourths: Array, sizes: Array) -> Array:
    """Chen, Wiesel, Eldar and Hero (2010), without the terms in 2 / dim."""
    squares, dim = np.einsum("kij,kij->k", covariances, covariances), covariances.shape[1]
    return _ratio(squares + dim**2, (sizes + 1) * (squares - dim))


def ledoit_wolf(covariances: Array, fourths: Array, sizes: Array) -> Array:
    """Ledoit and Wolf (2004). It makes no assumption that the points are Gaussian."""
    squares, dim = np.einsum("kij,kij->k", covariances, covariances), covariances.shape[1]
    return _ratio(fourths - squares, sizes * (squares - dim))


def validated(covariances: Array, fourths: Array, sizes: Array) -> Array:
    """The oracle's ratio, or less where that would predict a left-out point better.

    The oracle minds the large variances, and blurs a tight constraint that many points agree on.
    """
    ratios = oracle(covariances, fourths, sizes)[:, None] * _SHARES_OF_ORACLE
    variances = np.maximum(np.linalg.eigvalsh(covariances), 1e-12)[:, None]
    trials = (1 - ratios[..., None]) * variances + ratios[..., None]
    distances = (variances / trials).sum(axis=2)
    # A typical point's distance grows by this factor when it is left out of the covariance.
    growths = 1 / np.maximum(1 - (1 - ratios) * (distances + 1) / sizes[:, None], 1e-9)
    losses = np.log(trials).sum(axis=2) + distances * growths
    return ratios[np.arange(len(ratios)), losses.argmin(axis=1)]


SHRINKAGE_RULES: dict[str | None, Rule | None] = {
    "auto": validated,
    "oas": oracle,
    "ledoit_wolf": ledoit_wolf,
    None: None,
}


def shrunk(moments: Moments, rule: Rule, groups: Array, units: Array) -> Array:
    """`groups` (G, dim) is one where a coordinate is in a group. `units` are `units_of`."""
    scatters = moments.spreads / np.outer(units, units)
    variances = np.diagonal(scatters, axis1=1, axis2=2) @ groups.T / groups.sum(axis=1)
    precisions = 1 / np.maximum(variances, 1e-100)
    scales = np.sqrt(precisions) @ groups
    ratios = rule(
        scatters * scales[:, None] * scales[:, :, None],
        np.einsum("kg,kgh,kh->k", precisions, moments.tails, precisions),
        moments.masses**2 / moments.squares,
    )[:, None, None]
    targets = (variances @ groups)[:, None] * np.eye(scales.shape[1])
    return ((1 - ratios) * scatters + ratios * targets) * np.outer(units, units)


def _ratio(noise: Array, excess: Array) -> Array:
    return np.clip(noise / np.maximum(excess, 1e-100), 0, 1)


@dataclass(frozen=True, eq=False)
class Gaussians:
    """`mask` says which covariances may be non-zero; `floor` is added to the variances."""

    manifold: Manifold
    mask: Array
    floor: Array
    shrinkage: Rule | None
    units: Array

    @property
    def n_parameters(self) -> int:
        return self.manifold.dim + int(np.count_nonzero(np.triu(self.mask)))

    def moments(
        self, points: Array, members: Members, starts: Array, earlier: Moments | None
    ) -> Moments:
        means = self._frechet_means(points, members, starts, earlier)
        scatters = np.zeros((len(means), *self.mask.shape))
        tails = np.zeros((len(means), len(self._groups), len(self._groups)))
        if self.mask.any():
            for index, tangents, weights in self._tangents(points, members.groups, means):
                if self.shrinkage is ledoit_wolf:
                    squares = (self._groups / self.units**2) @ (tangents * tangents)
                    tails[index] += (squares * weights) @ squares.T
                tangents *= np.sqrt(weights)
                scatters[index] += tangents @ tangents.T
        if earlier is not None:
            scatters += earlier.masses[:, None, None] * self._scatters_about(means, earlier)
            tails += earlier.masses[:, None, None] * earlier.tails
        masses = members.masses[:, None, None]
        return Moments(members.masses, members.squares, means, scatters / masses, tails / masses)

    def components(self, moments: Moments, weights: Array) -> Components:
        covariances = moments.spreads
        if self.shrinkage is not None and self.mask.any():
            covariances = shrunk(moments, self.shrinkage, self._groups, self.units)
        covariances = covariances * self.mask + self._floors
        return Components(self.manifold, weights, moments.means, covariances)

    def _frechet_means(
        self, points: Array, members: Members, starts: Array, earlier: Moments | None
    ) -> Array:
        """m <- Exp_m(the weighted mean of Log_m(x)), until the steps are small."""
        means, moving = starts.copy(), np.arange(len(starts))
        for _ in range(_MAX_MEAN_STEPS):
            sums = np.zeros((len(moving), self.manifold.dim))
            own = [members.groups[index] for index in moving.tolist()]
            for index, tangents, weights in self._tangents(points, own, means[moving]):
                sums[index] += tangents @ weights
            if earlier is not None:
                offsets = self.manifold.log(means[moving], earlier.means[moving])
                sums += earlier.masses[moving, None] * offsets
            steps = sums / members.masses[moving, None]
            means[moving] = self.manifold.exp(means[moving], steps)
            moving = moving[np.abs(steps).max(axis=1) > _SMALL_STEP]
            if not len(moving):
                break
        return means

    def _tangents(
        self, points: Array, groups: Sequence[tuple[Array, Array]], means: Array
    ) -> Iterator[tuple[int, Array, Array]]:
        """Batches of a component's index, its members' tangents (dim, n) and their weights."""
        for index, (rows, weights) in enumerate(groups):
            for part, columns in batches(points, rows, 2 * points.shape[1]):
                [tangents] = self.manifold.log_columns(means[index, None], columns)
                yield index, tangents, weights[part]

    def _scatters_about(self, means: Array, earlier: Moments) -> Array:
        carriers = self.manifold.carriers(earlier.means, self.manifold.log(earlier.means, means))
        offsets = self.manifold.log(means, earlier.means)[:, :, None]
        carried = carriers @ earlier.spreads @ carriers.swapaxes(1, 2)
        return carried + offsets * offsets.swapaxes(1, 2)

    @cached_property
    def _groups(self) -> Array:
        groups = self.manifold.unit_groups()
        return np.eye(groups.max() + 1)[:, groups]

    @cached_property
    def _floors(self) -> Array:
        return self.floor * np.eye(self.manifold.dim)
