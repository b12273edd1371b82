"""The two levels of a mixture over poses: a codebook on each bone, and prototypes of the codes."""

import math
import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..common.arrays import Array, unit
from ..common.jit import kernel
from ..common.linalg import exp_series, polynomial
from ..common.storage import checked
from ..geometry import Euclidean, Manifold, Sphere

_PATCH_RAD, _POINTS_PER_PATCH = 0.12, 3
_STRAY_POINTS = 200
_MAX_CELLS, _CELL_FIT_RAD = 24, 0.25
_BLOCK, _FEW_CODES = 128, 16
_EXP_SERIES = exp_series(6, np.float32)  # Exact enough for |x| <= 1/2.

MAX_CLUSTERS = 64
_INDEPENDENT_POSES = 2000  # Message length assumes independent points, which frames are not.


@dataclass(frozen=True, eq=False)
class Codebook:
    """`centres` is (bones, cells, 3), with zeros where a bone has fewer cells than the others.

    A mixture's own posteriors are nearly one-hot, which loses how near two poses are. So all
    cells get one weight and one wide deviation, `width`, in radians.
    """

    centres: Array
    width: float

    @classmethod
    def fit(
        cls, poses: Array, size: int | None, width: float, rng: np.random.Generator
    ) -> "Codebook":
        """With no `size`, message length chooses one for each bone of `poses` (T, bones, 3)."""
        mixture = _isotropic(Sphere(2), size, _CELL_FIT_RAD**2, rng)
        mixture.set_params(max_components=_MAX_CELLS, max_iter=3 if size else 12, tol=5e-3)
        means = [roughly_fitted(mixture, _evened(bone, rng)).means for bone in poses.swapaxes(0, 1)]
        centres = np.zeros((len(means), max(map(len, means)), 3))
        for bone, own in enumerate(means):
            centres[bone, : len(own)] = own
        return cls(centres, width)

    def encode(self, poses: Array) -> Array:
        """(T, bones, 3) to (T, bones, cells): roots of posteriors, for Hellinger distances."""
        return _encode(np.ascontiguousarray(poses), self.centres, self.width)

    def project(self, poses: Array, metric: Array, points: Array) -> None:
        """Set the first columns of `points` to each bone's code times its `metric` (cells, 3).

        That is ten times as quick as making the codes first. It needs a width of 1 or more.
        """
        _project(poses, self.centres / (2 * self.width**2), metric, points)

    def to_arrays(self) -> dict[str, Array]:
        return {"centres": self.centres, "width": np.array(self.width)}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array], n_bones: int) -> "Codebook":
        centres, width = checked(arrays, "centres", (n_bones, -1, 3)), float(arrays["width"])
        if not (
            0.1 < width < 10 and 0.99 < np.linalg.norm(centres, axis=2).max(axis=1).min() < 1.01
        ):
            raise ValueError("its first level is impossible")
        return cls(centres, width)


@kernel
def _encode(poses: Array, centres: Array, width: float) -> Array:
    """sqrt p(c | d), with p(c | d) ~ exp(m_c . d / width^2) for each bone's cells c."""
    codes = np.zeros((len(poses), *centres.shape[:2]))
    for frame, bone in np.ndindex(poses.shape[:2]):
        x, y, z = poses[frame, bone, 0], poses[frame, bone, 1], poses[frame, bone, 2]
        total = 0.0
        for cell in range(centres.shape[1]):
            a, b, c = centres[bone, cell, 0], centres[bone, cell, 1], centres[bone, cell, 2]
            if a * a + b * b + c * c > 0:
                codes[frame, bone, cell] = math.exp((a * x + b * y + c * z) / (2 * width**2))
                total += codes[frame, bone, cell] ** 2
        for cell in range(centres.shape[1]):
            codes[frame, bone, cell] /= math.sqrt(total)
    return codes


