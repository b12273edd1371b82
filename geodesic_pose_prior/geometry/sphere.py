"""The unit sphere.

Each point has a local frame: axis 0 is the point itself, and the others are its tangent basis,
made by a Householder reflection. Stored covariances are in that basis, so it must never change.
"""

import math
from dataclasses import dataclass

import numpy as np

from ..common.arrays import Array
from ..common.jit import kernel
from ..common.linalg import polynomial
from .manifold import MAX_STRETCH, Manifold

_CAPPED_ANGLE_RAD = 3.0  # Where t / sin t reaches MAX_STRETCH.
_SPHERES_PER_LOG = 128  # The product of more stretches could overflow.
_UNWANTED = np.empty((0, 0))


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

    @property
    def reach(self) -> float:
        # Past the cap on the stretch, only one part in n of the mass remains.
        return _CAPPED_ANGLE_RAD + (math.pi - _CAPPED_ANGLE_RAD) / self.n

    def log(self, base: Array, points: Array) -> Array:
        # The pairs are one point of a long product of spheres.
        base, points = (np.array(a, float, order="C") for a in np.broadcast_arrays(base, points))
        tangents = self.log_columns(base.reshape(1, -1), points.reshape(-1, 1))
        return tangents.reshape(*points.shape[:-1], self.n)

    def exp(self, base: Array, tangents: Array) -> Array:
        angle = np.sqrt((tangents * tangents).sum(axis=-1, keepdims=True)) + 1e-100
        return np.cos(angle) * base + self.vectors(base, np.sin(angle) / angle * tangents)

    def contains(self, points: Array) -> Array:
        return np.abs((points * points) @ np.ones(self.ambient_dim) - 1) < 2e-3

    def remedy(self) -> str:
        return "scale each direction to unit length"

    def log_columns(self, bases: Array, columns: Array, log_stretch: Array | None = None) -> Array:
        copies, count = len(columns) // self.ambient_dim, columns.shape[1]
        return _logs(
            np.ascontiguousarray(bases, float).reshape(len(bases), copies, self.ambient_dim),
            np.ascontiguousarray(columns, float).reshape(copies, self.ambient_dim, count),
            _UNWANTED if log_stretch is None else log_stretch,
        ).reshape(len(bases), copies * self.n, count)

    def vectors(self, base: Array, tangents: Array) -> Array:
        """Tangent coordinates at `base` as vectors of the ambient space."""
        first, rest = base[..., :1], base[..., 1:]
        overlap = (tangents * rest).sum(axis=-1, keepdims=True)
        sideways = tangents - overlap / (1 + np.abs(first)) * rest
        return np.concatenate([np.where(first >= 0, -overlap, overlap), sideways], axis=-1)

    def frame(self, base: Array) -> Array:
        """The local frame's axes as rows: `base`, then its tangent basis."""
        base = base[..., None, :]
        return np.concatenate([base, self.vectors(base, np.eye(self.n))], axis=-2)


def _rational_fit(degree: int) -> Array:
    """Numerator and denominator of h t / sin t in h - 1, for h = 2 cos(t / 2), highest term first.

    That function is smooth all the way to the antipode, so degree 5 matches it to 1e-13. Unlike a
    call to atan2, this runs on several points at once.
    """
    nodes = np.cos(np.linspace(0, np.pi, 100))
    values = 2 / np.sinc(np.arccos((nodes + 1) / 2) / np.pi)
    powers = np.vander(nodes, degree + 1)
    terms = np.linalg.lstsq(np.hstack([powers, -values[:, None] * powers[:, :-1]]), values, 0)[0]
    return np.append(terms, 1).reshape(2, -1)


_NUMERATOR, _DENOMINATOR = map(tuple, _rational_fit(5).tolist())


@kernel
def angle_per_sine(cosine: float, squared_sine: float) -> float:
    """t / sin t, which turns a point's sideways part into its Log. Exact at tiny angles."""
    # Near the antipode 1 + cos t is all rounding error, but it cannot exceed the squared sine.
    rise = 1 + cosine if cosine > 0 else min(max(1 + cosine, 0.0), squared_sine)
    h = math.sqrt(rise * rise + squared_sine + 1e-300)
    return polynomial(_NUMERATOR, h - 1) / (polynomial(_DENOMINATOR, h - 1) * h)


@kernel
def _logs(bases: Array, columns: Array, log_stretch: Array) -> Array:
    """Log_m(x) = t / sin t E x, with cos t = m . x and the tangent basis E at m.

    Adds (n - 1) ln(t / sin t) to `log_stretch`. Inner loops run along the points, to be vectorised.
    """
    (copies, size, count), stretches = columns.shape, np.ones(columns.shape[2])
    tangents = np.empty((len(bases), copies, size - 1, count))
    cosines, squared_sines, scales = np.empty(count), np.empty(count), np.empty(count)
    for k in range(len(bases)):
        for copy in range(copies):
            first = bases[k, copy, 0]
            for p in range(count):
                cosines[p], squared_sines[p] = first * columns[copy, 0, p], 0.0
            for axis in range(1, size):
                along = bases[k, copy, axis]
                for p in range(count):
                    cosines[p] += along * columns[copy, axis, p]
            sign = 1.0 if first >= 0 else -1.0
            for axis in range(1, size):
                along = bases[k, copy, axis] / (1 + abs(first))
                for p in range(count):
                    overlap = cosines[p] + sign * columns[copy, 0, p]
                    side = columns[copy, axis, p] - along * overlap
                    tangents[k, copy, axis - 1, p] = side
                    squared_sines[p] += side * side
            for p in range(count):
                scales[p] = angle_per_sine(cosines[p], squared_sines[p])
                stretches[p] *= min(scales[p], MAX_STRETCH)
            for p in range(count):
                # Every direction reaches the antipode; take the first.
                side = tangents[k, copy, 0, p] * scales[p]
                tangents[k, copy, 0, p] = math.pi if scales[p] > 1e140 else side
            for axis in range(1, size - 1):
                for p in range(count):
                    tangents[k, copy, axis, p] *= scales[p]
            if len(log_stretch) and (copies - 1 - copy) % _SPHERES_PER_LOG == 0:
                for p in range(count):
                    log_stretch[k, p] += (size - 2) * math.log(stretches[p])
                    stretches[p] = 1.0
    return tangents
