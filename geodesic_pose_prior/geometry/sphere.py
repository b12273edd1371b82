"""The unit sphere.

Each point has a local frame: axis 0 is the point itself, and the others are its tangent basis,
made by a Householder reflection. Stored covariances are in that basis, so it must never change.
"""

import math
from dataclasses import dataclass

import numpy as np

from ..arrays import Array
from ..compiled import broadcasting, kernel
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
        return _log(base, points)[..., 1:]

    def exp(self, base: Array, tangents: Array) -> Array:
        angle = np.linalg.norm(tangents, axis=-1, keepdims=True)
        return np.cos(angle) * base + np.sinc(angle / np.pi) * self.vectors(base, tangents)

    def log_stretch(self, tangents: Array) -> Array:
        return (self.n - 1) * _log_stretch(tangents)[..., 0]

    def contains(self, points: Array) -> Array:
        return np.abs(np.linalg.norm(points, axis=-1) - 1) < 1e-3

    def vectors(self, base: Array, tangents: Array) -> Array:
        """Tangent coordinates at `base` as vectors of the ambient space."""
        return (tangents[..., None, :] @ self.frame(base)[..., 1:, :])[..., 0, :]

    def frame(self, base: Array) -> Array:
        """The local frame's axes as rows: `base`, then its tangent basis."""
        return _to_local(base[..., None, :], np.eye(self.ambient_dim)).swapaxes(-1, -2)


@kernel
def angle_per_sine(cosine: float, sine: float) -> float:
    """t / sin t, which turns a point's sideways part into its Log. Exact at tiny angles."""
    return math.atan2(sine, cosine) / sine if sine > 1e-150 else 1.0


@kernel
def _reflection(base: Array, vector: Array) -> tuple[float, float]:
    """Local coordinate 0 of `vector`, and the multiple of `base` to take from its others."""
    along = 0.0
    for axis in range(len(base)):
        along += base[axis] * vector[axis]
    return along, (along + (vector[0] if base[0] >= 0 else -vector[0])) / (1.0 + abs(base[0]))


@broadcasting("(n),(n)->(n)")
def _to_local(base: Array, vector: Array, local: Array) -> None:
    local[0], share = _reflection(base, vector)
    for axis in range(1, len(base)):
        local[axis] = vector[axis] - share * base[axis]


@broadcasting("(n),(n)->(n)")
def _log(base: Array, point: Array, tangent: Array) -> None:
    cosine, share = _reflection(base, point)
    squared_sine = 0.0
    for axis in range(1, len(base)):
        tangent[axis] = point[axis] - share * base[axis]
        squared_sine += tangent[axis] ** 2
    scale = angle_per_sine(cosine, math.sqrt(squared_sine))
    tangent[0] = 0.0
    for axis in range(1, len(base)):
        tangent[axis] *= scale
    if cosine < 0 and squared_sine < 1e-300:
        tangent[1] = math.pi  # Every direction reaches the antipode.


@broadcasting("(n)->(n)")
def _log_stretch(tangent: Array, result: Array) -> None:
    squared = 0.0
    for axis in range(len(tangent)):
        squared += tangent[axis] ** 2
    angle = min(math.sqrt(squared), _MAX_STRETCH_ANGLE)
    result[0] = math.log(angle / math.sin(angle)) if angle > 1e-9 else 0.0
