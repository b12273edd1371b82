"""Fits the gate that weighs the guesses at an unseen limb, by hiding limbs that a sensor saw."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.optimize import minimize
from scipy.special import softmax
from tqdm import tqdm

from ..body.bones import INDEPENDENT_JOINTS
from ..body.joints import LIMBS, Skeleton
from ..common.arrays import Array
from ..tracking.filter.body_filter import BodyFilter
from ..tracking.filter.measurement import validated
from ..tracking.filter.recall import N_GATE_CUES, N_GUESSES
from ..tracking.prior.pose_prior import PosePrior
from ..tracking.state import STATE_LIMBS

_HIDDEN = *LIMBS[:, 1:], *LIMBS[:, 1:], *LIMBS[:, 2:], *[LIMBS[2:, 1:].ravel()] * 3
_SEEN_S, _HIDDEN_S = (0.7, 3.0), (0.1, 6.0)
_PASSES, _MIN_SAMPLES, _RIDGE = 2, 5000, 1e-3


def fit_gate(clips: Sequence[tuple[Array, Array]], seed: int) -> Array:
    """From each clip's times and level joints, as a sensor reports them."""
    rng, prior = np.random.default_rng(seed), PosePrior.load()
    takes = tqdm([*clips] * _PASSES, "Tracking", unit=" takes")
    rows = [row for time, joints in takes for row in _samples(time, joints, prior, rng)]
    if len(rows) < _MIN_SAMPLES:
        raise ValueError(f"only {len(rows)} joints are usable, and {_MIN_SAMPLES} are needed")
    is_leg, cues, errors = map(np.array, zip(*rows, strict=True))
    return np.array([_fitted(cues[own], errors[own]) for own in (~is_leg, is_leg)])


def _samples(
    time: Array, joints: Array, prior: PosePrior, rng: np.random.Generator
) -> Iterator[tuple[bool, Array, Array]]:
    """Of each hidden joint: whether it is a leg's, its cues, and the error of each guess."""
    shown, end, body = joints.copy(), time[0], None
    while (start := end + rng.uniform(*_SEEN_S)) < time[-1]:
        end = start + np.exp(rng.uniform(*np.log(_HIDDEN_S)))
        shown[slice(*np.searchsorted(time, (start, end))), _HIDDEN[rng.integers(len(_HIDDEN))]] = (
            np.nan
        )
    for dt, given, truth in zip(
        np.diff(time), shown[1:], joints[1:, INDEPENDENT_JOINTS], strict=True
    ):
        if not (measurement := validated(Skeleton(1, given), np.eye(3))) or not 0 < dt < 1:
            body = None
        elif body is None:
            body = BodyFilter(prior, measurement, adapts=True)
        else:
            body.predict(dt)
            body.update(measurement)
            memory = body.output.memory
            is_scored = np.isnan(measurement.positions[:, 0]) & np.isfinite(truth[:, 0])
            for joint in np.flatnonzero(is_scored * memory.cues[:, 0]):
                errors = memory.guesses[joint] - truth[joint]
                yield joint in STATE_LIMBS[2:], memory.cues[joint].copy(), errors


def _fitted(cues: Array, errors: Array) -> Array:
    """The weights W that minimise the mean of sqrt |sum_g softmax(W c)_g e_g|.

    The root keeps a few wild movements from deciding how all the calm ones are treated.
    """

    def loss(flat: Array) -> tuple[float, Array]:
        shares = softmax(cues @ flat.reshape(N_GUESSES, N_GATE_CUES).T, axis=1)
        blended = np.einsum("ng,nga->na", shares, errors)
        squares = (blended**2).sum(axis=1) + 1e-4
        slopes = np.einsum("na,nga->ng", blended, errors - blended[:, None])
        gradient = (shares * slopes * squares[:, None] ** -0.75 / 2).T @ cues / len(cues)
        penalty = _RIDGE * flat / flat.size
        return (squares**0.25).mean() + penalty @ flat / 2, gradient.ravel() + penalty

    best = minimize(loss, np.zeros(N_GUESSES * N_GATE_CUES), jac=True, method="L-BFGS-B")
    return best.x.reshape(N_GUESSES, N_GATE_CUES)
