"""From one depth frame to the crops that may hold a person, each with its joints' proposals."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..arrays import Array
from ..body.level import level_rotation
from ..depth.frame import DepthFrame
from ..depth.planes import planes_of
from ..depth.view import View, roll_of, rolled, view_of
from .crop import Crop, cut_out
from .forest import Forest
from .proposals import Proposals, propose
from .regions import candidate_pixels
from .torsos import find_torsos

NO_HINTS = np.empty((0, 3))

_AREA_AT_UNIT_DENSITY = 190.0


class Scene(NamedTuple):
    """`axes` has the view's as rows, in the optical frame. `up` is in the view's frame."""

    view: View
    axes: Array
    up: Array
    pixels: Array


class Candidate(NamedTuple):
    """Points of the crop times `to_optical` or `to_level` are in that frame."""

    crop: Crop
    to_optical: Array
    to_level: Array
    density: float
    proposals: Proposals


def scene_of(frame: DepthFrame, up: Array, use_planes: bool = True) -> Scene:
    """`up` is a unit vector. The floor corrects it, if there is one."""
    roll = roll_of(up)
    view, axes = view_of(frame, roll), rolled(roll)
    if not use_planes:
        return Scene(view, axes, axes @ up, candidate_pixels(view, None))
    planes = planes_of(view, axes @ up)
    return Scene(view, axes, planes.up(axes @ up), candidate_pixels(view, planes.equations))


def candidates_in(
    scene: Scene, finder: Forest, poser: Forest, use_segments: bool = True, hints: Array = NO_HINTS
) -> Iterator[Candidate]:
    """The likeliest first. `hints` are places in the optical frame that are tried in any case."""
    level = level_rotation(scene.up).T
    hints = hints @ scene.axes.T
    for torso in find_torsos(finder, scene.view, scene.pixels, hints):
        # The fewer votes a torso has, the more of a body must show to earn the full treatment.
        is_hint = (hints == torso[:3]).all(axis=1).any()
        least = 0.0 if is_hint else _AREA_AT_UNIT_DENSITY / np.sqrt(torso[3])
        crop = cut_out(scene.view, torso[:3], scene.up)
        if proposals := propose(poser, crop, use_segments, least):
            yield Candidate(crop, crop.axes @ scene.axes, crop.axes @ level, torso[3], proposals)
