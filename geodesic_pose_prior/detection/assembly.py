"""One body from a candidate's proposals."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..arrays import Array
from ..body import joints as j
from .candidates import Candidate
from .cues import Cues, cues_of
from .likelihood import PoseLikelihood, poses_of
from .model import Judge, odds
from .parse import Terms, best_parse, link_cues, terms_of
from .parts import part_scores
from .proposals import SLOTS
from .refinement import refined
from .sampling import best_sample

_JOINTS = np.arange(15)
_UNSCORED = np.zeros((len(j.LINKS), SLOTS, SLOTS))

ASSEMBLERS: dict[str, Callable[[Terms, Array, PoseLikelihood, float], Array]] = {
    "parse": lambda terms, *_: best_parse(terms),
    "sampling": best_sample,
    "votes": lambda terms, *_: terms.joints.argmax(axis=1),
}


class Body(NamedTuple):
    """Joints in the optical frame, with their sides as seen. `person` and `away` are log-odds."""

    joints: Array
    confidence: Array
    person: float
    away: float

    def skeleton(self, id: int, faces_away: bool) -> j.Skeleton:
        order = j.OTHER_SIDE if faces_away else _JOINTS
        return j.Skeleton(id, self.joints[order], self.confidence[order])


def links_of(candidate: Candidate, judge: Judge) -> Array:
    proposals = candidate.proposals
    scores = (
        part_scores(candidate.crop.view, proposals, judge.parts) if judge.parts.any() else _UNSCORED
    )
    return link_cues(proposals.places, scores)


def assembled(
    candidate: Candidate, judge: Judge, prior: PoseLikelihood, assembly: str
) -> tuple[Array, Cues]:
    """Joints in the crop's frame, and what speaks for them."""
    proposals, links = candidate.proposals, links_of(candidate, judge)
    terms, level = terms_of(proposals, links, judge.tree), proposals.places @ candidate.to_level
    choice = ASSEMBLERS[assembly](terms, level, prior, judge.prior[0])
    likelihoods = prior.by_facing(poses_of(level[None, _JOINTS, choice]))
    cues = cues_of(
        candidate.crop.view, proposals, links, terms, choice, candidate.density, likelihoods
    )
    return proposals.places[_JOINTS, choice], cues


def body_of(candidate: Candidate, judge: Judge, prior: PoseLikelihood, assembly: str) -> Body:
    joints, cues = assembled(candidate, judge, prior, assembly)
    confidence = 0.5 + 0.5 * np.tanh((cues.joints * judge.joints).sum(axis=1) / 2)
    joints = refined(candidate.crop.view, joints, judge.refinement)
    joints = j.with_neck_and_torso(joints @ candidate.to_optical)
    person = odds(cues.person, judge.person_hidden, judge.person)
    return Body(joints, confidence, person, odds(cues.facing, judge.facing_hidden, judge.facing))
