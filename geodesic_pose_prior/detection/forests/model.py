"""All that the forests and their stages have learned, and its file."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...body.joints import LINKS
from ...common.arrays import Array
from ...common.storage import SHIPPED_MODELS, Format, PathLike, checked, nested, part
from ..likelihood import PoseLikelihood
from .features import N_FACING_FEATURES, N_JOINT_FEATURES, N_PERSON_FEATURES
from .forest import Forest
from .parse import N_WEIGHTS
from .parts import N_PART_FEATURES, N_REFINEMENT_FEATURES

PART_SCORES = ("svm", "rvm", "none")
N_HIDDEN = 32

_FORMAT = Format("detector", version=1)

TRUNK_BONES = 4


class Scorer(NamedTuple):
    """The small models that go with one kind of part score.

    `person` and `facing` are networks, each with its hidden layer. The others are linear.
    """

    parts: Array
    tree: Array
    prior: Array
    refinement: Array
    person_hidden: Array
    person: Array
    facing_hidden: Array
    facing: Array
    joints: Array

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array]) -> "Scorer":
        return cls(
            *(checked(arrays, n, shape) for n, shape in zip(cls._fields, _SHAPES, strict=True))
        )

    @classmethod
    def blank(cls) -> "Scorer":
        return cls(*map(np.zeros, _SHAPES))


def odds(features: Array, hidden: Array, output: Array) -> float:
    """A network's log-odds. The last of `output` is its bias."""
    return float(np.maximum(features @ hidden, 0) @ output[:-1] + output[-1])


_SHAPES = (
    (len(LINKS), N_PART_FEATURES),
    (N_WEIGHTS,),
    (1,),
    (len(LINKS), N_REFINEMENT_FEATURES, 3),
    (N_PERSON_FEATURES, N_HIDDEN),
    (N_HIDDEN + 1,),
    (N_FACING_FEATURES, N_HIDDEN),
    (N_HIDDEN + 1,),
    (15, N_JOINT_FEATURES),
)


@dataclass(frozen=True, eq=False)
class ForestModel:
    """The first forest votes in a whole view, and the second in a crop."""

    torso_forest: Forest
    joint_forest: Forest
    prior: PoseLikelihood
    scorers: Mapping[str, Scorer]

    @classmethod
    def load(cls, path: PathLike | None = None) -> "ForestModel":
        """The model in `path`, or the shipped one."""
        with _FORMAT.reading(path or SHIPPED_MODELS / "detector.npz") as arrays:
            return cls(
                Forest.from_arrays(part("finder", arrays), 1),
                Forest.from_arrays(part("poser", arrays), 15),
                PoseLikelihood.from_arrays(part("prior", arrays)),
                {name: Scorer.from_arrays(part(name, arrays)) for name in PART_SCORES},
            )

    def save(self, path: PathLike) -> None:
        parts = {
            "finder": self.torso_forest.to_arrays(),
            "poser": self.joint_forest.to_arrays(),
            "prior": self.prior.mixture.to_arrays(),
            **{name: scorer._asdict() for name, scorer in self.scorers.items()},
        }
        _FORMAT.write(
            path, {k: v for name, own in parts.items() for k, v in nested(name, own).items()}
        )
