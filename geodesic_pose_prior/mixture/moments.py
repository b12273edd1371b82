"""What EM keeps of the points, and what it asks of a kind of component."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np

from ..common.arrays import Array
from ..geometry import Manifold
from .distribution import Distribution


class Members(NamedTuple):
    """Each component's rows and their weights; its total weight, and the sum of their squares."""

    groups: Sequence[tuple[Array, Array]]
    masses: Array
    squares: Array


class Moments(NamedTuple):
    """Sufficient statistics, with a row a component. `spreads` and `tails` are means too."""

    masses: Array
    squares: Array
    means: Array
    spreads: Array
    tails: Array

    def at(self, which: slice | Array) -> "Moments":
        return Moments(*(np.array(field[which]) for field in self))

    def put(self, which: slice, other: "Moments") -> None:
        for field, values in zip(self, other, strict=True):
            field[which] = values


class Family(Protocol):
    """A kind of component."""

    @property
    def manifold(self) -> Manifold: ...

    @property
    def units(self) -> Array:
        """By which each tangent coordinate is divided before it is compared with others."""

    @property
    def n_parameters(self) -> int:
        """Of one component."""

    def moments(
        self, points: Array, members: Members, starts: Array, earlier: Moments | None
    ) -> Moments:
        """Of the members and any `earlier` points together. Means are sought from `starts`."""

    def components(self, moments: Moments, weights: Array) -> Distribution: ...
