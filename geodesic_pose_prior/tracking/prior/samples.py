"""Samples of motion from noisy joints, for training the prior and for adapting it."""

import math

import numpy as np

from ...body import bones
from ...body.joints import mirrored
from ...body.level import random_tilts, turns
from ...body.person import HORIZON_S
from ...common.arrays import Array, unit
from ...common.jit import kernel, subkernel
from ..state import BONES_FROM_STATE, N_POSITION

_SMOOTHING_S = 0.05  # The deviation of the Gaussian window.
WINDOW_S = 0.11  # How far that window is followed, and the longest gap between usable frames.

_MAX_ACCELERATION_M_S2 = 180.0  # More is a cut or a glitch in a recording.
_HEADING_SIGMA_RAD = 0.05  # Without it, the shoulder line would never vary sideways.


@kernel
def motion_at(times: Array, positions: Array, time: float) -> Array:
    """(3, 39): positions and velocities at `time`, and the velocities' change ahead."""
    motion = np.empty((3, N_POSITION))
    _fit_line(times, positions, time + HORIZON_S, motion[2], motion[1])
    _fit_line(times, positions, time, motion[0], motion[1])
    for index in range(N_POSITION):
        motion[2, index] = (motion[2, index] - motion[0, index]) / HORIZON_S - motion[1, index]
    return motion


def clip_motions(times: Array, joints: Array) -> Array:
    """(N, 3, 15, 3): `motion_at` each frame of a clip that has whole, smooth surroundings."""
    positions = joints[:, bones.INDEPENDENT_JOINTS]
    steps = np.diff(times)
    usable = np.zeros(len(times), bool)
    if len(times) > 2:
        with np.errstate(all="ignore"):
            jolts = np.diff(np.diff(positions, axis=0) / steps[:, None, None], axis=0)
        smooth = np.linalg.norm(jolts, axis=2).max(axis=1) < _MAX_ACCELERATION_M_S2 * steps[1:]
        regular = (steps > 0) & (steps < WINDOW_S)
        usable[1:-1] = smooth & regular[1:] & regular[:-1]
    rows, motions = np.ascontiguousarray(positions).reshape(len(times), N_POSITION), []
    for run in np.split(np.arange(len(times)), np.flatnonzero(~usable))[1:]:
        run_times, run_rows = times[run[1:]], rows[run[1:]]
        for time in run_times:
            if run_times[0] + _SMOOTHING_S <= time <= run_times[-1] - HORIZON_S - _SMOOTHING_S:
                near = slice(
                    *np.searchsorted(run_times, (time - WINDOW_S, time + HORIZON_S + WINDOW_S))
                )
                motions.append(motion_at(run_times[near], run_rows[near], time))
    return bones.to_joints(
        BONES_FROM_STATE @ np.reshape(motions, (-1, 3, len(BONES_FROM_STATE), 3))
    )


def training_rows(motions: Array, count: int, rng: np.random.Generator) -> Array:
    """Points of `SAMPLE_SPACE` from at most `count` of the motions and their mirror images."""
    chosen = rng.permutation(2 * len(motions))[:count]
    motions, flipped = motions[chosen // 2], chosen % 2 == 1
    motions[flipped] = mirrored(motions[flipped])
    motions = motions @ random_tilts(len(motions), rng)[:, None]
    headings = bones.headings(bones.to_bones(motions[:, 0]))
    headings += rng.normal(0, _HEADING_SIGMA_RAD, len(motions))
    motions = motions @ turns(headings)[:, None]
    directions = unit(bones.to_bones(motions[:, 0])[:, : bones.N_BONES])
    parts = (directions, motions[:, 1:, bones.INDEPENDENT_JOINTS])
    rows = np.hstack([part.reshape(len(motions), -1) for part in parts])
    return rows[np.isfinite(rows).all(axis=1)]


@subkernel
def _fit_line(times: Array, values: Array, time: float, value: Array, slope: Array) -> None:
    """Minimise sum w(t) |z(t) - value - slope (t - time)|^2, for a Gaussian window w."""
    weights = np.zeros(len(times))
    total = first = second = 0.0
    for frame in range(len(times)):
        lag = times[frame] - time
        if abs(lag) <= WINDOW_S:
            weights[frame] = math.exp(-0.5 * (lag / _SMOOTHING_S) ** 2)
            total += weights[frame]
            first += weights[frame] * lag
            second += weights[frame] * lag * lag
    value[:] = 0.0
    slope[:] = 0.0
    for frame in range(len(times)):
        if weights[frame] > 0:
            share, lag = weights[frame] / (total * second - first**2), times[frame] - time
            for index in range(N_POSITION):
                value[index] += share * (second - first * lag) * values[frame, index]
                slope[index] += share * (total * lag - first) * values[frame, index]
