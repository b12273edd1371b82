"""What a mixture needs of the space that its points live in."""

from abc import ABC, abstractmethod

import numpy as np

from ..arrays import Array


class Manifold(ABC):
    """Points have `ambient_dim` numbers; tangents have `dim`, in an orthonormal basis.

    The basis is a fixed function of the base point, so a mean and a covariance are all that a
    stored component needs. Leading axes broadcast.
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

    def log_stretch(self, tangents: Array) -> Array:
        """What to add to a log density of tangents to get one of points."""
        return np.zeros(tangents.shape[:-1])

    def contains(self, points: Array) -> Array:
        """Whether each point lies on the manifold."""
        return np.ones(points.shape[:-1], dtype=bool)

    def unit_groups(self) -> Array:
        """A number for each tangent coordinate, equal where their units are."""
        return np.zeros(self.dim, dtype=int)
