"""Where EM starts: greedy k-means++, with distances along the manifold."""

import numpy as np

from ..arrays import Array
from ..geometry import Manifold
from .batches import batches

_SAMPLE, _TRIALS = 3000, 4


def seeds(
    manifold: Manifold, points: Array, weights: Array, count: int, rng: np.random.Generator
) -> tuple[Array, Array]:
    """Spread-out points to be the centres, and each point's nearest centre."""
    sample = rng.permutation(len(points))[: max(_SAMPLE, count)]
    shares, groups = weights[sample] / weights[sample].sum(), manifold.unit_groups()
    variances = np.bincount(groups, manifold.log(points[sample[0]], points[sample]).var(axis=0))
    metric = 1 / np.maximum(variances[groups], 1e-100)

    def squared_distances(centres: Array, rows: Array) -> Array:
        result = np.empty((len(centres), len(rows)))
        for part, columns in batches(points, rows, len(centres) * manifold.dim):
            tangents = manifold.log_columns(points[centres], columns)
            result[:, part] = metric @ np.square(tangents, out=tangents)
        return result

    centres = [rng.choice(sample, p=shares)]
    gaps = squared_distances(np.array(centres), sample)[0]
    while len(centres) < count:
        # The best of a few draws, since a single draw often lands on an outlier.
        odds = shares * (gaps + 1e-12)
        draws = rng.choice(sample, size=_TRIALS, p=odds / odds.sum())
        trials = np.minimum(gaps, squared_distances(draws, sample))
        best = (trials @ shares).argmin()
        centres.append(draws[best])
        gaps = trials[best]
    nearest = squared_distances(np.array(centres), np.arange(len(points))).argmin(axis=0)
    return points[centres], nearest
