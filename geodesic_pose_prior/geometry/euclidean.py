"""Flat space."""

from dataclasses import dataclass

from ..common.arrays import Array
from .manifold import Manifold


@dataclass(frozen=True)
class Euclidean(Manifold):
    """R^n."""

    n: int

    def __post_init__(self) -> None:
        if self.n < 1:
            raise ValueError(f"Euclidean space needs at least one dimension, not {self.n}")

    @property
    def dim(self) -> int:
        return self.n

    @property
    def ambient_dim(self) -> int:
        return self.n

    def log(self, base: Array, points: Array) -> Array:
        return points - base

    def exp(self, base: Array, tangents: Array) -> Array:
        return base + tangents

    def remedy(self) -> str:
        return ""

    def log_columns(self, bases: Array, columns: Array, log_stretch: Array | None = None) -> Array:
        return columns - bases[:, :, None]
