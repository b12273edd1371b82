"""The stages after the forests, trained on what the forests propose for images they never saw."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..arrays import Array
from ..body import joints as j
from ..body.bones import POSE_SPACE
from ..body.level import random_tilts
from ..detection.assembly import assembled, links_of
from ..detection.candidates import Candidate, candidates_in
from ..detection.forest import Forest
from ..detection.likelihood import PoseLikelihood, poses_of
from ..detection.model import N_HIDDEN, Judge
from ..detection.parse import Terms, best_parse, features_of, terms_of
from ..detection.parts import N_FEATURES, describe
from ..detection.refinement import clues
from ..mixture import Components
from ..mixture.estimators import GeodesicMixture
from ..simulation.poses import Poses
from ..simulation.rooms import Shot
from .classifiers import logistic, network, ridge, rvm, svm
from .examples import looked_at
from .labels import LEAST_VISIBLE

RIGHT = 0.15  # Metres. A joint's confidence is the chance that it is this near the truth.

_PART_RIGHT, _PART_WRONG = 0.09, 0.16
_CLEAR, _CORRECTABLE = 0.2, 0.2
_ROUNDS = 3
_PRIOR_COMPONENTS, _PRIOR_WEIGHTS, _PRIOR_TRIALS = 12, (0.01, 0.03, 0.06, 0.12), 1000
_CLASSIFIERS = {"svm": svm, "rvm": rvm}


class Case(NamedTuple):
    """`joints` are the truth in the crop's frame, or None for furniture."""

    candidate: Candidate
    joints: Array | None
    away: bool


def cases_of(
    shots: Iterator[Shot], rng: np.random.Generator, finder: Forest, poser: Forest
) -> Iterator[Case]:
    for shot in shots:
        scene, truth = looked_at(shot, rng)
        for candidate in candidates_in(scene, finder, poser):
            trunk = candidate.proposals.places[: j.TORSO + 1, 0] @ candidate.to_optical
            if (person := truth.match(trunk[j.TORSO])) is None:
                # A poor fit to a real person is no example of furniture.
                if _gaps(trunk[:, None, None], truth.joints).min(initial=np.inf) > _CLEAR:
                    yield Case(candidate, None, False)
            elif truth.areas[person] > LEAST_VISIBLE:
                yield Case(
                    candidate, truth.joints[person] @ candidate.to_optical.T, truth.away[person]
                )


def fit_prior(poses: Poses, count: int, rng: np.random.Generator) -> PoseLikelihood:
    joints = np.array([poses.draw(rng)[0] for _ in range(count)]) @ random_tilts(count, rng)
    joints += rng.normal(0, 0.02, joints.shape)
    mixture = GeodesicMixture(
        POSE_SPACE, _PRIOR_COMPONENTS, max_iter=20, random_state=rng, progress=None
    )
    halves = [
        mixture.fit(poses_of(own).reshape(count, -1)).components_
        for own in (joints, joints[:, j.OTHER_SIDE])
    ]
    return PoseLikelihood(Components.joined(halves, [0.5, 0.5]))


def fit_judge(
    cases: list[Case], part_scores: str, prior: PoseLikelihood, rng: np.random.Generator
) -> Judge:
    people, judge = [(c.candidate, c.joints) for c in cases if c.joints is not None], Judge.blank()
    if not people:
        raise ValueError("the forests found nobody in new images; train on more of them")
    if part_scores in _CLASSIFIERS:
        parts = [
            _CLASSIFIERS[part_scores](*_part_rows(cases, link, rng)) for link in range(len(j.LINKS))
        ]
        judge = judge._replace(parts=np.array(parts))
    judge = judge._replace(tree=_tree_weights(people, judge))
    trials = [judge._replace(prior=np.array([weight])) for weight in _PRIOR_WEIGHTS]
    judge = min(trials, key=lambda trial: _sampling_loss(people[:_PRIOR_TRIALS], trial, prior))

    joints, cues = zip(
        *(assembled(case.candidate, judge, prior, "parse") for case in cases), strict=True
    )
    persons, facings, joint_cues = map(np.array, zip(*cues, strict=True))
    real = np.array([case.joints is not None for case in cases])
    is_right = (
        np.linalg.norm(np.array(joints)[real] - [truth for _, truth in people], axis=2) < RIGHT
    )
    person_hidden, person = network(persons, real, N_HIDDEN)
    facing_hidden, facing = network(
        facings[real], np.array([case.away for case in cases])[real], N_HIDDEN
    )
    return judge._replace(
        refinement=_refinement(people, np.array(joints)[real]),
        person_hidden=person_hidden,
        person=person,
        facing_hidden=facing_hidden,
        facing=facing,
        joints=np.array([logistic(joint_cues[real, n], is_right[:, n]) for n in range(15)]),
    )


