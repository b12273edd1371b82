"""The M-step for Gaussian components."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import Array
from ..geometry import Manifold
from .batches import batches
from .components import Components
from .moments import Members, Moments, Tally
from .shrinkage import Rule, ledoit_wolf, shrunk

_MAX_MEAN_STEPS = 8
_SMALL_STEP = 0.1  # The next would be smaller by an order or two, and the next sweep takes it.


@dataclass(frozen=True, eq=False)
class Gaussians:
    """`mask` says which covariances may be non-zero; `floor` is added to the variances."""

    manifold: Manifold
    mask: Array
    floor: Array
    shrinkage: Rule | None

    @property
    def n_parameters(self) -> int:
        return self.manifold.dim + int(np.count_nonzero(np.triu(self.mask)))

    def moments(
        self, points: Array, members: Sequence[Members], tally: Tally, starts: Array,
        earlier: Moments | None,
    ) -> Moments:  # fmt: skip
        means = self._frechet_means(points, members, tally.masses, starts, earlier)
        scatters = np.zeros((len(means), *self.mask.shape))
        tails = np.zeros((len(means), len(self._groups), len(self._groups)))
        if self.mask.any():
            for index, tangents, weights in self._tangents(points, members, means):
                if self.shrinkage is ledoit_wolf:
                    squares = self._groups @ (tangents * tangents)
                    tails[index] += (squares * weights) @ squares.T
                tangents *= np.sqrt(weights)
                scatters[index] += tangents @ tangents.T
        if earlier is not None:
            scatters += earlier.masses[:, None, None] * self._scatters_about(means, earlier)
            tails += earlier.masses[:, None, None] * earlier.tails
        masses = tally.masses[:, None, None]
        return Moments(*tally, means, scatters / masses, tails / masses)

    def components(self, moments: Moments, weights: Array) -> Components:
        covariances = moments.spreads
        if self.shrinkage is not None and self.mask.any():
            covariances = shrunk(moments, self.shrinkage, self._groups)
        covariances = covariances * self.mask + self._floors
        return Components(self.manifold, weights, moments.means, covariances)

    def _frechet_means(
        self, points: Array, members: Sequence[Members], masses: Array, starts: Array,
        earlier: Moments | None,
    ) -> Array:  # fmt: skip
        means, moving = starts.copy(), np.arange(len(starts))
        for _ in range(_MAX_MEAN_STEPS):
            sums = np.zeros((len(moving), self.manifold.dim))
            own = [members[index] for index in moving.tolist()]
            for index, tangents, weights in self._tangents(points, own, means[moving]):
                sums[index] += tangents @ weights
            if earlier is not None:
                offsets = self.manifold.log(means[moving], earlier.means[moving])
                sums += earlier.masses[moving, None] * offsets
            steps = sums / masses[moving, None]
            means[moving] = self.manifold.exp(means[moving], steps)
            moving = moving[np.abs(steps).max(axis=1) > _SMALL_STEP]
            if not len(moving):
                break
        return means

    def _tangents(
        self, points: Array, members: Sequence[Members], means: Array
    ) -> Iterator[tuple[int, Array, Array]]:
        """Batches of a component's index, its members' tangents (dim, n) and their weights."""
        for index, (rows, weights) in enumerate(members):
            for part, columns in batches(points, rows, 2 * points.shape[1]):
                yield (
                    index,
                    self.manifold.log_columns(means[index, None], columns)[0],
                    weights[part],
                )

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
