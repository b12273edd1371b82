"""A manifold as one tangent space sees it."""

from dataclasses import dataclass

import numpy as np

from ..common.arrays import Array
from .manifold import Manifold
from .product import Product


@dataclass(frozen=True, eq=False)
class Flattened(Manifold):
    """The points of `curved`, with the straight lines of its tangent space at `origin`."""

    curved: Manifold
    origin: Array

    @property
    def dim(self) -> int:
        return self.curved.dim

    @property
    def ambient_dim(self) -> int:
        return self.curved.ambient_dim

    def log(self, base: Array, points: Array) -> Array:
        return self.curved.log(self.origin, points) - self.curved.log(self.origin, base)

    def exp(self, base: Array, tangents: Array) -> Array:
        return self.curved.exp(self.origin, self.curved.log(self.origin, base) + tangents)

    def carriers(self, base: Array, tangents: Array) -> Array:
        return np.broadcast_to(np.eye(self.dim), (*tangents.shape, self.dim))

    def log_columns(self, bases: Array, columns: Array, log_stretch: Array | None = None) -> Array:
        shared = np.zeros((1, columns.shape[1]))
        flat = self.curved.log_columns(self.origin[None], columns, shared)
        if log_stretch is not None:
            log_stretch += shared
        return flat - self.curved.log(self.origin, bases)[:, :, None]


def flattened(manifold: Manifold, origin: Array) -> Manifold:
    """`Flattened`, except that a product keeps its factors, so that it can be conditioned."""
    if not isinstance(manifold, Product):
        return Flattened(manifold, origin)
    parts = np.split(origin, np.cumsum([factor.ambient_dim for factor in manifold.factors])[:-1])
    return Product(map(flattened, manifold.factors, parts))


def origin_of(manifold: Manifold) -> Array:
    """The origin that `flattened` was given."""
    return np.concatenate(
        [leaf.origin for leaf in manifold.leaves() if isinstance(leaf, Flattened)]
    )
