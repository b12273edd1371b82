"""A two-level mixture over a few bones, whose components carry names."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import Array
from ..storage import checked
from .cells import Cells
from .names import OCCLUDED
from .prototypes import Closeness, fit_prototypes

_CELLS_PER_BONE, _CELL_WIDTH = 14, 0.45
_EXAMPLES_PER_COMPONENT = 50
_VARIANCE = 0.01
_FAVOUR = 20.0  # Odds in favour of the name that is held, so that a boundary cannot flicker.


@dataclass(frozen=True, eq=False)
class Namer:
    """`names` has one for each prototype, in runs. `unknown` has prototypes too, so it can win."""

    cells: Cells
    prototypes: Array
    names: Array

    @classmethod
    def fit(cls, examples: Mapping[str, Array], rng: np.random.Generator) -> "Namer":
        """`examples` maps each name to shuffled bone directions (T, bones, 3)."""
        cells = Cells.fit(np.concatenate([*examples.values()]), _CELLS_PER_BONE, _CELL_WIDTH, rng)
        codes = [cells.encode(poses).reshape(len(poses), -1) for poses in examples.values()]
        sizes = [1 + len(each) // _EXAMPLES_PER_COMPONENT for each in codes]
        parts = [
            fit_prototypes(each, size, _VARIANCE, rng, sweeps=5)
            for each, size in zip(codes, sizes, strict=True)
        ]
        return cls(cells, np.concatenate(parts), np.repeat([*examples], sizes))

    def read(self, poses: Array, held: Sequence[str | None]) -> list[tuple[str, float]]:
        """The likeliest name of each pose (T, bones, 3), and its probability."""
        scores = self._closeness(self.cells.encode(poses).reshape(len(poses), -1))
        # Each name's nearest prototype speaks for it.
        rows = np.maximum.reduceat(scores, self._runs, axis=1).tolist()
        return [self._reading(row, favoured) for row, favoured in zip(rows, held, strict=True)]

    def to_arrays(self) -> dict[str, Array]:
        return {"names": self.names, "prototypes": self.prototypes, **self.cells.to_arrays()}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array], n_bones: int) -> "Namer":
        cells, names = Cells.from_arrays(arrays, n_bones), arrays["names"].astype(str)
        return cls(
            cells, checked(arrays, "prototypes", (len(names), cells.centres.size // 3)), names
        )

    def _reading(self, scores: list[float], favoured: str | None) -> tuple[str, float]:
        if math.isnan(best := max(scores)):
            return OCCLUDED, 0.0
        odds = {
            n: math.exp((s - best) / _VARIANCE) for n, s in zip(self._starts, scores, strict=True)
        }
        name = (
            favoured
            if favoured and _FAVOUR * odds.get(favoured, 0) > 1
            else max(odds, key=odds.__getitem__)
        )
        return name, odds[name] / sum(odds.values())

    @cached_property
    def _closeness(self) -> Closeness:
        return Closeness(self.prototypes)

    @cached_property
    def _starts(self) -> dict[str, int]:
        """Where each name's prototypes begin."""
        names = self.names.tolist()
        return {name: names.index(name) for name in dict.fromkeys(names)}

    @cached_property
    def _runs(self) -> Array:
        return np.array([*self._starts.values()])
