"""People from one depth frame."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ..body import joints as j
from ..body.joints import Skeleton
from ..body.level import OPTICAL_UP, level_rotation
from ..common.arrays import Array
from ..common.settings import Settings, choice, setting
from ..common.storage import PathLike
from ..depth.frame import DepthFrame
from .assembly import Body, body_of
from .candidates import MAX_CANDIDATES, NO_HINTS, candidates_in, foreground_of
from .model import PART_SCORES, DetectorModel

_AXIS = [j.HEAD, j.NECK, j.TORSO]
_OVERLAP_M = 0.24  # Between two trunks' axes.


@dataclass(frozen=True)
class DetectorSettings(Settings):
    use_planes: bool = setting(True, "Whether to find the floor and walls, and skip their pixels.")
    use_segments: bool = setting(False, "Whether the symmetries of edges also propose limbs.")
    part_scores: str = choice("rvm", "What scores each candidate part.", PART_SCORES)
    assembly: str = choice("parse", "How a body is put together.", ("parse", "sampling", "votes"))
    min_person_probability: float = setting(
        0.5, "How sure it must be to report somebody.", (0.01, 0.99)
    )


class Detector:
    """Finds skeletons with no vendor SDK, and keeps nothing from one frame to the next.

    Args:
        up: The rough direction against gravity, in the optical frame. A floor in view corrects it.
        model: A file from `train-detector`, or None for the shipped one.
    """

    def __init__(
        self,
        up: ArrayLike = OPTICAL_UP,
        model: PathLike | DetectorModel | None = None,
        settings: DetectorSettings | None = None,
    ) -> None:
        self.settings = settings or DetectorSettings()
        self.up = level_rotation(up)[2]
        self._model = model if isinstance(model, DetectorModel) else DetectorModel.load(model)
        least = self.settings.min_person_probability
        self.least_odds = math.log(least / (1 - least))

    @staticmethod
    def is_full(count: int) -> bool:
        """Whether, with so many people found, others may not have been examined."""
        return count >= MAX_CANDIDATES

    def detect(self, depth: DepthFrame) -> list[Skeleton]:
        """Numbered from 1, the likeliest first. Joints are in the optical frame."""
        people = [body for body in self.bodies(depth) if body.person > self.least_odds]
        return [body.skeleton(id, body.away > 0) for id, body in enumerate(people, 1)]

    def bodies(self, depth: DepthFrame, hints: Array = NO_HINTS) -> list[Body]:
        """Every distinct body, however unlikely. `hints` (n, 3) are where torsos may be."""
        if not isinstance(depth, DepthFrame):
            raise TypeError("depth must be a DepthFrame(metres, camera_matrix)")
        model, settings = self._model, self.settings
        foreground = foreground_of(depth, self.up, settings.use_planes)
        scorer = model.scorers[settings.part_scores]
        candidates = candidates_in(
            foreground, model.torso_forest, model.joint_forest, settings.use_segments, hints
        )
        return suppress_non_maxima(
            [body_of(each, scorer, model.prior, settings.assembly) for each in candidates]
        )


def suppress_non_maxima(bodies: list[Body]) -> list[Body]:
    """One of each group whose trunks overlap, the likeliest first."""
    people: list[Body] = []
    for body in sorted(bodies, key=lambda body: -body.person):
        if not any(_overlap(body, other) for other in people):
            people.append(body)
    return people


def _overlap(body: Body, likelier: Body) -> bool:
    """Also if the body's trunk is drawn on the other's limbs."""
    gaps = np.linalg.norm(body.joints[_AXIS, None] - likelier.joints, axis=2)
    return bool(gaps[:, _AXIS].min() < _OVERLAP_M or gaps.min(axis=1).mean() < _OVERLAP_M)
