"""Samples of motion from noisy joints, for training the prior and for learning a person."""

import math

import numpy as np

from ..arrays import Array, unit
from ..body import bones
from ..body.joints import mirrored
from ..body.level import random_tilts
from ..compiled import kernel, subkernel
from .layout import COORDINATES, HORIZON, TO_BONES

SMOOTHING = 0.05  # Seconds: the deviation of the Gaussian window.
REACH = 0.11  # How far that window is followed, and the longest gap between usable frames.

_MAX_ACCELERATION = 180.0  # Metres a second squared. More is a cut or a glitch in a recording.
_HEADING_DEVIATION = 0.05  # Radians. Without it, the shoulder line would never vary sideways.


@kernel
def motion_at(times: Array, positions: Array, time: float) -> Array:
    """(3, 39): positions and velocities at `time`, and the velocities' change ahead."""
    motion = np.empty((3, COORDINATES))
    _fit_line(times, positions, time + HORIZON, motion[2], motion[1])
    _fit_line(times, positions, time, motion[0], motion[1])
    for index in range(COORDINATES):
        motion[2, index] = (motion[2, index] - motion[0, index]) / HORIZON - motion[1, index]
    return motion


def clip_motions(times: Array, joints: Array) -> Array:
    """(N, 3, 15, 3): `motion_at` each frame of a clip that has whole, smooth surroundings."""
    positions = joints[:, bones.INDEPENDENT_JOINTS]
    steps = np.diff(times)
    usable = np.zeros(len(times), bool)
    if len(times) > 2:
        with np.errstate(all="ignore"):
            jolts = np.diff(np.diff(positions, axis=0) / steps[:, None, None], axis=0)
        smooth = np.linalg.norm(jolts, axis=2).max(axis=1) < _MAX_ACCELERATION * steps[1:]
        regular = (steps > 0) & (steps < REACH)
        usable[1:-1] = smooth & regular[1:] & regular[:-1]
    rows, motions = np.ascontiguousarray(positions).reshape(len(times), COORDINATES), []
    for run in np.split(np.arange(len(times)), np.flatnonzero(~usable))[1:]:
        run_times, run_rows = times[run[1:]], rows[run[1:]]
        for time in run_times:
            if run_times[0] + SMOOTHING <= time <= run_times[-1] - HORIZON - SMOOTHING:
                near = slice(*np.searchsorted(run_times, (time - REACH, time + HORIZON + REACH)))
                motions.append(motion_at(run_times[near], run_rows[near], time))
    return bones.to_joints(TO_BONES @ np.reshape(motions, (-1, 3, len(TO_BONES), 3)))


def training_rows(motions: Array, count: int, rng: np.random.Generator) -> Array:
    """Points of `SAMPLE_SPACE` from at most `count` of the motions and their mirror images."""
    chosen = rng.permutation(2 * len(motions))[:count]
    motions, flipped = motions[chosen // 2], chosen % 2 == 1
    motions[flipped] = mirrored(motions[flipped])
    motions = motions @ random_tilts(len(motions), rng)[:, None]
    headings = bones.headings(bones.to_bones(motions[:, 0]))
    headings += rng.normal(0, _HEADING_DEVIATION, len(motions))
    motions = motions @ bones.turns(headings)[:, None]
    directions = unit(bones.to_bones(motions[:, 0])[:, 1:])
    parts = (directions, motions[:, 1:, bones.INDEPENDENT_JOINTS])
    rows = np.hstack([part.reshape(len(motions), -1) for part in parts])
    return rows[np.isfinite(rows).all(axis=1)]


@subkernel
def _fit_line(times: Array, values: Array, time: float, value: Array, slope: Array) -> None:
    """A straight line through `values` near `time`, by weighted least squares."""
    weights = np.zeros(len(times))
    total = first = second = 0.0
    for frame in range(len(times)):
        lag = times[frame] - time
        if abs(lag) <= REACH:
            weights[frame] = math.exp(-0.5 * (lag / SMOOTHING) ** 2)
            total += weights[frame]
            first += weights[frame] * lag
            second += weights[frame] * lag * lag
    value[:] = 0.0
    slope[:] = 0.0
    for frame in range(len(times)):
        if weights[frame] > 0:
            share, lag = weights[frame] / (total * second - first**2), times[frame] - time
            for index in range(COORDINATES):
                value[index] += share * (second - first * lag) * values[frame, index]
                slope[index] += share * (total * lag - first) * values[frame, index]
