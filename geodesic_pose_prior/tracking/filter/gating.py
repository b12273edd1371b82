"""Outlier gating: tells a sensor's glitch from a real movement."""

import math
from typing import NamedTuple

import numpy as np

from ...body.person import INFERRED, MEASURED, REJECTED
from ...common.arrays import Array
from ...common.jit import subkernel
from ...common.linalg import distance, dot
from ..state import N_POSITION, N_TRACKED, STATE_LIMBS
from .kalman import Belief
from .measurement import Measurement

# The gate's terms. Sensors lag a fast limb, and then catch up in one jump.
_GATE_M, _GATE_ACCELERATION_M_S2, _GATE_TRAVEL_S = 0.1, 30.0, 0.12
_GATE_NOISE_SIGMAS, _GATE_PREDICTION_SIGMAS = 7.0, 6.0
_DRAGGED_GATE_SHARE = 0.25  # A glitch drags the parent along.
_LASTING_GATE_SHARE, _RETURN_SHARE = 0.8, 0.6  # Of the gate, and of the last error.
_ONWARD_COSINE = 0.7
_LONGEST_GLITCH_S = 0.31  # A jump that lasts longer is real.


class JointHistory(NamedTuple):
    """What the sensor has lately said of each joint, and what was made of it."""

    status: Array
    unseen_for: Array  # Seconds since it was measured.
    rejected_for: Array
    reports: Array
    report_velocities: Array

    @classmethod
    def starting_with(cls, positions: Array) -> "JointHistory":
        missing = np.isnan(positions[:, 0])
        status, unseen_for = np.where(missing, INFERRED, MEASURED), np.where(missing, np.inf, 0.0)
        return cls(status, unseen_for, np.zeros(N_TRACKED), positions.copy(), positions * np.nan)

    def note_absence(self, dt: float) -> None:
        self.status[:], self.rejected_for[:], self.reports[:] = INFERRED, 0, np.nan
        self.unseen_for[:] += dt


@subkernel
def gate_outliers(
    history: JointHistory, measurement: Measurement, belief: Belief, noise: Array, dt: float
) -> Array:
    """Set each joint's status. Returns the metres by which each is now taken to have jumped.

    A joint's gate is g^2 = g0^2 + (a dt^2)^2 + k^2 noise + l^2 tr P / 3 + (t |v|)^2.
    """
    predicted = belief.mean[:N_POSITION].reshape((N_TRACKED, 3))
    velocities = belief.mean[N_POSITION:].reshape((N_TRACKED, 3))
    status, rejected_for, jumps = history.status, history.rejected_for, np.zeros(N_TRACKED)
    for joint in range(N_TRACKED - 1, -1, -1):  # Wrists and ankles come before their parents.
        report, velocity = measurement.positions[joint], velocities[joint]
        squared = _GATE_M**2 + (_GATE_ACCELERATION_M_S2 * dt * dt) ** 2
        squared += _GATE_NOISE_SIGMAS**2 * noise[joint]
        for index in range(3 * joint, 3 * joint + 3):
            squared += _GATE_PREDICTION_SIGMAS**2 * belief.covariance[index, index] / 3
        gate = math.sqrt(squared + _GATE_TRAVEL_S**2 * dot(velocity, velocity))
        error, resumes = distance(report, predicted[joint]), status[joint] != MEASURED
        is_glitch = _is_glitch(history, joint, report, (predicted[joint], velocity), gate, dt)
        history.unseen_for[joint] += dt
        if np.isnan(report[0]):
            status[joint] = REJECTED if measurement.refused[joint] else INFERRED
            rejected_for[joint] = 0
        elif is_glitch and rejected_for[joint] + dt < _LONGEST_GLITCH_S:
            status[joint], rejected_for[joint] = REJECTED, rejected_for[joint] + dt
        else:
            jumps[joint] = error if is_glitch or resumes else 0.0
            status[joint], rejected_for[joint], history.unseen_for[joint] = MEASURED, 0, 0
        for axis in range(3):
            speed = (report[axis] - history.reports[joint, axis]) / dt
            if resumes and status[joint] == MEASURED:
                # Back where it was expected, it moves as expected. Elsewhere, nobody knows how.
                speed = velocity[axis] if error < gate else np.nan
            history.reports[joint, axis] = report[axis]
            history.report_velocities[joint, axis] = speed
    return jumps


@subkernel
def _is_glitch(
    history: JointHistory,
    joint: int,
    report: Array,
    prediction: tuple[Array, Array],
    gate: float,
    dt: float,
) -> bool:
    """A glitch starts with a jump between two reports. Real movement builds up over several."""
    (predicted, velocity), rejected_for = prediction, history.rejected_for
    last, last_velocity = history.reports[joint], history.report_velocities[joint]
    if np.isnan(report[0] + last[0] + last_velocity[0]):
        return False
    was_just_rejected = 0 < rejected_for[joint] < 1.5 * dt
    if was_just_rejected and _goes_on(report, last, last_velocity, gate):
        return False
    for limb in range(len(STATE_LIMBS)):
        if joint == STATE_LIMBS[limb, 1] and rejected_for[STATE_LIMBS[limb, 2]] > 0:
            gate *= _DRAGGED_GATE_SHARE
    error = distance(report, predicted)
    jumped = min(_jump(report, last, velocity, dt), _jump(report, last, last_velocity, dt)) > gate
    if rejected_for[joint] == 0:
        return jumped and error > gate
    jumped_back = jumped and error < _RETURN_SHARE * distance(last, predicted)
    return error > _LASTING_GATE_SHARE * gate and not jumped_back


@subkernel
def _goes_on(report: Array, last: Array, velocity: Array, gate: float) -> bool:
    """Whether a report has gone a further `gate`, in much the direction of `velocity`."""
    step, along = distance(report, last), dot(report, velocity) - dot(last, velocity)
    return step > gate and along > _ONWARD_COSINE * step * math.sqrt(dot(velocity, velocity))


@subkernel
def _jump(report: Array, last: Array, velocity: Array, dt: float) -> float:
    """min |z - z_last - t v| over t in [0, dt]: a joint may go on, stop dead, or do between."""
    along = dot(report, velocity) - dot(last, velocity)
    time, squared = min(max(along / (dot(velocity, velocity) + 1e-12), 0.0), dt), 0.0
    for axis in range(3):
        squared += (report[axis] - last[axis] - time * velocity[axis]) ** 2
    return math.sqrt(squared)
