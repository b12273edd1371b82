"""A two-level mixture over a few bones, whose components carry names."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ..arrays import Array
from ..mixture import Components
from .names import OCCLUDED
from .two_level import FirstLevel, TwoLevelMixture, fit_second_level

_CELLS_PER_BONE = 16
_EXAMPLES_PER_COMPONENT = 120


@dataclass(frozen=True)
class Namer:
    mixture: TwoLevelMixture
    names: Array

    @classmethod
    def fit(cls, examples: Mapping[str, Array], rng: np.random.Generator) -> "Namer":
        """`examples` maps each name, and `unknown`, to bone directions (T, bones, 3)."""
        first = FirstLevel.fit(np.concatenate(list(examples.values())), _CELLS_PER_BONE, rng)
        parts = [
            fit_second_level(first.encode(poses), 1 + len(poses) // _EXAMPLES_PER_COMPONENT, rng)
            for poses in examples.values()
        ]
        names = np.repeat(list(examples), [len(part) for part in parts])
        second = Components.joined(parts, [len(part) / len(names) for part in parts])
        return cls(TwoLevelMixture(first, second), names)

    def name(self, directions: Array) -> tuple[str, float]:
        """The likeliest name for one pose (bones, 3), and its probability."""
        if np.isnan(directions).any():
            return OCCLUDED, 0.0
        posteriors = self.mixture.posteriors(directions[None])[0]
        name = self.names[posteriors.argmax()]
        return str(name), float(posteriors[self.names == name].sum())

    def to_arrays(self) -> dict[str, Array]:
        return {"names": self.names, **self.mixture.to_arrays()}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array], n_bones: int) -> "Namer":
        mixture = TwoLevelMixture.from_arrays(arrays, n_bones)
        if arrays["names"].shape != (len(mixture.second),):
            raise ValueError("its names do not match its components")
        return cls(mixture, arrays["names"])
