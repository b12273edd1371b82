"""The stages after the forests, trained on what the forests propose for images they never saw."""

import warnings
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.special import expit
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier
from sklearn.svm import LinearSVC

from ...body import joints as j
from ...common.arrays import Array
from ...detection.forests.assembly import assembled, links_of
from ...detection.forests.candidates import Candidate, candidates_in
from ...detection.forests.forest import Forest
from ...detection.forests.model import N_HIDDEN, Scorer
from ...detection.forests.parse import Terms, best_parse, terms_of, tree_features
from ...detection.forests.parts import N_PART_FEATURES, describe, refinement_features
from ...detection.likelihood import PoseLikelihood
from ...simulation.rooms import Shot
from .examples import MIN_VISIBLE_M2, looked_at

_RIGHT_M = 0.15  # A joint's confidence is the chance that it is this near the truth.

_PART_RIGHT_M, _PART_WRONG_M = 0.09, 0.16
_CLEAR_M, _CORRECTABLE_M = 0.2, 0.2
_MINING_ROUNDS = 3
_PRIOR_WEIGHTS, _PRIOR_TRIALS = (0.01, 0.03, 0.06, 0.12), 1000

_RVM_ROUNDS, _IRRELEVANT_PRECISION = 40, 1e4
_NETWORK_ROWS = 500_000  # Shown to it in all.
_RIDGE = 50.0


class Case(NamedTuple):
    """`joints` are the truth in the crop's frame, or None for furniture."""

    candidate: Candidate
    joints: Array | None
    away: bool


def cases_of(
    shots: Iterator[Shot], rng: np.random.Generator, torso_forest: Forest, joint_forest: Forest
) -> Iterator[Case]:
    for shot in shots:
        foreground, truth = looked_at(shot, rng)
        for candidate in candidates_in(foreground, torso_forest, joint_forest):
            trunk = candidate.proposals.places[: j.TORSO + 1, 0] @ candidate.to_optical
            if (person := truth.match(trunk[j.TORSO])) is None:
                # A poor fit to a real person is no example of furniture.
                if _gaps(trunk[:, None, None], truth.joints).min(initial=np.inf) > _CLEAR_M:
                    yield Case(candidate, None, False)
            elif truth.areas[person] > MIN_VISIBLE_M2:
                yield Case(
                    candidate, truth.joints[person] @ candidate.to_optical.T, truth.away[person]
                )


def fit_scorer(
    cases: list[Case], part_scores: str, prior: PoseLikelihood, rng: np.random.Generator
) -> Scorer:
    people, scorer = (
        [(c.candidate, c.joints) for c in cases if c.joints is not None],
        Scorer.blank(),
    )
    if not people:
        raise ValueError("the forests found nobody in new images; train on more of them")
    if classifier := {"svm": svm, "rvm": rvm}.get(part_scores):
        parts = [classifier(*_part_rows(cases, link, rng)) for link in range(len(j.LINKS))]
        scorer = scorer._replace(parts=np.array(parts))
    scorer = scorer._replace(tree=_tree_weights(people, scorer))
    trials = [scorer._replace(prior=np.array([weight])) for weight in _PRIOR_WEIGHTS]
    scorer = min(trials, key=lambda trial: _sampling_loss(people[:_PRIOR_TRIALS], trial, prior))

    joints, features = zip(
        *(assembled(case.candidate, scorer, prior, "parse") for case in cases), strict=True
    )
    persons, facings, joint_features = map(np.array, zip(*features, strict=True))
    real = np.array([case.joints is not None for case in cases])
    is_right = (
        np.linalg.norm(np.array(joints)[real] - [truth for _, truth in people], axis=2) < _RIGHT_M
    )
    person_hidden, person = network(persons, real, N_HIDDEN)
    facing_hidden, facing = network(
        facings[real], np.array([case.away for case in cases])[real], N_HIDDEN
    )
    return scorer._replace(
        refinement=_refinement(people, np.array(joints)[real]),
        person_hidden=person_hidden,
        person=person,
        facing_hidden=facing_hidden,
        facing=facing,
        joints=np.array([logistic(joint_features[real, n], is_right[:, n]) for n in range(15)]),
    )


