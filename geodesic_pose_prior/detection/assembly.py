"""One body from a candidate's proposals."""

from typing import NamedTuple

import numpy as np

from ..body import joints as j
from ..common.arrays import Array
from .candidates import Candidate
from .features import Features, features_of
from .model import PoseLikelihood, Scorer, odds, poses_of
from .parse import best_parse, link_features, terms_of
from .parts import part_scores, refined
from .proposals import SLOTS

_JOINTS = np.arange(15)
_UNSCORED = np.zeros((len(j.LINKS), SLOTS, SLOTS))


class Body(NamedTuple):
    """Joints in the optical frame, with their sides as seen. `person` and `away` are log-odds."""

    joints: Array
    confidence: Array
    person: float
    away: float

    def skeleton(self, id: int, faces_away: bool) -> j.Skeleton:
        order = j.OTHER_SIDE if faces_away else _JOINTS
        return j.Skeleton(id, self.joints[order], self.confidence[order])


def links_of(candidate: Candidate, scorer: Scorer) -> Array:
    proposals = candidate.proposals
    scores = (
        part_scores(candidate.crop.view, proposals, scorer.parts)
        if scorer.parts.any()
        else _UNSCORED
    )
    return link_features(proposals.places, scores)


def assembled(
    candidate: Candidate, scorer: Scorer, prior: PoseLikelihood, assembly: str
) -> tuple[Array, Features]:
    """Joints in the crop's frame, and what speaks for them."""
    proposals, links = candidate.proposals, links_of(candidate, scorer)
    terms, level = terms_of(proposals, links, scorer.tree), proposals.places @ candidate.to_level
    choice = terms.joints.argmax(axis=1) if assembly == "votes" else best_parse(terms)
    if assembly == "sampling":
        from .sampling import best_sample

        choice = best_sample(terms, choice, level, prior, scorer.prior[0])
    likelihoods = prior.by_facing(poses_of(level[None, _JOINTS, choice]))
    features = features_of(candidate, links, terms, choice, likelihoods)
    return proposals.places[_JOINTS, choice], features


def body_of(candidate: Candidate, scorer: Scorer, prior: PoseLikelihood, assembly: str) -> Body:
    joints, features = assembled(candidate, scorer, prior, assembly)
    confidence = 0.5 + 0.5 * np.tanh((features.joints * scorer.joints).sum(axis=1) / 2)
    joints = refined(candidate.crop.view, joints, scorer.refinement)
    joints = j.with_neck_and_torso(joints @ candidate.to_optical)
    person = odds(features.person, scorer.person_hidden, scorer.person)
    return Body(
        joints, confidence, person, odds(features.facing, scorer.facing_hidden, scorer.facing)
    )
