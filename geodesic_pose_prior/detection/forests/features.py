"""What speaks for an assembled body: that it is a person, which way it faces, and each joint."""

import math
from typing import NamedTuple

import numpy as np

from ...body import joints as j
from ...common.arrays import Array
from ...common.jit import kernel
from ...common.linalg import distance
from ...depth.view import NO_READING, OUTSIDE, View, depth_towards
from .candidates import Candidate
from .parse import Terms
from .proposals import NEAR, WIDE, Proposals

# Each joint's features. A constant follows them.
_NEAR_VOTES, _WIDE_VOTES, _PART_SCORE, _LENGTH_ERROR, _MARGIN, _PARENT_VOTES = range(6)
_IN_HOLE, _HIDDEN, _HALF_HIDDEN, _IN_FREE_SPACE, _TWIN_VOTES = range(6, 11)
_PERSON_COLUMNS = [_NEAR_VOTES, _WIDE_VOTES, _PART_SCORE, _LENGTH_ERROR, _HIDDEN]
N_JOINT_FEATURES, N_FACING_FEATURES, N_PERSON_FEATURES = 12, 4 * 15 + 5, 5 * 15 + 6

_LINK_OF = np.array([0, 1, 1, *range(2, 14)])
_USUAL_AREA_PX = 500
_RIVAL_M, _HIDDEN_M, _HALF_HIDDEN_M, _FREE_SPACE_M = 0.15, 0.35, 0.18, 0.08


class Features(NamedTuple):
    """The inputs of three classifiers. Each ends with a constant."""

    person: Array
    facing: Array
    joints: Array


def features_of(
    candidate: Candidate,
    links: Array,
    terms: Terms,
    choice: Array,
    likelihoods: tuple[float, float],
) -> Features:
    """`likelihoods` are the pose's, facing the camera and facing away."""
    view, proposals, density = candidate.crop.view, candidate.proposals, candidate.density
    joints = _joint_features(view, proposals, links, terms.joints, choice)
    towards, away = likelihoods
    plausibility = math.asinh(max(towards, away) / 10)
    area = proposals.area
    whole = math.log(density + 0.1), math.sqrt(density), math.log(area), area / _USUAL_AREA_PX
    seen_away = math.log((proposals.away + 0.02) / (1.02 - proposals.away))
    places = proposals.places[np.arange(15), choice]
    turns = np.abs(places[j.LIMBS[::2, 0], 2] - places[j.LIMBS[1::2, 0], 2])
    odds = seen_away, math.asinh(away - towards), 1
    facing = np.concatenate(
        [(places - places[j.TORSO]).ravel(), joints[:, _NEAR_VOTES], turns, odds]
    )
    return Features(
        np.append(joints[:, _PERSON_COLUMNS], (*whole, plausibility, 1)), facing, joints
    )


@kernel
def _joint_features(
    view: View, proposals: Proposals, links: Array, scores: Array, choice: Array
) -> Array:
    """(15, N_JOINT_FEATURES). The margin is over the best proposal that is somewhere else."""
    result, votes = np.ones((15, N_JOINT_FEATURES)), proposals.features
    for joint in range(15):
        slot, parent, twin, link = (
            choice[joint],
            j.PARENTS[joint],
            j.OTHER_SIDE[joint],
            _LINK_OF[joint],
        )
        place, own, rival = proposals.places[joint, slot], result[joint], -np.inf
        score, too_long, too_short = links[link, choice[j.LINKS[link, 0]], choice[j.LINKS[link, 1]]]
        for other in range(proposals.counts[joint]):
            if distance(proposals.places[joint, other], place) > _RIVAL_M:
                rival = max(rival, scores[joint, other])
        reading = depth_towards(view, place[0], place[1], place[2])
        behind = place[2] - 0.001 * reading
        own[_NEAR_VOTES], own[_WIDE_VOTES] = votes[joint, slot, NEAR], votes[joint, slot, WIDE]
        own[_PART_SCORE], own[_LENGTH_ERROR] = score, min(too_long + too_short, 2.0)
        own[_MARGIN] = min(max(scores[joint, slot] - rival, -1.0), 2.0)
        own[_PARENT_VOTES] = votes[parent, choice[parent], NEAR]
        own[_TWIN_VOTES] = votes[twin, choice[twin], NEAR]
        own[_IN_HOLE], own[_HIDDEN] = (
            reading == NO_READING,
            reading == OUTSIDE or behind > _HIDDEN_M,
        )
        own[_HALF_HIDDEN] = _HALF_HIDDEN_M < behind <= _HIDDEN_M
        own[_IN_FREE_SPACE] = reading < NO_READING and behind < -_FREE_SPACE_M
    return result
