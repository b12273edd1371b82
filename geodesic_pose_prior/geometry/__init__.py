"""Manifolds: anything with a Log and an Exp."""

from .euclidean import Euclidean
from .manifold import Manifold
from .product import Product
from .sphere import Sphere

__all__ = ["Euclidean", "Manifold", "Product", "Sphere"]