def _refinement(people: list[tuple[Candidate, Array]], found: Array) -> Array:
    """From the joints that are nearly right, since no small step mends the others."""
    views, truths = [own.crop.view for own, _ in people], np.array([truth for _, truth in people])
    rows, axes = map(np.array, zip(*map(clues, views, found), strict=True))
    steps = np.einsum("nlij,nlj->lni", axes, (truths - found)[:, j.LINKS[:, 1]])
    near = np.linalg.norm(steps, axis=2) < _CORRECTABLE
    return np.array([ridge(rows[own, n], steps[n, own]) for n, own in enumerate(near)])


def _part_rows(cases: list[Case], link: int, rng: np.random.Generator) -> tuple[Array, Array]:
    """For each case, a right proposal for the part and a wrong one, where there are such."""
    rows, labels, ends = [], [], j.LINKS[link]
    for candidate, joints, _ in cases:
        starts, stops = (
            candidate.proposals.places[n, : candidate.proposals.counts[n]] for n in ends
        )
        errors = np.full((len(starts), len(stops)), np.inf)
        if joints is not None:
            errors = np.maximum(
                _gaps(starts, joints[ends[0]])[:, None], _gaps(stops, joints[ends[1]])
            )
        possible = _gaps(starts[:, None], stops) < 0.6
        for label, kind in ((True, errors < _PART_RIGHT), (False, errors > _PART_WRONG)):
            if len(pairs := np.argwhere(kind & possible)):
                first, second = pairs[rng.integers(len(pairs))]
                rows.append(np.empty(N_FEATURES))
                describe(candidate.crop.view, link, starts[first], stops[second], rows[-1])
                labels.append(label)
    return np.reshape(rows, (-1, N_FEATURES)), np.array(labels, bool)


def _tree_weights(people: list[tuple[Candidate, Array]], judge: Judge) -> Array:
    """A linear SVM ranks the rightest body above the wrong ones that the weights so far prefer."""
    weights = np.concatenate([np.tile((0.3, 0.3, 0), 15), np.tile((0, -0.3, -0.3), len(j.LINKS))])
    links, differences = [links_of(candidate, judge) for candidate, _ in people], []
    for _ in range(_ROUNDS):
        for (candidate, truth), own in zip(people, links, strict=True):
            proposals = candidate.proposals
            terms = terms_of(proposals, own, weights)
            losses = _losses(proposals.places, truth[:, None])
            right = best_parse(Terms(terms.joints - 30 * losses, terms.links))
            wrong = best_parse(Terms(terms.joints + losses, terms.links))
            # Limb by limb, since one limb's error would hide among the others' scores.
            for part in (np.setdiff1d(range(15), j.LIMBS[:, 1:]), *j.LIMBS[:, 1:]):
                if (losses[part, wrong[part]] - losses[part, right[part]]).sum() > 0.5:
                    mixed = right.copy()
                    mixed[part] = wrong[part]
                    differences.append(
                        features_of(proposals, own, right) - features_of(proposals, own, mixed)
                    )
        signs = np.resize([1, -1], len(differences))
        fitted = svm(
            np.reshape(differences, (-1, len(weights))) * signs[:, None], signs > 0, cost=0.1
        )
        weights = np.where(fitted == 0, weights, fitted)
    return weights


def _sampling_loss(
    people: list[tuple[Candidate, Array]], judge: Judge, prior: PoseLikelihood
) -> float:
    return sum(
        _losses(assembled(own, judge, prior, "sampling")[0], truth).sum() for own, truth in people
    )


def _losses(places: Array, truth: Array) -> Array:
    return np.clip((_gaps(places, truth) - 0.05) / 0.12, 0, 1)


def _gaps(first: Array, second: Array) -> Array:
    return np.sqrt(((first - second) ** 2).sum(axis=-1))
