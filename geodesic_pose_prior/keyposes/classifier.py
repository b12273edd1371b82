"""A two-level mixture over a few bones, whose components carry names."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..common.arrays import Array
from ..common.storage import checked
from .codebook import Closeness, Codebook, fit_prototypes
from .names import OCCLUDED

_CELLS_PER_BONE, _CELL_WIDTH_RAD = 14, 0.45
_EXAMPLES_PER_COMPONENT = 50
_CODE_VARIANCE = 0.01
_HYSTERESIS_ODDS = 20.0  # For the name that is held, so that a boundary cannot flicker.


@dataclass(frozen=True, eq=False)
class PoseClassifier:
    """`names` has one for each prototype, in runs. `unknown` has prototypes too, so it can win."""

    codebook: Codebook
    prototypes: Array
    names: Array

    @classmethod
    def fit(cls, examples: Mapping[str, Array], rng: np.random.Generator) -> "PoseClassifier":
        """`examples` maps each name to shuffled bone directions (T, bones, 3)."""
        codebook = Codebook.fit(
            np.concatenate([*examples.values()]), _CELLS_PER_BONE, _CELL_WIDTH_RAD, rng
        )
        codes = [codebook.encode(poses).reshape(len(poses), -1) for poses in examples.values()]
        sizes = [1 + len(each) // _EXAMPLES_PER_COMPONENT for each in codes]
        parts = [
            fit_prototypes(each, size, _CODE_VARIANCE, rng, max_iter=5)
            for each, size in zip(codes, sizes, strict=True)
        ]
        return cls(codebook, np.concatenate(parts), np.repeat([*examples], sizes))

    def read(self, poses: Array, held: Sequence[str | None]) -> list[tuple[str, float]]:
        """The likeliest name of each pose (T, bones, 3), and its probability."""
        scores = self._closeness(self.codebook.encode(poses).reshape(len(poses), -1))
        # Each name's nearest prototype speaks for it.
        rows = np.maximum.reduceat(scores, self._runs, axis=1).tolist()
        return [self._reading(row, favoured) for row, favoured in zip(rows, held, strict=True)]

    def to_arrays(self) -> dict[str, Array]:
        return {"names": self.names, "prototypes": self.prototypes, **self.codebook.to_arrays()}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array], n_bones: int) -> "PoseClassifier":
        codebook, names = Codebook.from_arrays(arrays, n_bones), arrays["names"].astype(str)
        return cls(
            codebook, checked(arrays, "prototypes", (len(names), codebook.centres.size // 3)), names
        )

    def _reading(self, scores: list[float], favoured: str | None) -> tuple[str, float]:
        if math.isnan(best := max(scores)):
            return OCCLUDED, 0.0
        odds = {
            n: math.exp((s - best) / _CODE_VARIANCE)
            for n, s in zip(self._starts, scores, strict=True)
        }
        name = (
            favoured
            if favoured and _HYSTERESIS_ODDS * odds.get(favoured, 0) > 1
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
