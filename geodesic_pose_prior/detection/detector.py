"""People from one depth frame."""

import math

from numpy.typing import ArrayLike

from ..arrays import Array
from ..body.joints import Skeleton
from ..body.level import OPTICAL_UP, level_rotation
from ..depth.frame import DepthFrame
from ..storage import PathLike
from .assembly import Body, body_of
from .candidates import NO_HINTS, candidates_in, scene_of
from .counting import representatives
from .model import DetectorModel
from .settings import DetectorSettings


class Detector:
    """Finds skeletons with no vendor SDK, and keeps nothing from one frame to the next.

    Args:
        up: The rough direction against gravity, in the optical frame. A floor in view corrects it.
        model: A file from `train-detector`, or None for the shipped one.
    """

    def __init__(
        self, up: ArrayLike = OPTICAL_UP, model: PathLike | DetectorModel | None = None,
        settings: DetectorSettings | None = None,
    ) -> None:  # fmt: skip
        self.settings = settings or DetectorSettings()
        self._up = level_rotation(up)[2]
        self._model = model if isinstance(model, DetectorModel) else DetectorModel.load(model)
        least = self.settings.min_person_probability
        self.least_odds = math.log(least / (1 - least))

    def aimed(self, up: ArrayLike) -> "Detector":
        """The same detector, for a camera that is mounted another way."""
        return Detector(up, self._model, self.settings)

    def detect(self, depth: DepthFrame) -> list[Skeleton]:
        """Numbered from 1, the likeliest first. Joints are in the optical frame."""
        people = [body for body in self.bodies(depth) if body.person > self.least_odds]
        return [body.skeleton(id, body.away > 0) for id, body in enumerate(people, 1)]

    def bodies(self, depth: DepthFrame, hints: Array = NO_HINTS) -> list[Body]:
        """Every distinct body, however unlikely. `hints` (n, 3) are where torsos may be."""
        if not isinstance(depth, DepthFrame):
            raise TypeError("depth must be a DepthFrame(metres, camera_matrix)")
        model, settings = self._model, self.settings
        scene = scene_of(depth, self._up, settings.use_planes)
        judge = model.judges[settings.part_scores]
        candidates = candidates_in(scene, model.finder, model.poser, settings.use_segments, hints)
        return representatives(
            [body_of(each, judge, model.prior, settings.assembly) for each in candidates]
        )
