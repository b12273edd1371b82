"""A few places for each joint of one candidate.

Sides here are as seen: "left" is the side that would be the left if the person faced the camera.
A depth image says little about facing, so that is settled once, for the whole body.
"""

import math
from typing import NamedTuple

import numpy as np

from ..arrays import Array
from ..body import joints as j
from ..compiled import kernel
from .crop import CELL, Crop, coarse_pixels, fine_pixels
from .forest import AWAY, BODY, Forest
from .segments import segment_ends
from .voting import gathered, is_near, modes, shifted

# Each joint's slots: peaks of the votes from nearby pixels, of all votes, and ends of segments.
_NEAR_SLOTS, _WIDE_SLOTS, _SEGMENT_SLOTS = 3, 2, 1
SLOTS = _NEAR_SLOTS + _WIDE_SLOTS + _SEGMENT_SLOTS
NEAR, WIDE, FROM_SEGMENT = range(3)

_LEAST_AREA = 70.0  # In pixels of the checkerboard, each of 8 square centimetres.

_REACH, _NEAR_RADIUS, _WIDE_RADIUS, _SEEDS = 0.16, 0.11, 0.15, 16
_LEAST_BODY = 0.25
_FLOOR = 0.02  # Of a density, before its log is taken.
_IS_LIMB_END = np.isin(np.arange(15), j.LIMBS[:, 1:])


class Proposals(NamedTuple):
    """`places` is (15, SLOTS, 3), and `cues` (15, SLOTS, 3). Only `counts` (15,) slots are used.

    `area` is how much of the crop is this body, and `away` the share that seems to face away.
    """

    places: Array
    cues: Array
    counts: Array
    area: float
    away: float


def propose(poser: Forest, crop: Crop, use_segments: bool, least: float) -> Proposals | None:
    """None if, at a glance, less than the `least` area of the crop looks like a body."""
    view, distance = crop.view, crop.distance
    glance = poser.ask(view, coarse_pixels(view.depth, distance), distance, trees=2)
    if (glance.shares[:, BODY] ** 2).sum() * CELL**2 / 2 < max(least, _LEAST_AREA):
        return None
    around = glance.pixels[glance.shares[:, BODY] > _LEAST_BODY]
    answers = poser.ask(view, fine_pixels(view.depth, distance, around), distance)
    weights = answers.shares[:, BODY] ** 2
    if (area := float(weights.sum())) < _LEAST_AREA:
        return None
    ends = np.empty((0, 3))
    if use_segments:
        ends = segment_ends(crop.view, answers.pixels[answers.shares[:, BODY] > 0.4])
    near = gathered(answers, poser.votes, _REACH, _LEAST_BODY, False)
    wide = gathered(answers, poser.votes, 3.0, _LEAST_BODY, True)
    away = float(weights @ answers.shares[:, AWAY]) / area
    return Proposals(*_slots(*near, *wide, ends, crop.distance), area, away)


@kernel
def _slots(
    near: Array, near_sizes: Array, wide: Array, wide_sizes: Array, ends: Array, distance: float
) -> tuple[Array, Array, Array]:
    places, cues = np.zeros((15, SLOTS, 3)), np.zeros((15, SLOTS, 3))
    counts = np.zeros(15, np.int64)
    for joint in range(15):
        own, count = places[joint], 0
        near_size, wide_size = near_sizes[joint], wide_sizes[joint]
        for peaks in (
            modes(near[joint], near_size, _NEAR_RADIUS, _NEAR_SLOTS, _SEEDS),
            modes(wide[joint], wide_size, _WIDE_RADIUS, _WIDE_SLOTS, _SEEDS),
        ):
            for peak in peaks:
                if not is_near(own[:count], peak[0], peak[1], peak[2], 0.05):
                    own[count, 0], own[count, 1], own[count, 2] = peak[0], peak[1], peak[2]
                    count += 1
        best = 0.0
        for end in ends[: len(ends) * _IS_LIMB_END[joint]]:
            density = shifted(wide[joint], wide_size, end[0], end[1], end[2], 2 * _WIDE_RADIUS)[3]
            if density > best and not is_near(own[:count], end[0], end[1], end[2], 0.07):
                own[count, 0], own[count, 1], own[count, 2] = end[0], end[1], end[2]
                best, cues[joint, count, FROM_SEGMENT] = density, 1.0
        count += best > 0
        if count == 0:
            own[0, 2], count = distance, 1
        for slot in range(count):
            x, y, z = own[slot, 0], own[slot, 1], own[slot, 2]
            cues[joint, slot, NEAR] = math.log1p(
                shifted(near[joint], near_size, x, y, z, _NEAR_RADIUS)[3] / _FLOOR
            )
            cues[joint, slot, WIDE] = math.log1p(
                shifted(wide[joint], wide_size, x, y, z, _WIDE_RADIUS)[3] / _FLOOR
            )
        counts[joint] = count
    return places, cues, counts
