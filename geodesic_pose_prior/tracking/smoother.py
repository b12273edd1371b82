"""Offline tracking, which also uses the future: a pass each way, and a regression across gaps."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import solveh_banded
from scipy.sparse import diags
from scipy.spatial.distance import cdist

from ..body import bones
from ..body.joints import HIPS, LIMBS, Skeleton
from ..body.level import OPTICAL_UP, Z_UP, level_rotation, levelled, turns
from ..common.arrays import Array
from ..common.clock import FrameClock
from .prior.pose_prior import PosePrior
from .tracker import Tracker

_CUTOFF_HZ = 4.0  # Of the low-pass that hides the seams between the passes.
_SHORTEST_GAP_S, _REGRESSION_SHARE = 0.25, 0.6
_EDGE_FRAMES, _EXAMPLES, _EXAMPLE_STEP = 8, 150, 3  # On each side of a gap.
_VELOCITY_WORTH_S, _HEIGHT_WORTH, _MOSTLY = 0.12, 2.0, 0.9
# The kernel: its squared length over the examples' own spread, and its two lesser terms.
_LENGTH_SHARE, _DRIFT_SHARE, _DRIFT_TIME_S, _NOISE_SHARE = 4.0, 0.005, 2.0, 0.001


class _Pass(NamedTuple):
    """`weights` are inverse variances, and zero where nobody was reported."""

    joints: Array
    weights: Array
    is_seen: Array
    reports: Array


def smooth(
    time: ArrayLike, joints: ArrayLike, up: ArrayLike = OPTICAL_UP, prior: PosePrior | None = None
) -> Array:
    """One person's reported joints (T, 15, 3) at `time` (T,), as past and future show them.

    The result is NaN where nobody could be tracked.
    """
    reports, stamps = levelled(joints, up), np.asarray(time, float)
    if stamps.shape != (len(reports),):
        raise ValueError(f"time needs one number for each of the {len(reports)} frames")
    clock, prior = FrameClock(), prior or PosePrior.load()
    steps = np.array([clock.step(stamp) or 0.0 for stamp in stamps.tolist()])
    result = np.full(reports.shape, np.nan)
    for run in np.split(np.arange(len(steps)), np.flatnonzero(steps == 0))[1:]:
        result[run] = _smoothed(steps[run].cumsum(), reports[run], prior)
    return result @ level_rotation(up)


def _smoothed(time: Array, reports: Array, prior: PosePrior) -> Array:
    forward = _pass(time, reports, prior)
    backward = _Pass(*(own[::-1] for own in _pass(-time[::-1], forward.reports[::-1], prior)))
    weights, result = forward.weights + backward.weights, np.full(reports.shape, np.nan)
    known = np.flatnonzero(weights[:, 0, 0])
    for run in np.split(known, np.flatnonzero(np.diff(known) > 1) + 1):
        joints = (
            sum(own.joints[run] * own.weights[run] for own in (forward, backward)) / weights[run]
        )
        if len(run) > 2:
            is_seen = forward.is_seen[run] | backward.is_seen[run]
            joints = _low_passed(time[run], _with_gaps_regressed(time[run], joints, is_seen))
        result[run] = joints
    return result


def _pass(time: Array, reports: Array, prior: PosePrior) -> _Pass:
    """Of one person's tracks, the newest is the live one."""
    tracker, shape = Tracker(Z_UP, prior), reports.shape[:2]
    own = _Pass(
        np.zeros(reports.shape), np.zeros((*shape, 1)), np.zeros(shape, bool), reports.copy()
    )
    for frame, stamp in enumerate(time.tolist()):
        for person in tracker.update(stamp, [Skeleton(1, reports[frame])])[-1:]:
            own.joints[frame], own.is_seen[frame] = person.joints, person.status == "measured"
            own.weights[frame, :, 0] = 1 / np.einsum("jaa->j", person.covariance)
            if person.is_seen:
                own.reports[frame] = tracker.reports(person.id)
    return own


