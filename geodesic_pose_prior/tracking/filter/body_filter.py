"""One person's extended Kalman filter, whose dynamics come from the prior's mixture."""

import math

import numpy as np

from ...body.bones import INDEPENDENT_JOINTS
from ...body.joints import TRUSTED
from ...body.person import HORIZON_S, INFERRED, MEASURED, STATUSES, Person
from ...common.arrays import Array
from ...common.jit import kernel
from ...common.linalg import add_scaled, dot
from ..prior.adaptation import Adaptation
from ..prior.pose_prior import PosePrior
from ..state import JOINTS_FROM_STATE, N_POSITION, N_TRACKED, STATE_LIMBS
from .kalman import Belief
from .measurement import Measurement, SwapCorrector
from .measurement_model import MeasurementModel
from .motion_model import MotionModel

_FIRST_SEEN_M, _FIRST_UNSEEN_M, _FIRST_SPEED_M_S, _FIRST_STEP_S = 0.01, 0.15, 0.6, 1 / 30
_SPRING_RAD_S, _DAMPING_PER_S = 15.0, 35.0
_SLACK_M = 0.03  # The lag at which the spring turns rigid.
# Most of a sensor's error is slow, and no filter sees it. It grows with the noise that is seen.
_BIAS_M, _BIAS_VARIANCE_PER_NOISE = 0.014, 6.0
# An unseen joint can do what its owner never did, the more so in a body that is moving.
_DIFFUSION_M2_S, _DIFFUSION_PER_SPEED_S, _LONGEST_DIFFUSION_S = 0.02**2, 0.06**2, 6.0


class BodyFilter:
    """Call `predict`, and then `update` or `coast`, once a frame."""

    def __init__(self, prior: PosePrior, first: Measurement, adapts: bool) -> None:
        self._prior, self._adapts = prior, adapts
        self._adaptation = Adaptation(prior.conditionals)
        self._time = self._dt = 0.0
        self._start(first)

    def predict(self, dt: float) -> None:
        self._time, self._dt = self._time + dt, dt
        self._motion.predict(self._belief, dt)

    def update(self, reported: Measurement) -> None:
        belief, status, time, dt = self._belief, self._sensor.history.status, self._time, self._dt
        if (measurement := self._swaps.corrected(reported, self.positions, dt)) is None:
            return self._start(reported)
        self._guessed = _guessed(measurement)
        if self._sensor.update(belief, measurement, time, dt):
            self._adaptation.interrupt(time)
        if not self._motion.apply_prior(belief, status, dt):
            return self._start(reported)
        if self._adapts:
            active = self._motion.active
            self._adaptation.record(time, measurement.positions, self.positions, status, active)
        return self._finish_frame()

    def coast(self) -> None:
        self._sensor.history.note_absence(self._dt)
        self._finish_frame()

    def person(self, id: int, is_operator: bool, level: Array) -> Person:
        """All fifteen joints, in the frame from which `level` leads to the filter's."""
        history, noise = self._sensor.history, self._sensor.noise.variances
        status = (
            history.status if self._guessed is None else np.maximum(history.status, self._guessed)
        )
        mean, acceleration = self._belief.mean, self._motion.dynamics.acceleration
        joints, velocity, at_horizon = _motions(self._smoothed, mean, acceleration, level)
        covariance, status = _covariances(self._belief, noise, status, history.unseen_for, level)
        return Person(id, joints, velocity, covariance, STATUSES[status], is_operator, at_horizon)

    def pelvis_velocity_covariance(self, level: Array) -> Array:
        P = self._belief.covariance[N_POSITION:, N_POSITION:].reshape(N_TRACKED, 3, N_TRACKED, 3)
        hips = STATE_LIMBS[2:, 0]
        return level.T @ P[hips][:, :, hips].mean(axis=(0, 2)) @ level

    def _finish_frame(self) -> None:
        self._motion.linearise(self._belief)
        _smooth(self._smoothed, self._belief.mean, self._motion.dynamics.acceleration, self._dt)

    def _start(self, first: Measurement) -> None:
        joints = np.full((15, 3), np.nan)
        joints[INDEPENDENT_JOINTS] = first.positions
        joints, lengths = self._prior.completed(joints)
        self._swaps, self._sensor = SwapCorrector(), MeasurementModel(first, self._time)
        self._motion = MotionModel(self._adaptation.conditionals, lengths)
        self._adaptation.interrupt(self._time)
        self._guessed = _guessed(first)

        status = self._sensor.history.status
        sigmas = np.repeat(np.where(status == MEASURED, _FIRST_SEEN_M, _FIRST_UNSEEN_M), 3)
        mean = np.concatenate([joints[INDEPENDENT_JOINTS].ravel(), np.zeros(N_POSITION)])
        covariance = np.diag(np.append(sigmas, np.full(N_POSITION, _FIRST_SPEED_M_S)) ** 2)
        # Whoever has just appeared is likely to be walking, with all joints at one velocity.
        covariance[N_POSITION:, N_POSITION:] += np.tile(np.eye(3), (N_TRACKED, N_TRACKED))
        self._belief: Belief = Belief(mean, covariance)
        self.positions: Array = mean[:N_POSITION].reshape(N_TRACKED, 3)
        self._motion.apply_prior(self._belief, status, _FIRST_STEP_S)
        self._motion.linearise(self._belief)
        self._smoothed = mean.copy()


