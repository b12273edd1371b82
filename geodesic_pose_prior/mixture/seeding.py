"""Where EM starts: greedy k-means++ along the manifold, and the points that are mere strays."""

import numpy as np

from ..common.arrays import Array
from ..geometry import Manifold
from .distribution import batches
from .moments import Family

_SAMPLE_POINTS, _TRIALS = 3000, 4
_UNIT_SAMPLE_POINTS, _OTHER_UNIT = 200, 0.002
_STRAY_RADII = 6.0  # In the radius around the centres that holds nine points in ten.


class Seeding:
    """`centres` are some of the points, and `nearest` is each point's."""

    def __init__(
        self, family: Family, points: Array, weights: Array, count: int, rng: np.random.Generator
    ) -> None:
        manifold, units, self._n_parameters = family.manifold, family.units, family.n_parameters
        self._manifold, self._points, self._weights = manifold, points, weights
        sample = rng.permutation(len(points))[: max(_SAMPLE_POINTS, count)]
        shares, groups = weights[sample] / weights[sample].sum(), manifold.unit_groups()
        variances = (manifold.log(points[sample[0]], points[sample]) / units).var(axis=0)
        self._metric = 1 / np.maximum(np.bincount(groups, variances)[groups], 1e-100) / units**2

        chosen = [rng.choice(sample, p=shares)]
        gaps = self._squared_distances(np.array(chosen), sample)[0]
        while len(chosen) < count:
            # The best of a few draws, since a single draw often lands on an outlier.
            odds = shares * (gaps + 1e-12 * (gaps.max() == 0))
            draws = rng.choice(sample, size=_TRIALS, p=odds / odds.sum())
            trials = np.minimum(gaps, self._squared_distances(draws, sample))
            best = (trials @ shares).argmin()
            chosen.append(draws[best])
            gaps = trials[best]
        self._gaps = self._squared_distances(np.array(chosen), np.arange(len(points)))
        self.centres, self.nearest = points[chosen], self._gaps.argmin(axis=0)

    def strays(self) -> Array:
        """A mask of the points that are far from all else, if they are too few to be modelled."""
        copies = np.maximum(self._weights, 1)
        is_supported = np.bincount(self.nearest, copies, len(self.centres)) > self._n_parameters / 2
        gaps = self._gaps[is_supported].min(axis=0, initial=np.inf)
        radius = np.partition(gaps, rank := 9 * len(gaps) // 10)[rank]
        is_far = gaps > _STRAY_RADII**2 * radius
        return is_far & (radius > 0 and copies[is_far].sum() <= self._n_parameters)

    def _squared_distances(self, centres: Array, rows: Array) -> Array:
        result = np.empty((len(centres), len(rows)))
        for part, columns in batches(self._points, rows, len(centres) * self._manifold.dim):
            tangents = self._manifold.log_columns(self._points[centres], columns)
            result[:, part] = self._metric @ np.square(tangents, out=tangents)
        return result


def units_of(manifold: Manifold, points: Array) -> Array:
    """One for each tangent coordinate, unless it spreads so much less than its group's widest
    that it must be in another unit. Then it is the ratio.
    """
    some, groups = points[:: len(points) // _UNIT_SAMPLE_POINTS + 1], manifold.unit_groups()
    tangents = np.sort(manifold.log(some[0], some), axis=0)
    spreads = tangents[-1 - len(some) // 10] - tangents[len(some) // 10]
    widest = (spreads * (groups[:, None] == groups)).max(axis=1)
    ratios = spreads / np.maximum(widest, 1e-100)
    return np.where((ratios > 1e-30) & (ratios < _OTHER_UNIT), ratios, 1)
