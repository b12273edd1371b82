"""The second level: a mixture over codes, whose components share one round covariance.

Covariances of their own would learn the training subjects rather than their poses.
"""

import numpy as np

from ..arrays import Array
from ..compiled import kernel
from ..geometry import Euclidean

MAX_CLUSTERS = 64
_INDEPENDENT_POSES = 2000  # Message length assumes independent points, which frames are not.


def fit_prototypes(
    codes: Array, size: int | None, variance: float, rng: np.random.Generator,
    sweeps: int = 30, progress: str | None = None,
) -> Array:  # fmt: skip
    """The means, for shuffled `codes` (T, D). With no `size`, message length chooses."""
    from ..mixture.estimators import GeodesicMixture

    dim = codes.shape[1]
    mixture = GeodesicMixture(
        Euclidean(dim), size, MAX_CLUSTERS, sweeps, tol=0.005 if size else 0.1, random_state=rng,
        covariance_mask=np.zeros((dim, dim)), reg_covar=variance, progress=progress,
    )  # fmt: skip
    if size is None:
        size = len(mixture.fit(codes[:_INDEPENDENT_POSES]).weights_)
        return fit_prototypes(codes, size, variance, rng, sweeps, progress)
    return mixture.fit(codes).means_


class Closeness:
    """Scores codes (T, D) by half their squared distance from each prototype, negated.

    A constant for each code is left out. Single precision halves the time.
    """

    def __init__(self, prototypes: Array) -> None:
        self._slopes = np.ascontiguousarray(prototypes.T, np.float32)
        self._offsets = (prototypes**2).sum(axis=1).astype(np.float32) / 2

    def __call__(self, codes: Array) -> Array:
        return _scores(codes, self._slopes, self._offsets)


@kernel
def _scores(codes: Array, slopes: Array, offsets: Array) -> Array:
    """Code by code, since a frame has only one or two, and a matrix product repacks `slopes`."""
    scores = np.empty((len(codes), len(offsets)), np.float32)
    for row in range(len(codes)):
        for prototype in range(len(offsets)):
            scores[row, prototype] = -offsets[prototype]
        for axis in range(len(slopes)):
            code = np.float32(codes[row, axis])
            for prototype in range(len(offsets)):
                scores[row, prototype] += code * slopes[axis, prototype]
    return scores
