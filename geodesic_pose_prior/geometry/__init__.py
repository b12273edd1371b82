"""Manifolds: anything with a Log and an Exp."""

from .euclidean import Euclidean
from .manifold import Manifold
from .product import Product
from .rotations import Rotations
from .sphere import Sphere
from .surface import ImplicitSurface

__all__ = ["Euclidean", "ImplicitSurface", "Manifold", "Product", "Rotations", "Sphere"]
