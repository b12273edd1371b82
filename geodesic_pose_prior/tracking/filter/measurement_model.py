"""The update by one body's measurements: gating, covariance inflation, and noise learned online."""

import math
from typing import NamedTuple

import numpy as np

from ...body.person import MEASURED
from ...common.arrays import Array
from ...common.jit import fixed_kernel, subkernel
from ...common.linalg import dot
from ..prior.samples import WINDOW_S
from ..state import N_POSITION, N_TRACKED
from .gating import JointHistory, gate_outliers
from .kalman import Belief, update_positions
from .measurement import Measurement

_LARGE_JUMP_M = 0.1

_MOVEMENT_SHARE = 0.5  # Of a lasting innovation, that is taken as movement.
_SMALL_INNOVATION_M, _SMALL_INNOVATION_SIGMAS = 0.075, 3.5  # These are left to the filter.
_SLOW_FRAME_S = 0.1  # Beyond this step, any innovation is more likely movement.
_MIN_MOVEMENT_SHARE = 0.0015
_VELOCITY_MARGIN = 1.3  # Keeps the added position and velocity from being fully correlated.
_JUMP_TIME_S = 0.1  # A joint that comes back far from its prediction was also moving otherwise.

_FIRST_NOISE_M, _MIN_NOISE_M, _NOISE_GUARD_M = 0.005, 0.0015, 0.0005
_VARIANCE_TIME_S, _CORRELATION_TIME_S = 0.25, 3.0  # Over which each is averaged.
_CORRELATED_SHARE = 0.6  # The rest of the noise is taken as round and independent.
_CORRELATION_RIDGE = 0.01  # Keeps it defined for a joint that is long unseen.
_NOISE_SCALE = 4.0  # Differences see only the part of the noise that changes each frame.
_NOISE_SPAN_S = 0.105  # Four reports that span more than this also hold movement.
_NOISE_DOF = 4.0


class Noise(NamedTuple):
    variances: Array  # (13,): along one axis, in square metres.
    correlation: Array  # (39, 39): how the coordinates tremble together.
    times: Array  # (4,), newest first.
    reports: Array  # (4, 39) at those times; NaN where not measured, or after a jump.


class MeasurementModel:
    def __init__(self, first: Measurement, time: float) -> None:
        self.history = JointHistory.starting_with(first.positions)
        variances, times = np.full(N_TRACKED, _FIRST_NOISE_M**2), np.array([time, *[-np.inf] * 3])
        self.noise = Noise(variances, np.eye(N_POSITION), times, np.full((4, N_POSITION), np.nan))

    def update(self, belief: Belief, measurement: Measurement, time: float, dt: float) -> bool:
        """Correct the belief by the joints that pass the gate. True if one of them has jumped."""
        return _update(belief, measurement, self.history, self.noise, time, dt)


@fixed_kernel
def _update(
    belief: Belief,
    measurement: Measurement,
    history: JointHistory,
    noise: Noise,
    time: float,
    dt: float,
) -> bool:
    jumps = gate_outliers(history, measurement, belief, noise.variances, dt)
    _remember(noise, time, measurement.positions, history.status, jumps)
    _inflate(belief, noise, jumps, dt)
    _learn(noise)
    R = _noise_covariance(noise, measurement, history.status, belief)
    update_positions(belief, measurement.positions, R)
    return jumps.max() > _LARGE_JUMP_M


