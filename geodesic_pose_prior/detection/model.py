"""All that a detector has learned, and its file."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..arrays import Array
from ..body.joints import LINKS
from ..storage import SHIPPED_MODELS, Format, PathLike, checked, nested, part
from .cues import N_FACING_CUES, N_JOINT_CUES, N_PERSON_CUES
from .forest import Forest
from .likelihood import PoseLikelihood
from .parse import N_WEIGHTS
from .parts import N_FEATURES
from .refinement import N_CLUES

PART_SCORES = ("svm", "rvm", "none")
N_HIDDEN = 32

_FORMAT = Format("detector", version=1)


class Judge(NamedTuple):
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
    def from_arrays(cls, arrays: Mapping[str, Array]) -> "Judge":
        return cls(
            *(checked(arrays, n, shape) for n, shape in zip(cls._fields, _SHAPES, strict=True))
        )

    @classmethod
    def blank(cls) -> "Judge":
        return cls(*map(np.zeros, _SHAPES))


def odds(cues: Array, hidden: Array, output: Array) -> float:
    """A network's log-odds. The last of `output` is its bias."""
    return float(np.maximum(cues @ hidden, 0) @ output[:-1] + output[-1])


_SHAPES = (
    (len(LINKS), N_FEATURES),
    (N_WEIGHTS,),
    (1,),
    (len(LINKS), N_CLUES, 3),
    (N_PERSON_CUES, N_HIDDEN),
    (N_HIDDEN + 1,),
    (N_FACING_CUES, N_HIDDEN),
    (N_HIDDEN + 1,),
    (15, N_JOINT_CUES),
)


@dataclass(frozen=True, eq=False)
class DetectorModel:
    """`finder` votes for torsos in a whole view, and `poser` for joints in a crop."""

    finder: Forest
    poser: Forest
    prior: PoseLikelihood
    judges: Mapping[str, Judge]

    @classmethod
    def load(cls, path: PathLike | None = None) -> "DetectorModel":
        """The model in `path`, or the shipped one."""
        with _FORMAT.reading(path or SHIPPED_MODELS / "detector.npz") as arrays:
            return cls(
                Forest.from_arrays(part("finder", arrays), 1),
                Forest.from_arrays(part("poser", arrays), 15),
                PoseLikelihood.from_arrays(part("prior", arrays)),
                {name: Judge.from_arrays(part(name, arrays)) for name in PART_SCORES},
            )

    def save(self, path: PathLike) -> None:
        parts = {
            "finder": self.finder.to_arrays(),
            "poser": self.poser.to_arrays(),
            "prior": self.prior.mixture.to_arrays(),
            **{name: judge._asdict() for name, judge in self.judges.items()},
        }
        _FORMAT.write(
            path, {k: v for name, own in parts.items() for k, v in nested(name, own).items()}
        )
