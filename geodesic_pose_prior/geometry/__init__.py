"""Manifolds: anything with a Log and an Exp. Files hold them as plain data."""

from typing import Any

from .euclidean import Euclidean
from .manifold import Manifold
from .product import Product
from .rotations import Rotations
from .sphere import Sphere
from .surface import ImplicitSurface

__all__ = ["Euclidean", "ImplicitSurface", "Manifold", "Product", "Rotations", "Sphere"]

_MAKERS: dict[str, Any] = {
    "Euclidean": Euclidean,
    "Sphere": Sphere,
    "Rotations": lambda _: Rotations(),
    "Product": lambda factors: Product(map(manifold_from, factors)),
}


def description_of(manifold: Manifold) -> list[Any]:
    """A manifold that is made of code is described by its name and size alone."""
    if isinstance(manifold, Product):
        return ["Product", [description_of(factor) for factor in manifold.factors]]
    return [type(manifold).__name__, int(manifold.dim)]


def manifold_from(description: list[Any]) -> Manifold:
    name, content = description
    if name not in _MAKERS:
        raise ValueError(f"files cannot hold the code of its {name}; pass load the manifold too")
    return _MAKERS[name](content)