@subkernel
def _remember(noise: Noise, time: float, positions: Array, status: Array, jumps: Array) -> None:
    times, reports = noise.times, noise.reports
    for age in (3, 2, 1):
        times[age] = times[age - 1]
        for index in range(N_POSITION):
            reports[age, index] = reports[age - 1, index]
    times[0] = time
    for index in range(N_POSITION):
        is_steady = status[index // 3] == MEASURED and jumps[index // 3] == 0
        reports[0, index] = positions[index // 3, index % 3] if is_steady else np.nan


@subkernel
def _inflate(belief: Belief, noise: Noise, jumps: Array, dt: float) -> None:
    """P <- P + s |y|^2 [[1, 1/dt], [1/dt, 1/dt^2]], for the share s of y that is movement.

    Noise and a sensor's own steps outrun the filter for one frame. Movement does it again.
    """
    (x, P), reports, last_dt = belief, noise.reports, noise.times[1] - noise.times[2]
    slowness = 1 / (1 + (_SLOW_FRAME_S / dt) ** 6)
    for joint in range(N_TRACKED):
        lasting = squared = 0.0
        for p in range(3 * joint, 3 * joint + 3):
            now, last, before, velocity = (
                reports[0, p],
                reports[1, p],
                reports[2, p],
                x[N_POSITION + p],
            )
            lasting += (now - last - velocity * dt) * (last - before - velocity * last_dt)
            squared += 0.0 if np.isnan(now) else (now - x[p]) ** 2
        lasting = lasting if lasting > 0 else 0.0
        small = _SMALL_INNOVATION_M**2 + _SMALL_INNOVATION_SIGMAS**2 * noise.variances[joint]
        share = _MOVEMENT_SHARE * _beyond(lasting, small) + slowness * _beyond(squared, small)
        variance, jump = squared * (share + min(slowness, _MIN_MOVEMENT_SHARE)), jumps[joint]
        for p in range(3 * joint, 3 * joint + 3):
            v = N_POSITION + p
            P[p, p] += variance + jump**2 * (1 + jump**2 / small)
            P[p, v] += variance / dt
            P[v, p] += variance / dt
            P[v, v] += _VELOCITY_MARGIN * variance / dt**2 + (jump / _JUMP_TIME_S) ** 2


@subkernel
def _beyond(value: float, limit: float) -> float:
    """Rises smoothly from 0 to 1 as `value` passes `limit`."""
    return value**2 / (value**2 + limit**2)


@subkernel
def _learn(noise: Noise) -> None:
    """Average e e', for the third divided difference e = sum z_i / prod (t_i - t_j), scaled.

    A steady acceleration leaves that at zero, so what remains is noise.
    """
    variances, correlation, times, reports = noise
    span = times[0] - times[3]
    dt = span / 3
    if dt >= WINDOW_S:
        return
    weights = np.ones(4)
    for age, other in np.ndindex(4, 4):
        if other != age:
            weights[age] /= times[age] - times[other]
    scale = math.sqrt(min(1.0, _NOISE_SPAN_S / span) / dot(weights, weights))
    sample, standard = np.zeros(N_POSITION), np.zeros(N_POSITION)
    for index in range(N_POSITION):
        for age in range(1, 4):
            sample[index] += scale * weights[age] * (reports[age, index] - reports[0, index])
    for joint in range(N_TRACKED):
        e = sample[3 * joint : 3 * joint + 3]
        if not np.isnan(e[0]):
            variances[joint] += min(dt / _VARIANCE_TIME_S, 1.0) * (dot(e, e) / 3 - variances[joint])
            for axis in range(3):
                standard[3 * joint + axis] = e[axis] / (
                    math.sqrt(variances[joint]) + _NOISE_GUARD_M
                )
    gain = dt / _CORRELATION_TIME_S
    for row in range(N_POSITION):
        for column in range(N_POSITION):
            product = standard[row] * standard[column]
            correlation[row, column] += gain * (product - correlation[row, column])
        correlation[row, row] += _CORRELATION_RIDGE * gain


@subkernel
def _noise_covariance(
    noise: Noise, measurement: Measurement, status: Array, belief: Belief
) -> Array:
    """R = D C D + (1 - c) diag(s^2), which is zero for joints that are not measured.

    The noise is Student's, so each s^2 is scaled by (dof + y' S^-1 y) / (dof + 3).
    """
    (x, P), correlation = belief, noise.correlation
    independent, scales = np.zeros(N_POSITION), np.zeros(N_POSITION)
    for joint in range(N_TRACKED):
        if status[joint] != MEASURED:
            continue
        variance = _MIN_NOISE_M**2 + _NOISE_SCALE * noise.variances[joint]
        squared = innovation_variance = size = 0.0
        for index in range(3 * joint, 3 * joint + 3):
            squared += (measurement.positions[joint, index % 3] - x[index]) ** 2
            innovation_variance += (variance + P[index, index]) / 3
            size += correlation[index, index] / 3
        variance *= (_NOISE_DOF + squared / innovation_variance) / (_NOISE_DOF + 3)
        variance /= measurement.confidence[joint] ** 2
        for index in range(3 * joint, 3 * joint + 3):
            independent[index] = (1 - _CORRELATED_SHARE) * variance
            scales[index] = math.sqrt(_CORRELATED_SHARE * variance / size)
    R = np.empty((N_POSITION, N_POSITION))
    for row in range(N_POSITION):
        for column in range(N_POSITION):
            R[row, column] = scales[row] * scales[column] * correlation[row, column]
        R[row, row] += independent[row]
    return R
