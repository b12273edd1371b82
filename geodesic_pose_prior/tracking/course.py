"""Where a person's pelvis will be in a second: a mixture of linear experts on how they have moved.

Each cue is a velocity, so the forecast turns with the room and needs no heading. The experts differ
by gait: somebody who walks steadily keeps their mean velocity, and somebody who sets off does not.
"""

import math
from functools import cache
from typing import NamedTuple

import numpy as np

from ..body import joints as j
from ..common.arrays import Array
from ..common.jit import kernel, subkernel
from ..common.linalg import add_scaled
from ..common.storage import SHIPPED_MODELS, Format, PathLike, checked
from .state import JOINTS_FROM_STATE, N_TRACKED

_FORMAT = Format("course model", version=1)

_SPANS_S = 0.1, 0.3, 0.8, 2.5  # Of the exponential windows over which rates are taken.
_PELVIS, _NECK, _FEET, _LEFT = range(4)
_JOINT = JOINTS_FROM_STATE
_POINTS = np.array(
    [
        _JOINT[j.HIPS].mean(axis=0),
        _JOINT[j.NECK],
        _JOINT[j.LIMBS[2:, 2]].mean(axis=0),
        j.leftward(_JOINT),
    ]
)
# The cues that are a point's rate over a window, after the pelvis's slopes and two velocities.
_RATES = np.array([*((_PELVIS, span) for span in range(4)), (_NECK, 1), (_FEET, 1), (_FEET, 2)])
_FIRST_RATE, _FIRST_TURN = 5, 5 + len(_RATES)
N_CUES, N_GAIT = _FIRST_TURN + 3, 3
_SLOW_M_S, _STEADY_M_S = 0.1, 0.02
_GATE_WIDTH = 0.25


class CourseModel(NamedTuple):
    """Each expert's gait (K, 3), gains (K, 2, cues) across the floor and up, and log variances
    (K, 3) along the way, across it and up.
    """

    gaits: Array
    gains: Array
    log_variances: Array

    def save(self, path: PathLike) -> None:
        _FORMAT.write(path, self._asdict())


@cache
def shipped_model() -> CourseModel:
    with _FORMAT.reading(SHIPPED_MODELS / "course.npz") as arrays:
        count = len(gaits := checked(arrays, "gaits", (-1, N_GAIT)))
        gains = checked(arrays, "gains", (count, 2, N_CUES))
        return CourseModel(gaits, gains, checked(arrays, "log_variances", (count, 3)))


class History(NamedTuple):
    """`sums` has, for each window's weights w, the sums of w x and w a x over points x of age a.

    A last point stands for 1, and has the sum of w a^2 beside that of w a.
    """

    sums: Array
    cues: Array  # (N_CUES, 3)
    gait: Array

    @classmethod
    def blank(cls) -> "History":
        sums = np.zeros((len(_SPANS_S), 2, len(_POINTS) + 1, 3))
        return cls(sums, np.zeros((N_CUES, 3)), np.zeros(N_GAIT))


@kernel
def note_movement(history: History, state: Array, dt: float) -> None:
    """Add a frame to the sums, and set the cues and the gait."""
    (windows, cues, gait), points = history, np.zeros((len(_POINTS) + 1, 3))
    cues.fill(0.0)
    joints, velocities = state.reshape((2, N_TRACKED, 3))
    for joint in range(N_TRACKED):
        for axis in range(3):
            for point in range(len(_POINTS)):
                points[point, axis] += _POINTS[point, joint] * joints[joint, axis]
            for point in (_PELVIS, _NECK):
                cues[3 + point, axis] += _POINTS[point, joint] * velocities[joint, axis]
    width = math.hypot(points[_LEFT, 0], points[_LEFT, 1]) + 1e-9
    x, y = points[_LEFT, 0], points[_LEFT, 1] = points[_LEFT, 0] / width, points[_LEFT, 1] / width
    points[-1, 0] = 1.0
    for span in range(len(_SPANS_S)):
        _advance(windows[span], points, dt, math.exp(-dt / _SPANS_S[span]))
    for axis in range(3):
        for span in range(1, 4):
            cues[span - 1, axis] = _slope(windows[span], axis)
        for row in range(len(_RATES)):
            point, span = _RATES[row, 0], _RATES[row, 1]
            cues[_FIRST_RATE + row, axis] = _rate(windows[span], points, point, axis)
    # People go the way that they face, and go on turning. Neither cue minds which is their front.
    vx, vy = cues[0, 0], cues[0, 1]
    cues[-1, 0], cues[-1, 1] = x * (x * vx + y * vy), y * (x * vx + y * vy)
    for row in range(2):
        sums = windows[1 + row]
        turn = x * _rate(sums, points, _LEFT, 1) - y * _rate(sums, points, _LEFT, 0)
        cues[_FIRST_TURN + row, 0], cues[_FIRST_TURN + row, 1] = -turn * vy, turn * vx
    speed = math.hypot(cues[1, 0], cues[1, 1]) + _SLOW_M_S
    recent = math.hypot(cues[_FIRST_RATE + 1, 0], cues[_FIRST_RATE + 1, 1]) + _SLOW_M_S
    change = math.hypot(cues[1, 0] - cues[2, 0], cues[1, 1] - cues[2, 1]) + _STEADY_M_S
    gait[0], gait[1] = math.log(speed), 2 * math.log(recent / speed)
    gait[2] = math.log(change / speed)


