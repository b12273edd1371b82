"""The sensor's noise, learned online: a level for each joint, and how joints tremble together."""

import math
from typing import NamedTuple

import numpy as np

from ..arrays import Array
from ..compiled import subkernel
from ..linear import dot
from .glitches import MEASURED
from .layout import COORDINATES, N_JOINTS
from .samples import REACH
from .screening import Sighting

_LEVEL_TIME = 0.25  # Seconds over which each level is averaged.
_SHAPE_TIME = 3.0
_SHAPE_SHARE = 0.6  # The rest of the noise is taken as round and independent.
_FLOOR = 0.0015  # Metres.
_INFLATION = 4.0  # Differences see only the part of the noise that changes each frame.
_TAIL = 4.0  # Degrees of freedom of the Student noise.

_FIRST_LEVEL = 0.005


class Noise(NamedTuple):
    levels: Array  # Each joint's variance along one axis, in square metres.
    shape: Array  # (39, 39): how the coordinates tremble together.
    times: Array  # Of the last four reports, newest first.
    reports: Array


def first_noise(time: float) -> Noise:
    levels, times = np.full(N_JOINTS, _FIRST_LEVEL**2), np.array([time, *[-np.inf] * 3])
    return Noise(levels, np.eye(COORDINATES), times, np.full((4, COORDINATES), np.nan))


@subkernel
def learn_noise(noise: Noise, time: float, positions: Array, steady: Array) -> None:
    """`steady` marks the joints that were measured, and did not jump."""
    sample = _sample(noise.times, noise.reports, time, positions, steady)
    dt = (time - noise.times[3]) / 3
    if dt < REACH:
        _average(noise.levels, noise.shape, sample, dt / _LEVEL_TIME, dt / _SHAPE_TIME)


@subkernel
def _sample(times: Array, reports: Array, time: float, positions: Array, steady: Array) -> Array:
    """The third difference of the last reports, which a steady acceleration leaves at zero."""
    for age in (3, 2, 1):
        times[age] = times[age - 1]
        for index in range(COORDINATES):
            reports[age, index] = reports[age - 1, index]
    times[0] = time
    weights = np.ones(4)
    for age in range(4):
        for other in range(4):
            if other != age:
                weights[age] /= times[age] - times[other]
    # At low rates the difference also holds movement.
    scale = min(1.0, math.sqrt(0.105 / (times[0] - times[3]))) / math.sqrt(dot(weights, weights))
    sample = np.zeros(COORDINATES)
    for index in range(COORDINATES):
        reports[0, index] = positions[index // 3, index % 3] if steady[index // 3] else np.nan
        for age in range(1, 4):
            sample[index] += scale * weights[age] * (reports[age, index] - reports[0, index])
    return sample


@subkernel
def _average(levels: Array, shape: Array, sample: Array, step: float, shape_step: float) -> None:
    standard = np.zeros(COORDINATES)
    for joint in range(N_JOINTS):
        own = sample[3 * joint : 3 * joint + 3]
        if not np.isnan(own[0]):
            levels[joint] += min(step, 1.0) * (dot(own, own) / 3 - levels[joint])
            for axis in range(3):
                standard[3 * joint + axis] = own[axis] / (math.sqrt(levels[joint]) + 5e-4)
    for row in range(COORDINATES):
        for column in range(COORDINATES):
            shape[row, column] += shape_step * (
                standard[row] * standard[column] - shape[row, column]
            )
        shape[row, row] += 0.01 * shape_step  # Keeps it defined for a joint that is long unseen.


@subkernel
def scatter_of(
    noise: Noise, sighting: Sighting, status: Array, mean: Array, spread: Array
) -> Array:
    """A sighting's covariance (39, 39): larger for outliers, and zero for joints not measured."""
    levels, shape = noise.levels, noise.shape
    positions, confidence = sighting.positions, sighting.confidence
    round_parts, scales = np.zeros(COORDINATES), np.zeros(COORDINATES)
    for joint in range(N_JOINTS):
        if status[joint] != MEASURED:
            continue
        variance = _FLOOR**2 + _INFLATION * levels[joint]
        squared_miss = expected = size = 0.0
        for index in range(3 * joint, 3 * joint + 3):
            squared_miss += (positions[joint, index % 3] - mean[index]) ** 2
            expected += (variance + spread[index, index]) / 3
            size += shape[index, index] / 3
        variance *= (_TAIL + squared_miss / expected) / (_TAIL + 3) / confidence[joint] ** 2
        for index in range(3 * joint, 3 * joint + 3):
            round_parts[index] = (1 - _SHAPE_SHARE) * variance
            scales[index] = math.sqrt(_SHAPE_SHARE * variance / size)
    result = np.empty((COORDINATES, COORDINATES))
    for row in range(COORDINATES):
        for column in range(COORDINATES):
            result[row, column] = scales[row] * scales[column] * shape[row, column]
        result[row, row] += round_parts[row]
    return result