@kernel
def _project(poses: Array, slopes: Array, metric: Array, points: Array) -> None:
    """sum_c e_c M_c / sqrt(sum_c e_c^2), with e_c = exp(s_c . d), on many poses at once."""
    f = np.float32
    d, sums = np.empty((3, _BLOCK), f), np.empty((4, _BLOCK), f)
    for start in range(0, len(poses), _BLOCK):
        count = min(_BLOCK, len(poses) - start)
        for bone in range(len(slopes)):
            for p in range(count):
                for axis in range(3):
                    d[axis, p] = poses[start + p, bone, axis]
                sums[0, p] = sums[1, p] = sums[2, p] = sums[3, p] = 0
            for cell in range(slopes.shape[1]):
                a, b, c = (
                    f(slopes[bone, cell, 0]),
                    f(slopes[bone, cell, 1]),
                    f(slopes[bone, cell, 2]),
                )
                u, v, w = (
                    f(metric[bone, cell, 0]),
                    f(metric[bone, cell, 1]),
                    f(metric[bone, cell, 2]),
                )
                if a == b == c == 0:
                    continue
                for p in range(count):
                    e = polynomial(_EXP_SERIES, a * d[0, p] + b * d[1, p] + c * d[2, p])
                    sums[0, p] += e * u
                    sums[1, p] += e * v
                    sums[2, p] += e * w
                    sums[3, p] += e * e
            for p in range(count):
                sums[3, p] = f(1) / np.sqrt(sums[3, p])
            for p in range(count):
                for axis in range(3):
                    points[start + p, 3 * bone + axis] = sums[axis, p] * sums[3, p]


def _evened(directions: Array, rng: np.random.Generator) -> Array:
    """A few points from each patch that was visited, and some from anywhere.

    Otherwise the cells crowd where people rest, and miss the brief poses that matter.
    """
    patches = np.rint(directions / _PATCH_RAD).astype(int) @ (1, 100, 10_000)
    _, patch, counts = np.unique(patches, return_inverse=True, return_counts=True)
    kept = directions[rng.random(len(directions)) * counts[patch] < _POINTS_PER_PATCH]
    return np.concatenate([kept, unit(rng.normal(size=(_STRAY_POINTS, 3)))])


def fit_prototypes(
    codes: Array, size: int | None, variance: float, rng: np.random.Generator, **options: Any
) -> Array:
    """The second level's means, for shuffled `codes` (T, D). `options` are the mixture's."""
    mixture = _isotropic(Euclidean(codes.shape[1]), size, variance, rng)
    mixture.set_params(**{"max_components": MAX_CLUSTERS, "max_iter": 30, **options})
    if size is None:
        size = len(roughly_fitted(mixture.set_params(tol=0.1), codes[:_INDEPENDENT_POSES]))
    return roughly_fitted(mixture.set_params(n_components=size, tol=0.005), codes).means


def roughly_fitted(mixture: Any, points: Array) -> Any:
    """The sweeps are few on purpose, since the means settle long before the likelihood does."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "the fit did not converge")
        return mixture.fit(points).components_


def _isotropic(space: Manifold, size: int | None, variance: float, rng: np.random.Generator) -> Any:
    """One round covariance for all: their own would learn the subjects rather than their poses."""
    from ..mixture.estimators import GeodesicMixture

    mixture, mask = GeodesicMixture(space, size, random_state=rng), np.zeros((space.dim,) * 2)
    return mixture.set_params(covariance_mask=mask, reg_covar=variance, progress=None)


class Closeness:
    """Scores codes (T, D) by half their squared distance from each prototype, negated.

    A constant for each code is left out. Single precision halves the time.
    """

    def __init__(self, prototypes: Array) -> None:
        self._means = np.ascontiguousarray(prototypes.T, np.float32)
        self._offsets = (prototypes**2).sum(axis=1).astype(np.float32) / 2

    def __call__(self, codes: Array) -> Array:
        if len(codes) > _FEW_CODES:
            scores = codes.astype(np.float32, copy=False) @ self._means
            scores -= self._offsets
            return scores
        return _closeness(codes, self._means, self._offsets)


@kernel
def _closeness(codes: Array, means: Array, offsets: Array) -> Array:
    """m . x - |m|^2 / 2, code by code: a frame has one or two, and BLAS would repack `means`."""
    scores = np.empty((len(codes), len(offsets)), np.float32)
    for row in range(len(codes)):
        for prototype in range(len(offsets)):
            scores[row, prototype] = -offsets[prototype]
        for axis in range(len(means)):
            code = np.float32(codes[row, axis])
            for prototype in range(len(offsets)):
                scores[row, prototype] += code * means[axis, prototype]
    return scores
