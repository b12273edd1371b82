"""Fits the experts that forecast the pelvis, to what the tracker makes of real movement."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.interpolate import make_interp_spline
from sklearn.cluster import KMeans
from tqdm import tqdm

from ..body.bones import INDEPENDENT_JOINTS
from ..body.joints import HIPS, TORSO, Skeleton
from ..body.level import Z_UP, turns
from ..body.person import COURSE_S
from ..common.arrays import Array, unit
from ..evaluation.scoring import CHI_SQUARED_95
from ..tracking.course import N_CUES, CourseModel, History, note_movement, shares_of
from ..tracking.tracker import Tracker
from .skeleton_errors import with_sensor_errors

_RATE_HZ = 30
_AHEAD = round(COURSE_S * _RATE_HZ)
_EXPERTS, _MIN_SAMPLES = 48, 5000
_SETTLING_FRAMES, _MAX_STEP_M = 8, 6.0
_WALKING_M_S, _SLOWED, _STEADY_SPREAD, _STRAIGHT = 0.5, (0.4, 0.9), 0.2, 0.8
_SWAY_COPIES, _SWAY_M, _SWAY_RAD, _STRIDE_S = 8, (0.04, 0.04, 0.01), 0.15, (1.0, 2.2)
_LEAST_SHARE, _RIDGE, _REWEIGHTINGS, _SMALL_ERROR_M = 0.02, 0.003, 6, 0.02


def fit_course(clips: Sequence[tuple[Array, Array]], seed: int) -> CourseModel:
    """From each clip's times and level joints."""
    rng = np.random.default_rng(seed)
    takes = [take for time, joints in clips for take in _variants(time, joints, rng)]
    rows = [row for take in tqdm(takes, "Tracking", unit=" takes") for row in _samples(take, rng)]
    if len(rows) < _MIN_SAMPLES:
        raise ValueError(f"only {len(rows)} frames are usable, and {_MIN_SAMPLES} are needed")
    cues, gaits, steps = map(np.array, zip(*rows, strict=True))
    centres = KMeans(_EXPERTS, n_init=1, random_state=seed).fit(gaits[::5]).cluster_centers_
    shares = np.array([shares_of(centres, gait) for gait in gaits])
    gains = np.array([_gains(cues, steps, own) for own in shares.T])

    errors = steps - np.einsum("nca,nac->na", cues, np.tensordot(shares, gains, 1)[:, [0, 0, 1]])
    along = np.nan_to_num(unit(cues[:, 0] * (1, 1, 0)))
    ways = along, np.cross(Z_UP, along), np.array(Z_UP)
    squares = np.column_stack([(errors * way).sum(axis=1) ** 2 for way in ways])
    log_variances = np.log(shares.T @ squares / shares.sum(axis=0)[:, None])
    # The errors have heavy tails, so the size is set by what the 95% ellipsoid must hold.
    distances = (squares / np.exp(shares @ log_variances)).sum(axis=1)
    scale = np.percentile(distances, 95) / CHI_SQUARED_95
    return CourseModel(centres, gains, log_variances + np.log(scale))


def _variants(time: Array, joints: Array, rng: np.random.Generator) -> Iterator[Array]:
    """At 30 Hz. Actors walk briskly and evenly, so walks are also slowed and given a limp."""
    whole = np.isfinite(joints).all(axis=(1, 2))
    if not whole.all() or np.ptp(time) < 2 * COURSE_S or (np.diff(time) <= 0).any():
        return
    at = make_interp_spline(time, joints, k=1)
    yield (take := at(np.arange(time[0], time[-1], 1 / _RATE_HZ)))
    speeds = np.linalg.norm(take[_AHEAD:, TORSO] - take[:-_AHEAD, TORSO], axis=1) / COURSE_S
    if (speed := speeds.mean()) < _WALKING_M_S:
        return
    is_straight = np.linalg.norm(take[-1, TORSO] - take[0, TORSO]) > _STRAIGHT * speed * np.ptp(
        time
    )
    is_steady = is_straight and speeds.std() < _STEADY_SPREAD * speed
    for copy in range(1 + _SWAY_COPIES * is_steady):
        slow = at(np.arange(time[0], time[-1], rng.uniform(*_SLOWED) / _RATE_HZ))
        yield _swaying(slow, rng) if copy else slow


def _swaying(joints: Array, rng: np.random.Generator) -> Array:
    pelvis = joints[:, HIPS].mean(axis=1, keepdims=True)
    rates = rng.normal(2 * np.pi / rng.uniform(*_STRIDE_S) / _RATE_HZ, 0.03, (len(joints), 1))
    waves = np.sin(rates.cumsum(axis=0) + rng.uniform(0, 2 * np.pi, 4))
    shift = rng.random() * rng.normal(0, _SWAY_M) * waves[:, None, :3]
    lean = 1 + rng.uniform(-0.5, 1) * (joints - pelvis)[..., 2:]
    return (joints - pelvis) @ turns(rng.normal(0, _SWAY_RAD) * waves[:, 3]) + pelvis + lean * shift


def _samples(truth: Array, rng: np.random.Generator) -> Iterator[tuple[Array, Array, Array]]:
    """The cues, the gait and the true step, in each frame."""
    time = np.arange(len(truth)) / _RATE_HZ
    reported, tracker, id = with_sensor_errors(time, truth, rng), Tracker(Z_UP), None
    pelvis = truth[:, HIPS].mean(axis=1) + (reported - truth)[:, HIPS].mean(axis=(0, 1))
    for frame in range(len(truth) - _AHEAD):
        for person in tracker.update(time[frame], [Skeleton(1, reported[frame])])[-1:]:
            if person.id != id:
                id, history, first = person.id, History.blank(), frame
            state = np.ravel([own[INDEPENDENT_JOINTS] for own in (person.joints, person.velocity)])
            note_movement(history, state, 1 / _RATE_HZ)
            step = pelvis[frame + _AHEAD] - person.joints[HIPS].mean(axis=0)
            if frame >= first + _SETTLING_FRAMES and np.abs(step).max() < _MAX_STEP_M:
                yield history.cues.copy(), history.gait.copy(), step


def _gains(cues: Array, steps: Array, shares: Array) -> Array:
    """(2, cues): those with the least mean distance, by iteratively reweighted least squares."""
    own = shares > _LEAST_SHARE
    cues, steps, shares = cues[own].swapaxes(1, 2), steps[own], shares[own]
    gains, weights = np.empty((2, N_CUES)), shares
    for _ in range(_REWEIGHTINGS):
        for row, axes in enumerate(([0, 1], [2])):
            design = cues[:, axes].reshape(-1, N_CUES)
            weighted = design.T * weights.repeat(len(axes))
            moments = weighted @ design
            moments += _RIDGE * np.trace(moments) / N_CUES * np.eye(N_CUES)
            gains[row] = np.linalg.solve(moments, weighted @ steps[:, axes].ravel())
        errors = np.linalg.norm((cues * gains[[0, 0, 1]]).sum(axis=2) - steps, axis=1)
        weights = shares / (errors + _SMALL_ERROR_M)
    return gains