def _refinement(people: list[tuple[Candidate, Array]], found: Array) -> Array:
    """From the joints that are nearly right, since no small step mends the others."""
    views, truths = [own.crop.view for own, _ in people], np.array([truth for _, truth in people])
    rows, axes = map(np.array, zip(*map(refinement_features, views, found), strict=True))
    steps = np.einsum("nlij,nlj->lni", axes, (truths - found)[:, j.LINKS[:, 1]])
    near = np.linalg.norm(steps, axis=2) < _CORRECTABLE_M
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
        for label, kind in ((True, errors < _PART_RIGHT_M), (False, errors > _PART_WRONG_M)):
            if len(pairs := np.argwhere(kind & possible)):
                first, second = pairs[rng.integers(len(pairs))]
                rows.append(np.empty(N_PART_FEATURES))
                describe(candidate.crop.view, link, starts[first], stops[second], rows[-1])
                labels.append(label)
    return np.reshape(rows, (-1, N_PART_FEATURES)), np.array(labels, bool)


def _tree_weights(people: list[tuple[Candidate, Array]], scorer: Scorer) -> Array:
    """A linear SVM ranks the rightest body above the wrong ones that the weights so far prefer."""
    weights = np.concatenate([np.tile((0.3, 0.3, 0), 15), np.tile((0, -0.3, -0.3), len(j.LINKS))])
    links, differences = [links_of(candidate, scorer) for candidate, _ in people], []
    for _ in range(_MINING_ROUNDS):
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
                        tree_features(proposals, own, right) - tree_features(proposals, own, mixed)
                    )
        signs = np.resize([1, -1], len(differences))
        fitted = svm(
            np.reshape(differences, (-1, len(weights))) * signs[:, None], signs > 0, cost=0.1
        )
        weights = np.where(fitted == 0, weights, fitted)
    return weights


def _sampling_loss(
    people: list[tuple[Candidate, Array]], scorer: Scorer, prior: PoseLikelihood
) -> float:
    return sum(
        _losses(assembled(own, scorer, prior, "sampling")[0], truth).sum() for own, truth in people
    )


def _losses(places: Array, truth: Array) -> Array:
    return np.clip((_gaps(places, truth) - 0.05) / 0.12, 0, 1)


def _gaps(first: Array, second: Array) -> Array:
    return np.sqrt(((first - second) ** 2).sum(axis=-1))


def svm(rows: Array, is_right: Array, cost: float = 0.02) -> Array:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        model = LinearSVC(C=cost, dual=False, fit_intercept=False)
        return model.fit(*_with_both_kinds(rows, is_right)).coef_[0]


def logistic(rows: Array, is_right: Array) -> Array:
    model = LogisticRegression(C=0.3, fit_intercept=False, solver="liblinear", random_state=0)
    return model.fit(*_with_both_kinds(rows, is_right)).coef_[0]


def network(rows: Array, is_right: Array, size: int) -> tuple[Array, Array]:
    """A hidden layer of rectifiers, and the output's weights and bias. The last column is one."""
    centre, scale = rows.mean(axis=0), rows.std(axis=0) + 0.01
    model = MLPClassifier(
        hidden_layer_sizes=(size,),
        alpha=0.1,
        max_iter=_NETWORK_ROWS // len(rows) + 1,
        random_state=0,
    )
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)  # It is stopped early on purpose.
        model.fit(*_with_both_kinds((rows - centre) / scale, is_right))
    hidden = model.coefs_[0] / scale[:, None]
    hidden[-1] += model.intercepts_[0] - centre @ hidden
    return hidden, np.append(model.coefs_[1], model.intercepts_[1])


def ridge(rows: Array, targets: Array) -> Array:
    return np.linalg.solve(rows.T @ rows + _RIDGE * np.eye(rows.shape[1]), rows.T @ targets)


def rvm(rows: Array, is_right: Array) -> Array:
    """A relevance vector machine (Tipping, 2001) on the features: sparse, and gives log-odds.

    Each weight has its own prior precision, which the evidence drives to infinity for most.
    """
    weights, precisions = np.zeros(rows.shape[1]), np.ones(rows.shape[1])
    for _ in range(_RVM_ROUNDS):
        kept = precisions < _IRRELEVANT_PRECISION
        own, chances = rows[:, kept], expit(rows @ weights)
        scaled = own * np.sqrt(chances * (1 - chances))[:, None]
        covariance = np.linalg.inv(scaled.T @ scaled + np.diag(precisions[kept]))
        weights[kept] += covariance @ (
            own.T @ (is_right - chances) - precisions[kept] * weights[kept]
        )
        determined = 1 - precisions[kept] * covariance.diagonal()
        precisions[kept] = np.maximum(determined / (weights[kept] ** 2 + 1e-12), 0.1)
        weights[precisions >= _IRRELEVANT_PRECISION] = 0
    return weights


def _with_both_kinds(rows: Array, is_right: Array) -> tuple[Array, Array]:
    """Rows of zeros change no weight, and let a small training set lack one of the classes."""
    return np.vstack([rows, np.zeros((2, rows.shape[1]))]), np.append(is_right, [False, True])
