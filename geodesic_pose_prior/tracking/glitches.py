"""Tells a glitch from a real movement."""

import math
from typing import NamedTuple

import numpy as np

from ..arrays import Array
from ..compiled import subkernel
from ..linear import distance, dot
from .layout import COORDINATES, LIMBS, N_JOINTS
from .screening import Sighting

MEASURED, INFERRED, REJECTED = range(3)

# What a joint must jump to be a glitch: metres, multiples of its noise and of the prediction's
# deviation, and seconds of its travel. Sensors lag a fast limb, and then catch up in one jump.
_GATE, _GATE_NOISE, _GATE_DOUBT, _GATE_TRAVEL = 0.1, 7.0, 6.0, 0.12
_GATE_ACCELERATION = 30.0  # Metres a second squared, which widen the gate at low rates.
_LONGEST_GLITCH = 0.31  # Seconds. A jump that lasts longer is real.


class JointHistory(NamedTuple):
    """What the sensor has lately said of each joint, and what was made of it."""

    status: Array
    unseen_for: Array  # Seconds since it was measured.
    rejected_for: Array
    reports: Array
    report_velocities: Array


def first_history(sighting: Sighting) -> JointHistory:
    missing = np.isnan(sighting.positions[:, 0])
    return JointHistory(
        status=np.where(missing, INFERRED, MEASURED),
        unseen_for=np.where(missing, np.inf, 0.0),
        rejected_for=np.zeros(N_JOINTS),
        reports=sighting.positions.copy(),
        report_velocities=np.full((N_JOINTS, 3), np.nan),
    )


def note_absence(history: JointHistory, dt: float) -> None:
    history.status[:], history.rejected_for[:], history.reports[:] = INFERRED, 0, np.nan
    history.unseen_for[:] += dt


@subkernel
def judge(
    history: JointHistory,
    sighting: Sighting,
    mean: Array,
    covariance: Array,
    noise: Array,
    dt: float,
) -> Array:
    """Set each joint's status. Returns the metres by which each is now taken to have jumped."""
    expected, velocities = (
        mean[:COORDINATES].reshape((N_JOINTS, 3)),
        mean[COORDINATES:].reshape((N_JOINTS, 3)),
    )
    status, rejected_for, jumps = history.status, history.rejected_for, np.zeros(N_JOINTS)
    for joint in range(N_JOINTS - 1, -1, -1):  # Wrists and ankles come before their parents.
        report, velocity = sighting.positions[joint], velocities[joint]
        gate = _GATE**2 + (_GATE_ACCELERATION * dt * dt) ** 2 + _GATE_NOISE**2 * noise[joint]
        for index in range(3 * joint, 3 * joint + 3):
            gate += _GATE_DOUBT**2 * covariance[index, index] / 3
        gate = math.sqrt(gate + _GATE_TRAVEL**2 * dot(velocity, velocity))
        miss, resumes = distance(report, expected[joint]), status[joint] != MEASURED
        glitch = _is_glitch(history, joint, report, expected[joint], velocity, gate, dt)
        history.unseen_for[joint] += dt
        if np.isnan(report[0]):
            status[joint], rejected_for[joint] = (
                REJECTED if sighting.refused[joint] else INFERRED,
                0,
            )
        elif glitch and rejected_for[joint] + dt < _LONGEST_GLITCH:
            status[joint], rejected_for[joint] = REJECTED, rejected_for[joint] + dt
        else:
            jumps[joint] = miss if glitch or resumes else 0.0
            status[joint], rejected_for[joint], history.unseen_for[joint] = MEASURED, 0, 0
        for axis in range(3):
            moved = (report[axis] - history.reports[joint, axis]) / dt
            if resumes and status[joint] == MEASURED:
                # Back where it was expected, it moves as expected. Elsewhere, nobody knows how.
                moved = velocity[axis] if miss < gate else np.nan
            history.reports[joint, axis], history.report_velocities[joint, axis] = (
                report[axis],
                moved,
            )
    return jumps


@subkernel
def _is_glitch(
    history: JointHistory, joint: int, report: Array, expected: Array, velocity: Array,
    gate: float, dt: float,
) -> bool:  # fmt: skip
    """A glitch starts with a jump between two reports. Real movement builds up over several."""
    last, last_velocity = history.reports[joint], history.report_velocities[joint]
    if np.isnan(report[0] + last[0] + last_velocity[0]):
        return False
    if 0 < history.rejected_for[joint] < 1.5 * dt and _strides_on(
        report, last, last_velocity, gate
    ):
        return False
    for limb in range(len(LIMBS)):
        if joint == LIMBS[limb, 1] and history.rejected_for[LIMBS[limb, 2]] > 0:
            gate /= 4  # A glitch drags the parent along.
    miss = distance(report, expected)
    jumped = min(_jump(report, last, velocity, dt), _jump(report, last, last_velocity, dt)) > gate
    if history.rejected_for[joint] == 0:
        return jumped and miss > gate
    jumped_back = jumped and miss < 0.6 * distance(last, expected)
    return miss > 0.8 * gate and not jumped_back


@subkernel
def _strides_on(report: Array, last: Array, velocity: Array, gate: float) -> bool:
    """Whether a report has gone a further `gate`, in much the direction of `velocity`."""
    step, along = distance(report, last), dot(report, velocity) - dot(last, velocity)
    return step > gate and along > 0.7 * step * math.sqrt(dot(velocity, velocity))


@subkernel
def _jump(report: Array, last: Array, velocity: Array, dt: float) -> float:
    """How far a report is from going on at `velocity`, from stopping dead, or from between."""
    along = dot(report, velocity) - dot(last, velocity)
    time, squared = min(max(along / (dot(velocity, velocity) + 1e-12), 0.0), dt), 0.0
    for axis in range(3):
        squared += (report[axis] - last[axis] - time * velocity[axis]) ** 2
    return math.sqrt(squared)
