"""A few places for each joint of one candidate.

Sides here are as seen: "left" is the side that would be the left if the person faced the camera.
A depth image says little about facing, so that is settled once, for the whole body.
"""

import math
from typing import NamedTuple

import numpy as np

from ...body import joints as j
from ...common.arrays import Array
from ...common.jit import kernel
from ..voting import DENSITY, is_near, modes, shifted
from .crop import CELL_PX, Crop, coarse_pixels, fine_pixels
from .forest import AWAY, BODY, Forest, Votes, gathered

# Each joint's slots: peaks of the votes from nearby pixels, of all votes, and ends of segments.
_NEAR_SLOTS, _WIDE_SLOTS, _SEGMENT_SLOTS = 3, 2, 1
SLOTS = _NEAR_SLOTS + _WIDE_SLOTS + _SEGMENT_SLOTS
NEAR, WIDE, FROM_SEGMENT = range(3)

_MIN_AREA_PX = 70.0  # In pixels of the checkerboard, each of 8 square centimetres.

_NEAR_VOTE_M, _WIDE_VOTE_M = 0.16, 3.0
_NEAR_RADIUS_M, _WIDE_RADIUS_M, _SEEDS = 0.11, 0.15, 16
_MIN_BODY_SHARE, _SEGMENT_SHARE = 0.25, 0.4
_SAME_PEAK_M, _SAME_END_M = 0.05, 0.07
_DENSITY_FLOOR = 0.02  # Of a density, before its log is taken.
_IS_LIMB_END = np.isin(np.arange(15), j.LIMBS[:, 1:])


class Proposals(NamedTuple):
    """`places` and `features` are (15, SLOTS, 3). Only `counts` (15,) slots are used.

    `area` is how much of the crop is this body, and `away` the share that seems to face away.
    """

    places: Array
    features: Array
    counts: Array
    area: float
    away: float


def propose(joint_forest: Forest, crop: Crop, use_segments: bool, least: float) -> Proposals | None:
    """None if, at a glance, less than the `least` area of the crop looks like a body."""
    view, distance = crop.view, crop.distance
    glance = joint_forest.ask(view, coarse_pixels(view.depth, distance), distance, trees=2)
    if (glance.shares[:, BODY] ** 2).sum() * CELL_PX**2 / 2 < max(least, _MIN_AREA_PX):
        return None
    around = glance.pixels[glance.shares[:, BODY] > _MIN_BODY_SHARE]
    answers = joint_forest.ask(view, fine_pixels(view.depth, distance, around), distance)
    weights = answers.shares[:, BODY] ** 2
    if (area := float(weights.sum())) < _MIN_AREA_PX:
        return None
    ends = np.empty((0, 3))
    if use_segments:
        from .segments import segment_ends

        ends = segment_ends(crop.view, answers.pixels[answers.shares[:, BODY] > _SEGMENT_SHARE])
    near = gathered(answers, joint_forest.votes, _NEAR_VOTE_M, _MIN_BODY_SHARE, False)
    wide = gathered(answers, joint_forest.votes, _WIDE_VOTE_M, _MIN_BODY_SHARE, True)
    away = float(weights @ answers.shares[:, AWAY]) / area
    return Proposals(*_slots(near, wide, ends, crop.distance), area, away)


@kernel
def _slots(
    near_votes: Votes, wide_votes: Votes, ends: Array, distance: float
) -> tuple[Array, Array, Array]:
    """Each joint's modes and its best-supported segment end, with ln(1 + density / floor)."""
    places, features = np.zeros((15, SLOTS, 3)), np.zeros((15, SLOTS, 3))
    counts = np.zeros(15, np.int64)
    for joint in range(15):
        own, count, best = places[joint], 0, 0.0
        near, n_near = near_votes.rows[joint], near_votes.counts[joint]
        wide, n_wide = wide_votes.rows[joint], wide_votes.counts[joint]
        for peaks in (
            modes(near, n_near, _NEAR_RADIUS_M, _NEAR_SLOTS, _SEEDS),
            modes(wide, n_wide, _WIDE_RADIUS_M, _WIDE_SLOTS, _SEEDS),
        ):
            for x, y, z, _ in peaks:
                if not is_near(own[:count], x, y, z, _SAME_PEAK_M):
                    own[count, 0], own[count, 1], own[count, 2] = x, y, z
                    count += 1
        if _IS_LIMB_END[joint]:
            for x, y, z in ends:
                density = shifted(wide, n_wide, x, y, z, 2 * _WIDE_RADIUS_M)[DENSITY]
                if density > best and not is_near(own[:count], x, y, z, _SAME_END_M):
                    own[count, 0], own[count, 1], own[count, 2] = x, y, z
                    best, features[joint, count, FROM_SEGMENT] = density, 1.0
        count += best > 0
        if count == 0:
            own[0, 2], count = distance, 1
        for slot, (x, y, z) in enumerate(own[:count]):
            near_density = shifted(near, n_near, x, y, z, _NEAR_RADIUS_M)[DENSITY]
            wide_density = shifted(wide, n_wide, x, y, z, _WIDE_RADIUS_M)[DENSITY]
            features[joint, slot, NEAR] = math.log1p(near_density / _DENSITY_FLOOR)
            features[joint, slot, WIDE] = math.log1p(wide_density / _DENSITY_FLOOR)
        counts[joint] = count
    return places, features, counts
