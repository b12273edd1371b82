"""One body from a candidate's proposals."""

import numpy as np

from ...body import joints as j
from ...common.arrays import Array
from ..body import Body
from ..likelihood import PoseLikelihood, poses_of
from .candidates import Candidate
from .features import Features, features_of
from .model import Scorer, odds
from .parse import best_parse, link_features, terms_of
from .parts import part_scores, refined
from .proposals import SLOTS

_JOINTS = np.arange(15)
_FRONT_BIAS_NATS = 0.9  # Most people face the camera, so the odds lean that way even for a back.
_PROFILE_SINE = 0.8  # Beyond it, either side may be seen as the left, and the odds say nothing.
_UNSCORED = np.zeros((len(j.LINKS), SLOTS, SLOTS))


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
    away = odds(features.facing, scorer.facing_hidden, scorer.facing)
    body = Body(joints, confidence, person, -away - _FRONT_BIAS_NATS)
    if body.profile > _PROFILE_SINE:
        body = body._replace(sides=0.0)
    return body.swapped() if away > 0 else body
