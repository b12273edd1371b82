"""Products of manifolds."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

import numpy as np

from ..arrays import Array
from .manifold import Manifold


class Product(Manifold):
    """Each factor's numbers, one factor after another."""

    def __init__(self, factors: Iterable[Manifold]) -> None:
        self.factors = tuple(factors)
        if not self.factors:
            raise ValueError("a product needs at least one factor")
        self._ambient_edges = np.cumsum([0, *(factor.ambient_dim for factor in self.factors)])
        self._tangent_edges = np.cumsum([0, *(factor.dim for factor in self.factors)])
        # Equal neighbours are handled in one call, along a batch axis.
        self._runs = [(factor, len(list(run))) for factor, run in groupby(self.factors)]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Product) and self.factors == other.factors

    def __hash__(self) -> int:
        return hash(self.factors)

    def __repr__(self) -> str:
        runs = " + ".join(f"[{factor!r}] * {count}" for factor, count in self._runs)
        return f"Product({runs})"

    @property
    def dim(self) -> int:
        return int(self._tangent_edges[-1])

    @property
    def ambient_dim(self) -> int:
        return int(self._ambient_edges[-1])

    def log(self, base: Array, points: Array) -> Array:
        runs = zip(self._ambient_runs(base), self._ambient_runs(points), strict=True)
        return _joined([factor.log(origin, ends) for (factor, origin), (_, ends) in runs])

    def exp(self, base: Array, tangents: Array) -> Array:
        runs = zip(self._ambient_runs(base), self._tangent_runs(tangents), strict=True)
        return _joined([factor.exp(origin, steps) for (factor, origin), (_, steps) in runs])

    def log_stretch(self, tangents: Array) -> Array:
        runs = self._tangent_runs(tangents)
        return np.sum([factor.log_stretch(steps).sum(axis=-1) for factor, steps in runs], axis=0)

    def contains(self, points: Array) -> Array:
        runs = self._ambient_runs(points)
        return np.concatenate([factor.contains(run) for factor, run in runs], axis=-1).min(axis=-1)

    def unit_groups(self) -> Array:
        groups = [f.unit_groups() + self.dim * self.factors.index(f) for f in self.factors]
        return np.unique(np.concatenate(groups), return_inverse=True)[1]

    def select(self, factors: Sequence[int]) -> tuple["Product", Array, Array]:
        """The product of some factors, with their ambient and their tangent columns."""
        ambient, tangent = (
            np.concatenate([np.arange(edges[i], edges[i + 1]) for i in factors])
            for edges in (self._ambient_edges, self._tangent_edges)
        )
        return Product(self.factors[i] for i in factors), ambient, tangent

    def _ambient_runs(self, rows: Array) -> Iterator[tuple[Manifold, Array]]:
        return self._cut(rows, [factor.ambient_dim for factor, _ in self._runs])

    def _tangent_runs(self, rows: Array) -> Iterator[tuple[Manifold, Array]]:
        return self._cut(rows, [factor.dim for factor, _ in self._runs])

    def _cut(self, rows: Array, widths: list[int]) -> Iterator[tuple[Manifold, Array]]:
        start = 0
        for (factor, count), width in zip(self._runs, widths, strict=True):
            stop = start + count * width
            yield factor, rows[..., start:stop].reshape(*rows.shape[:-1], count, width)
            start = stop


def _joined(runs: list[Array]) -> Array:
    flat = [run.reshape(*run.shape[:-2], run.shape[-2] * run.shape[-1]) for run in runs]
    return flat[0] if len(flat) == 1 else np.concatenate(flat, axis=-1)
