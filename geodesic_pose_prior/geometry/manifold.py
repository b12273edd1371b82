"""What a mixture needs of the space that its points live in."""

import math
from abc import ABC, abstractmethod

import numpy as np

from ..common.arrays import Array

# Where geodesics meet again the stretch diverges, and would make the farthest point the likeliest.
MAX_STRETCH = 21.0

_DIFFERENCE_STEP = 1e-5
_MAX_MEAN_STEPS = 50


class Manifold(ABC):
    """Points have `ambient_dim` numbers; tangents have `dim`, in an orthonormal basis.

    A subclass gives `dim`, `ambient_dim`, `log` and `exp`, in which leading axes broadcast. The
    basis must be a fixed function of the base point, so that a mean and a covariance are all that
    a component needs. The other methods have defaults that are right for any manifold.
    """

    @property
    @abstractmethod
    def dim(self) -> int: ...

    @property
    @abstractmethod
    def ambient_dim(self) -> int: ...

    @abstractmethod
    def log(self, base: Array, points: Array) -> Array:
        """The tangents at `base` whose geodesics reach `points`."""

    @abstractmethod
    def exp(self, base: Array, tangents: Array) -> Array:
        """The points reached from `base` along `tangents`."""

    @property
    def reach(self) -> float:
        """The length beyond which a geodesic comes round from the other side."""
        return math.inf

    def contains(self, points: Array) -> Array:
        """Whether each point lies on the manifold."""
        return np.ones(points.shape[:-1], dtype=bool)

    def remedy(self) -> str:
        """What to do about points that `contains` refuses."""
        return "project the points onto it"

    def leaves(self) -> tuple["Manifold", ...]:
        """The factors that are not products themselves."""
        return (self,)

    def unit_groups(self) -> Array:
        """A number for each tangent coordinate, equal where their units are."""
        return np.zeros(self.dim, dtype=int)

    def mean(self, points: Array, shares: Array) -> Array:
        """The Frechet mean of points (..., n, ambient), whose `shares` (..., n) sum to one."""
        mean = np.take_along_axis(points, shares.argmax(axis=-1)[..., None, None], axis=-2)
        for _ in range(_MAX_MEAN_STEPS):
            step = shares[..., None, :] @ self.log(mean, points)
            mean = self.exp(mean, step)
            if np.abs(step).max() < 1e-6:
                break
        return mean[..., 0, :]

    def carriers(self, base: Array, tangents: Array) -> Array:
        """(..., dim, dim): what a small change of each tangent is at the point that it reaches."""
        base, tangents = base[..., None, :], tangents[..., None, :]
        reached, nudges = self.exp(base, tangents), _DIFFERENCE_STEP * np.eye(self.dim)
        ahead, behind = (self.log(reached, self.exp(base, tangents + n)) for n in (nudges, -nudges))
        return (ahead - behind).swapaxes(-1, -2) / (2 * _DIFFERENCE_STEP)

    def log_stretch(self, base: Array, tangents: Array) -> Array:
        """What to add to a log density of tangents to get one of points."""
        volumes = np.abs(np.linalg.det(self.carriers(base, tangents)))
        return -np.log(np.maximum(volumes, MAX_STRETCH ** (1 - self.dim)))

    def log_columns(self, bases: Array, columns: Array, log_stretch: Array | None = None) -> Array:
        """(K, dim, n): `log` from each of K bases to each of n points, which are given as columns.

        This is a mixture's inner loop. The bases and columns may hold several copies of the
        manifold, one after another. Their `log_stretch` is added to that array, (K, n), if given.
        """
        origins = bases.reshape(len(bases), -1, 1, self.ambient_dim)
        points = columns.reshape(-1, self.ambient_dim, columns.shape[1]).swapaxes(1, 2)
        tangents = self.log(origins, points)
        if log_stretch is not None:
            log_stretch += self.log_stretch(origins, tangents).sum(axis=1)
        return np.ascontiguousarray(tangents.swapaxes(2, 3)).reshape(len(bases), -1, len(columns.T))
