"""The unit sphere.

Each point has a local frame: axis 0 is the point itself, and the others are its tangent basis,
made by a Householder reflection. Stored covariances are in that basis, so it must never change.
"""

import math
from dataclasses import dataclass

import numpy as np

from ..arrays import Array
from ..compiled import kernel
from .manifold import Manifold

# t / sin t diverges at the antipode, where it would make the farthest point the likeliest.
_MAX_STRETCH_ANGLE = 3.0


@dataclass(frozen=True)
class Sphere(Manifold):
    """S^n: unit vectors of n + 1 numbers."""

    n: int = 2

    def __post_init__(self) -> None:
        if self.n < 1:
            raise ValueError(f"a sphere needs at least one dimension, not {self.n}")

    @property
    def dim(self) -> int:
        return self.n

    @property
    def ambient_dim(self) -> int:
        return self.n + 1

    def log(self, base: Array, points: Array) -> Array:
        return _paired(base, points, as_log=True)

    def exp(self, base: Array, tangents: Array) -> Array:
        angle = np.linalg.norm(tangents, axis=-1, keepdims=True)
        return np.cos(angle) * base + np.sinc(angle / np.pi) * self.vectors(base, tangents)

    def log_stretch(self, tangents: Array) -> Array:
        rows = np.ascontiguousarray(tangents, dtype=float).reshape(-1, self.n)
        return (self.n - 1) * _log_stretches(rows).reshape(tangents.shape[:-1])

    def contains(self, points: Array) -> Array:
        return np.abs(np.linalg.norm(points, axis=-1) - 1) < 1e-3

    def vectors(self, base: Array, tangents: Array) -> Array:
        """Tangent coordinates at `base` as vectors of the ambient space."""
        return (tangents[..., None, :] @ self.frame(base)[..., 1:, :])[..., 0, :]

    def frame(self, base: Array) -> Array:
        """The local frame's axes as rows: `base`, then its tangent basis."""
        basis = _paired(base[..., None, :], np.eye(self.ambient_dim), as_log=False)
        return np.concatenate([base[..., None, :], basis.swapaxes(-1, -2)], axis=-2)


@kernel
def angle_per_sine(cosine: float, sine: float) -> float:
    """t / sin t, which turns a point's sideways part into its Log. Exact at tiny angles."""
    return math.atan2(sine, cosine) / sine if sine > 1e-150 else 1.0


def _paired(bases: Array, vectors: Array, as_log: bool) -> Array:
    """Each vector's tangent coordinates at its base, or its Log. Leading axes broadcast."""
    shape = np.broadcast_shapes(bases.shape[:-1], vectors.shape[:-1])

    def with_three_batch_axes(array: Array) -> Array:
        if len(shape) > 3:
            array = np.broadcast_to(array, (*shape, array.shape[-1]))
            array = array.reshape(-1, *array.shape[-3:])
        return np.require(array, float, ("C", "W")).reshape((1,) * (4 - array.ndim) + array.shape)

    first, second = with_three_batch_axes(bases), with_three_batch_axes(vectors)
    result = np.empty((*np.broadcast_shapes(first.shape, second.shape)[:3], first.shape[3] - 1))
    _tangents(first, second, as_log, result)
    return result.reshape(*shape, result.shape[3])


@kernel
def _tangents(bases: Array, vectors: Array, as_log: bool, result: Array) -> None:
    for i, j, k in np.ndindex(result.shape[:3]):
        # An axis of length one is shared.
        base = bases[i * (len(bases) > 1), j * (bases.shape[1] > 1), k * (bases.shape[2] > 1)]
        vector = vectors[
            i * (len(vectors) > 1), j * (vectors.shape[1] > 1), k * (vectors.shape[2] > 1)
        ]
        cosine = squared_sine = 0.0
        for axis in range(len(base)):
            cosine += base[axis] * vector[axis]
        share = (cosine + (vector[0] if base[0] >= 0 else -vector[0])) / (1.0 + abs(base[0]))
        for axis in range(1, len(base)):
            result[i, j, k, axis - 1] = vector[axis] - share * base[axis]
            squared_sine += result[i, j, k, axis - 1] ** 2
        if as_log:
            scale = angle_per_sine(cosine, math.sqrt(squared_sine))
            for axis in range(len(base) - 1):
                result[i, j, k, axis] *= scale
            if cosine < 0 and squared_sine < 1e-300:
                result[i, j, k, 0] = math.pi  # Every direction reaches the antipode.


@kernel
def _log_stretches(tangents: Array) -> Array:
    result = np.zeros(len(tangents))
    for row in range(len(tangents)):
        squared = 0.0
        for axis in range(tangents.shape[1]):
            squared += tangents[row, axis] ** 2
        angle = min(math.sqrt(squared), _MAX_STRETCH_ANGLE)
        if angle > 1e-9:
            result[row] = math.log(angle / math.sin(angle))
    return result