def _with_gaps_regressed(time: Array, joints: Array, is_seen: Array) -> Array:
    """Move each unseen limb towards what it did, before and after, when the body did the same."""
    turn, result = turns(bones.headings(bones.to_bones(joints))), joints.copy()
    pelvis = joints[:, HIPS].mean(axis=1, keepdims=True)
    poses = (joints - pelvis) @ turn
    rates = _VELOCITY_WORTH_S * np.gradient(_low_passed(time, joints), time, axis=0) @ turn
    for root, *lower in LIMBS:
        is_whole = is_seen[:, lower].all(axis=1)
        whole = np.flatnonzero(is_whole)
        for start, stop in np.flatnonzero(np.diff(np.r_[True, is_whole, True])).reshape(-1, 2):
            if time[stop - 1] - time[start] < _SHORTEST_GAP_S or len(whole) < _EDGE_FRAMES:
                continue
            examples, gap = _examples(whole, int(np.searchsorted(whole, start))), np.r_[start:stop]
            frames, given = np.r_[examples, gap], is_seen[gap].mean(axis=0) > _MOSTLY
            parts = (
                poses[frames][:, given],
                rates[frames][:, given],
                _HEIGHT_WORTH * pelvis[frames, :, 2],
            )
            cues = np.hstack([own.reshape(len(frames), -1) for own in parts])
            offsets = poses[examples][:, lower] - poses[examples, root, None]
            found = _regressed(cues, time[frames], offsets.reshape(-1, 6)).reshape(-1, 2, 3)
            steps = (
                found @ turn[gap].swapaxes(1, 2) + joints[gap, root, None] - joints[gap][:, lower]
            )
            result[start:stop, lower] += _REGRESSION_SHARE * ~is_seen[gap][:, lower, None] * steps
    return result


def _examples(frames: Array, gap: int) -> Array:
    """Of `frames`: all that are next to the `gap`th, and some of those further on either side."""
    away = np.r_[:_EDGE_FRAMES, _EDGE_FRAMES : _EXAMPLES * _EXAMPLE_STEP : _EXAMPLE_STEP]
    places = np.r_[gap - 1 - away, gap + away]
    return frames[places[(places >= 0) & (places < len(frames))]]


def _regressed(cues: Array, time: Array, values: Array) -> Array:
    """A Gaussian process's mean at the rows that follow those with `values`.

    Its kernel is Matern's of order 3/2 in the cues, plus a little of exp(-|t - t'| / tau).
    """
    count, mean = len(values), values.mean(axis=0)
    squares = cdist(cues, cues[:count], "sqeuclidean")
    distances = np.sqrt(3 * squares / (_LENGTH_SHARE * squares[:count].mean() + 0.01))
    kernel = (1 + distances) * np.exp(-distances)
    kernel += _DRIFT_SHARE * np.exp(-np.abs(time[:, None] - time[:count]) / _DRIFT_TIME_S)
    weights = np.linalg.solve(kernel[:count] + _NOISE_SHARE * np.eye(count), values - mean)
    return mean + kernel[count:] @ weights


def _low_passed(time: Array, joints: Array) -> Array:
    """Minimise |x - z|^2 + |x''|^2 / w^4: a Butterworth filter run both ways, for any stamps."""
    steps = np.diff(time)
    before, after = (2 / (own * (steps[1:] + steps[:-1])) for own in (steps[:-1], steps[1:]))
    bends = diags([before, -before - after, after], [0, 1, 2], (len(time) - 2, len(time)))
    penalty = bends.T @ bends / (2 * np.pi * _CUTOFF_HZ) ** 4
    bands = [np.pad(penalty.diagonal(-lag), (0, lag)) + (lag == 0) for lag in range(3)]
    return solveh_banded(bands, joints.reshape(len(time), -1), lower=True).reshape(joints.shape)
