"""What speaks for an assembled body: that it is a person, which way it faces, and each joint."""

import math
from typing import NamedTuple

import numpy as np

from ..arrays import Array
from ..body import joints as j
from ..compiled import kernel
from ..depth.view import NO_READING, OUTSIDE, View, depth_towards
from .parse import Terms
from .proposals import NEAR, WIDE, Proposals

N_JOINT_CUES, N_FACING_CUES = 12, 4 * 15 + 5
N_PERSON_CUES = 5 * 15 + 6

_PERSON_COLUMNS = [0, 1, 2, 3, 7]
_LINK_OF = np.array([0, 1, 1, *range(2, 14)])


class Cues(NamedTuple):
    """The inputs of three classifiers. Each ends with a constant."""

    person: Array
    facing: Array
    joints: Array


def cues_of(
    view: View, proposals: Proposals, links: Array, terms: Terms, choice: Array, density: float,
    likelihoods: tuple[float, float],
) -> Cues:  # fmt: skip
    """`density` is the torso's first votes, and `likelihoods` the pose's for each facing."""
    joints = _joint_cues(view, proposals, links, terms.joints, choice)
    towards, away = likelihoods
    plausibility = math.asinh(max(towards, away) / 10)
    whole = (
        math.log(density + 0.1),
        math.sqrt(density),
        math.log(proposals.area),
        proposals.area / 500,
    )
    seen_away = math.log((proposals.away + 0.02) / (1.02 - proposals.away))
    places = proposals.places[np.arange(15), choice]
    turns = np.abs(
        places[[j.LEFT_SHOULDER, j.LEFT_HIP], 2] - places[[j.RIGHT_SHOULDER, j.RIGHT_HIP], 2]
    )
    facing = (
        (places - places[j.TORSO]).ravel(),
        joints[:, 0],
        turns,
        (seen_away, math.asinh(away - towards), 1),
    )
    return Cues(
        np.append(joints[:, _PERSON_COLUMNS], (*whole, plausibility, 1)),
        np.concatenate(facing),
        joints,
    )


@kernel
def _joint_cues(
    view: View, proposals: Proposals, links: Array, scores: Array, choice: Array
) -> Array:
    cues = np.ones((15, N_JOINT_CUES))
    for joint in range(15):
        slot, parent, link = choice[joint], j.PARENTS[joint], _LINK_OF[joint]
        place, own = proposals.places[joint, slot], cues[joint]
        between = links[link, choice[j.LINKS[link, 0]], choice[j.LINKS[link, 1]]]
        own[0], own[1] = proposals.cues[joint, slot, NEAR], proposals.cues[joint, slot, WIDE]
        own[2], own[3] = between[0], min(between[1] + between[2], 2.0)
        rival = -np.inf
        for other in range(proposals.counts[joint]):
            apart = 0.0
            for axis in range(3):
                apart += (proposals.places[joint, other, axis] - place[axis]) ** 2
            if apart > 0.15**2:
                rival = max(rival, scores[joint, other])
        own[4] = min(max(scores[joint, slot] - rival, -1.0), 2.0)
        own[5] = proposals.cues[parent, choice[parent], NEAR]
        reading = depth_towards(view, place[0], place[1], place[2])
        behind = place[2] - 0.001 * reading
        own[6], own[7] = reading == NO_READING, reading == OUTSIDE or behind > 0.35
        own[8], own[9] = 0.18 < behind <= 0.35, reading < NO_READING and behind < -0.08
        own[10] = proposals.cues[j.OTHER_SIDE[joint], choice[j.OTHER_SIDE[joint]], NEAR]
    return cues
