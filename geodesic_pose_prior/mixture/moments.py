"""What EM keeps of the points, and what it asks of a kind of component."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np

from ..arrays import Array
from .distribution import Distribution


class Members(NamedTuple):
    """The rows that one component is responsible for, and how much each weighs there."""

    rows: Array
    weights: Array


class Tally(NamedTuple):
    """Each component's total weight, and the sum of squares that gives its effective size."""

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
    def n_parameters(self) -> int:
        """Of one component."""

    def moments(
        self, points: Array, members: Sequence[Members], tally: Tally, starts: Array,
        earlier: Moments | None,
    ) -> Moments:  # fmt: skip
        """Of the members and any `earlier` points together. Means are sought from `starts`."""

    def components(self, moments: Moments, weights: Array) -> Distribution: ...
