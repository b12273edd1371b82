"""People from one depth frame."""

import math
import os
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeAlias

from numpy.typing import ArrayLike

from ..body.joints import Skeleton
from ..body.level import OPTICAL_UP, level_rotation
from ..common.arrays import Array
from ..common.settings import Settings, choice, setting
from ..common.storage import PathLike, kind_of
from ..depth.frame import DepthFrame
from .body import MAX_CANDIDATES, NO_HINTS, Body, Share, suppress_non_maxima
from .network import model as network
from .network.inputs import grounded
from .network.model import NetworkModel

if TYPE_CHECKING:
    from .forests.model import ForestModel

Model: TypeAlias = "NetworkModel | ForestModel"


@dataclass(frozen=True)
class DetectorSettings(Settings):
    method: str = choice(
        "auto",
        "What finds people. auto is the network, unless a forest's file or stage is chosen.",
        ("auto", "network", "forest"),
    )
    use_planes: bool = setting(True, "Whether the forest skips the floor's and walls' pixels.")
    use_segments: bool = setting(False, "Whether the symmetries of edges also propose limbs.")
    part_scores: str = choice("rvm", "What scores the forest's parts.", ("svm", "rvm", "none"))
    assembly: str = choice("parse", "How its body is put together.", ("parse", "sampling", "votes"))
    min_person_probability: float = setting(
        0.5, "How sure it must be to report somebody.", (0.01, 0.99)
    )

    @property
    def chooses_a_stage(self) -> bool:
        stages = "use_planes", "use_segments", "part_scores", "assembly"
        return any(getattr(self, name) != getattr(DetectorSettings, name) for name in stages)


class Detector:
    """Finds skeletons with no vendor SDK, and keeps nothing from one frame to the next.

    Args:
        up: The rough direction against gravity, in the optical frame. A floor in view corrects it.
        model: A file from `train-detector`, or None for the shipped one.
    """

    def __init__(
        self,
        up: ArrayLike = OPTICAL_UP,
        model: "PathLike | Model | None" = None,
        settings: DetectorSettings | None = None,
    ) -> None:
        self.settings = settings or DetectorSettings()
        self.up = level_rotation(up)[2]
        self._model = _loaded(model, self.settings)
        least = self.settings.min_person_probability
        self.least_odds = math.log(least / (1 - least))

    @staticmethod
    def is_full(count: int) -> bool:
        """Whether, with so many people found, others may not have been examined."""
        return count >= MAX_CANDIDATES

    def detect(self, depth: DepthFrame) -> list[Skeleton]:
        """Numbered from 1, the likeliest first. Joints are in the optical frame."""
        people = [body for body in self.bodies(depth) if body.person > self.least_odds]
        return [body.skeleton(id) for id, body in enumerate(people, 1)]

    def bodies(
        self,
        depth: DepthFrame,
        hints: Array = NO_HINTS,
        floor: Array | None = None,
        share: Share = Share.ALL,
    ) -> list[Body]:
        """Every distinct body, however unlikely.

        `hints` (n, 3) are where torsos may be, and `floor` is a plane, if it is known.
        """
        if not isinstance(depth, DepthFrame):
            raise TypeError("depth must be a DepthFrame(metres, camera_matrix)")
        if isinstance(self._model, NetworkModel):
            scene = grounded(depth, self.up, floor)
            return suppress_non_maxima(self._model.bodies(scene, hints, share))
        return suppress_non_maxima(self._by_forests(self._model, depth, hints))

    def _by_forests(self, model: "ForestModel", depth: DepthFrame, hints: Array) -> list[Body]:
        from .forests.assembly import body_of
        from .forests.candidates import candidates_in, foreground_of

        settings = self.settings
        foreground = foreground_of(depth, self.up, settings.use_planes)
        scorer = model.scorers[settings.part_scores]
        candidates = candidates_in(
            foreground, model.torso_forest, model.joint_forest, settings.use_segments, hints
        )
        return [body_of(each, scorer, model.prior, settings.assembly) for each in candidates]


def _loaded(model: "PathLike | Model | None", settings: DetectorSettings) -> Model:
    if settings.method == "network" and settings.chooses_a_stage:
        raise ValueError("use_planes, use_segments, part_scores and assembly need method forest")
    wants_forest = settings.method == "forest" or settings.chooses_a_stage
    if not isinstance(model, str | os.PathLike | None):
        return model
    is_network = not model or kind_of(model) == network.FORMAT.kind
    if settings.method == "network" or (is_network and not wants_forest):
        return NetworkModel.load(model)
    from .forests.model import ForestModel  # Many kernels, which the default never needs.

    return ForestModel.load(model)