def _guessed(measurement: Measurement) -> Array | None:
    """The least status of each joint. The trunk below a raised hand may be only a guess."""
    return INFERRED * (measurement.confidence < TRUSTED) if measurement.is_signalling else None


@kernel
def _smooth(state: Array, target: Array, acceleration: Array, dt: float) -> None:
    """Step p'' = a + w^2 (p* - p) + c (v* - v), a damped spring from `state` to the `target`.

    A Kalman update is a step in position, which shows as trembling. The output moves with the
    predicted acceleration and takes up those steps through the spring, so only surprises lag.
    """
    pull, drag = -math.expm1(-((_SPRING_RAD_S * dt) ** 2)), -math.expm1(-_DAMPING_PER_S * dt)
    velocity, wanted = state[N_POSITION:], target[N_POSITION:]
    for start in range(0, N_POSITION, 3):
        lag = 0.0
        for index in range(start, start + 3):
            state[index] += dt * velocity[index] + dt * dt / 2 * acceleration[index]
            velocity[index] += dt * acceleration[index]
            lag += ((target[index] - state[index]) / _SLACK_M) ** 2
        gain, damping = (pull + lag) / (1 + lag), (drag + lag) / (1 + lag)
        for index in range(start, start + 3):
            slip = wanted[index] - velocity[index]
            step = gain * (target[index] - state[index]) + max(damping - gain, 0) * slip * dt
            state[index] += step
            velocity[index] += step / dt
            # A rigid spring would turn a jump into a huge velocity, so take the filter's instead.
            velocity[index] += max(2 * gain - 1, 0) * (wanted[index] - velocity[index])


@kernel
def _motions(
    smoothed: Array, mean: Array, acceleration: Array, level: Array
) -> tuple[Array, Array, Array]:
    """Each (15, 3): the smoothed p and v, and p + v T + a T^2 / 2 at the horizon T."""
    motions = np.zeros((3, len(JOINTS_FROM_STATE), 3))
    for index in range(N_POSITION):
        rate = mean[N_POSITION + index] + HORIZON_S / 2 * acceleration[index]
        values = smoothed[index], smoothed[N_POSITION + index], mean[index] + HORIZON_S * rate
        for joint in range(len(JOINTS_FROM_STATE)):
            share = JOINTS_FROM_STATE[joint, index // 3]
            if share:
                for kind in range(3):
                    for axis in range(3):
                        motions[kind, joint, axis] += share * values[kind] * level[index % 3, axis]
    return motions[0], motions[1], motions[2]


@kernel
def _covariances(
    belief: Belief, noise: Array, status: Array, unseen_for: Array, level: Array
) -> tuple[Array, Array]:
    """R' P R + (bias^2 + D t) I for each joint, unseen for t, and its status.

    Neck and torso take theirs from their sources.
    """
    count, velocities, P = len(JOINTS_FROM_STATE), belief.mean[N_POSITION:], belief.covariance
    diffusion = _DIFFUSION_M2_S + _DIFFUSION_PER_SPEED_S * dot(velocities, velocities) / N_TRACKED
    covariances, statuses, own = (
        np.zeros((count, 3, 3)),
        np.zeros(count, np.int64),
        np.empty((3, 3)),
    )
    for source in range(N_TRACKED):
        unmodelled = _BIAS_M**2 + _BIAS_VARIANCE_PER_NOISE * noise[source]
        unmodelled += diffusion * min(float(unseen_for[source]), _LONGEST_DIFFUSION_S)
        for row in range(3):
            for column in range(3):
                total = unmodelled * (row == column)
                for a in range(3):
                    for b in range(3):
                        total += (
                            level[a, row] * level[b, column] * P[3 * source + a, 3 * source + b]
                        )
                own[row, column] = total
        for joint in range(count):
            share = JOINTS_FROM_STATE[joint, source]
            if share:
                statuses[joint] = max(statuses[joint], status[source])
                add_scaled(covariances[joint].ravel(), share, own.ravel())
    return covariances, statuses