@subkernel
def _advance(sums: Array, points: Array, dt: float, decay: float) -> None:
    """Everything is `dt` older, and the `points` have the age of zero."""
    squares = sums[1, -1, 1] + dt * (2 * sums[1, -1, 0] + dt * sums[0, -1, 0])
    for point in range(len(points)):
        for axis in range(3):
            aged = sums[1, point, axis] + dt * sums[0, point, axis]
            sums[1, point, axis] = decay * aged
            sums[0, point, axis] = decay * sums[0, point, axis] + points[point, axis]
    sums[1, -1, 1] = decay * squares


@subkernel
def _rate(sums: Array, points: Array, point: int, axis: int) -> float:
    """(x - mean x) / mean age."""
    total, ages = sums[0, -1, 0], sums[1, -1, 0]
    return (total * points[point, axis] - sums[0, point, axis]) / (ages + 1e-3 * total)


@subkernel
def _slope(sums: Array, axis: int) -> float:
    """Of the least-squares line through the pelvis: -cov(x, a) / var(a). Sway hardly moves it."""
    total, ages, squares = sums[0, -1, 0], sums[1, -1, 0], sums[1, -1, 1]
    covariance = total * sums[1, _PELVIS, axis] - ages * sums[0, _PELVIS, axis]
    return -covariance / (total * squares - ages**2 + 1e-4 * total**2)


@kernel
def shares_of(gaits: Array, gait: Array) -> Array:
    """g_k ~ exp(-|z - z_k|^2 / (2 width^2)), for the gait z."""
    shares, least, total = np.zeros(len(gaits)), np.inf, 0.0
    for k in range(len(gaits)):
        for axis in range(N_GAIT):
            shares[k] += ((gait[axis] - gaits[k, axis]) / _GATE_WIDTH) ** 2 / 2
        least = min(least, shares[k])
    for k in range(len(gaits)):
        shares[k] = math.exp(least - shares[k]) if shares[k] < least + 10 else 0.0
        total += shares[k]
    for k in range(len(gaits)):
        shares[k] /= total
    return shares


@subkernel
def set_course(course: Array, model: CourseModel, history: History, level: Array) -> None:
    """Fill zeros (4, 3) with the step sum g_k A_k u and its covariance, turned back by `level`."""
    shares, cues = shares_of(model.gaits, history.gait), history.cues
    step, variances = np.zeros(3), np.zeros(3)
    for k in range(len(shares)):
        if shares[k]:
            add_scaled(variances, shares[k], model.log_variances[k])
            for cue in range(N_CUES):
                for axis in range(3):
                    step[axis] += shares[k] * model.gains[k, axis // 2, cue] * cues[cue, axis]
    speed = math.hypot(cues[0, 0], cues[0, 1])
    cos, sin = (cues[0, 0] / speed, cues[0, 1] / speed) if speed else (1.0, 0.0)
    roots = np.empty((3, 3))
    along, across = math.exp(variances[0] / 2), math.exp(variances[1] / 2)
    for axis in range(3):
        roots[0, axis] = along * (cos * level[0, axis] + sin * level[1, axis])
        roots[1, axis] = across * (cos * level[1, axis] - sin * level[0, axis])
        roots[2, axis] = math.exp(variances[2] / 2) * level[2, axis]
    for way in range(3):
        add_scaled(course[0], step[way], level[way])
        for axis in range(3):
            add_scaled(course[1 + axis], roots[way, axis], roots[way])
