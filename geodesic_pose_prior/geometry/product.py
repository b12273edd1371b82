"""Products of manifolds."""

from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np

from ..common.arrays import Array
from .manifold import Manifold


class _Run(NamedTuple):
    """Equal neighbours, which are handled in one call, along a batch axis."""

    leaf: Manifold
    copies: int
    ambient: slice
    tangent: slice

    def points(self, rows: Array) -> Array:
        return rows[..., self.ambient].reshape(*rows.shape[:-1], self.copies, self.leaf.ambient_dim)

    def tangents(self, rows: Array) -> Array:
        return rows[..., self.tangent].reshape(*rows.shape[:-1], self.copies, self.leaf.dim)


class Product(Manifold):
    """Each factor's numbers, one factor after another."""

    def __init__(self, factors: Iterable[Manifold]) -> None:
        self.factors = tuple(factors)
        if not self.factors or not all(isinstance(factor, Manifold) for factor in self.factors):
            raise ValueError("a product needs a list of one or more manifolds, such as [Sphere(2)]")
        self._ambient_edges = np.cumsum([0, *(factor.ambient_dim for factor in self.factors)])
        self._tangent_edges = np.cumsum([0, *(factor.dim for factor in self.factors)])
        self._runs, ambient, tangent = [], slice(0), slice(0)
        for leaf, neighbours in groupby(self.leaves()):
            copies = len(list(neighbours))
            ambient = slice(ambient.stop, ambient.stop + copies * leaf.ambient_dim)
            tangent = slice(tangent.stop, tangent.stop + copies * leaf.dim)
            self._runs.append(_Run(leaf, copies, ambient, tangent))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Product) and self.factors == other.factors

    def __hash__(self) -> int:
        return hash(self.factors)

    def __repr__(self) -> str:
        runs = (f"[{factor!r}] * {len(list(run))}" for factor, run in groupby(self.factors))
        return f"Product({' + '.join(runs)})"

    @property
    def dim(self) -> int:
        return int(self._tangent_edges[-1])

    @property
    def ambient_dim(self) -> int:
        return int(self._ambient_edges[-1])

    def log(self, base: Array, points: Array) -> Array:
        return _joined([run.leaf.log(run.points(base), run.points(points)) for run in self._runs])

    def exp(self, base: Array, tangents: Array) -> Array:
        return _joined(
            [run.leaf.exp(run.points(base), run.tangents(tangents)) for run in self._runs]
        )

    def contains(self, points: Array) -> Array:
        return np.all([run.leaf.contains(run.points(points)).all(-1) for run in self._runs], axis=0)

    def remedy(self) -> str:
        remedies = dict.fromkeys(leaf.remedy() for leaf in self.leaves())
        return ", or ".join(remedy for remedy in remedies if remedy)

    def leaves(self) -> tuple[Manifold, ...]:
        return tuple(leaf for factor in self.factors for leaf in factor.leaves())

    def unit_groups(self) -> Array:
        leaves = self.leaves()
        groups = [leaf.unit_groups() + self.dim * leaves.index(leaf) for leaf in leaves]
        return np.unique(np.concatenate(groups), return_inverse=True)[1]

    def carriers(self, base: Array, tangents: Array) -> Array:
        result = np.zeros((*tangents.shape, self.dim))
        for run in self._runs:
            own = np.arange(self.dim)[run.tangent].reshape(run.copies, -1)
            blocks = run.leaf.carriers(run.points(base), run.tangents(tangents))
            result[..., own[:, :, None], own[:, None]] = blocks
        return result

    def log_columns(self, bases: Array, columns: Array, log_stretch: Array | None = None) -> Array:
        parts = [
            run.leaf.log_columns(bases[:, run.ambient], columns[run.ambient], log_stretch)
            for run in self._runs
        ]
        return parts[0] if len(parts) == 1 else np.concatenate(parts, axis=1)

    def select(self, factors: Sequence[int]) -> tuple["Product", Array, Array]:
        """The product of some factors, with their ambient and their tangent columns."""
        count = len(self.factors)
        if not 0 < len(factors) == len(set(factors) & set(range(count))):
            raise ValueError(f"factors must be distinct numbers from 0 to {count - 1}: {factors}")
        ambient, tangent = (
            np.concatenate([np.arange(edges[i], edges[i + 1]) for i in factors])
            for edges in (self._ambient_edges, self._tangent_edges)
        )
        return Product(self.factors[i] for i in factors), ambient, tangent

    def others(self, factors: Sequence[int]) -> list[int]:
        """The factors that are not in `factors`, in order."""
        others = [index for index in range(len(self.factors)) if index not in factors]
        if not others:
            raise ValueError("every factor is given; leave at least one to predict")
        return others

    def block_mask(self, blocks: Iterable[Sequence[int]]) -> Array:
        """A covariance mask in which only the factors of one block vary together."""
        mask = np.zeros((self.dim, self.dim), dtype=bool)
        for block in (*blocks, *([index] for index in range(len(self.factors)))):
            own = self.select(block)[2]
            mask[own[:, None], own] = True
        return mask


def as_product(manifold: Manifold) -> Product:
    if not isinstance(manifold, Product):
        raise ValueError(f"{manifold} has no factors; fit on a Product of its parts")
    return manifold


def _joined(runs: list[Array]) -> Array:
    flat = [run.reshape(*run.shape[:-2], run.shape[-2] * run.shape[-1]) for run in runs]
    return flat[0] if len(flat) == 1 else np.concatenate(flat, axis=-1)
