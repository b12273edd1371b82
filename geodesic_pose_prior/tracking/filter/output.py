"""From the filter's belief to a `Person`: smoothed, with forecasts and an honest covariance."""

import math

import numpy as np

from ...body.person import HORIZON_S, STATUSES, Person
from ...common.arrays import Array
from ...common.jit import fixed_kernel, subkernel
from ...common.linalg import add_scaled, dot
from ..course import CourseModel, History, note_movement, set_course, shipped_model
from ..state import JOINTS_FROM_STATE, N_POSITION, N_STATE, N_TRACKED
from .kalman import Belief
from .measurement_model import MeasurementModel
from .recall import Memory, blend, recall, shipped_gate

_SPRING_RAD_S, _DAMPING_PER_S = 15.0, 35.0
_SLACK_M = 0.03  # The lag at which the spring turns rigid.
# Most of a sensor's error is slow, and no filter sees it. It grows with the noise that is seen.
_BIAS_M, _BIAS_VARIANCE_PER_NOISE = 0.014, 6.0
_STEP_VARIANCE_PER_NOISE = 20.0  # A forecast step that noise could explain is shrunk.
# An unseen joint can do what its owner never did, the more so in a body that is moving.
_DIFFUSION_M2_S, _DIFFUSION_PER_SPEED_S, _LONGEST_DIFFUSION_S = 0.02**2, 0.06**2, 6.0


class OutputStage:
    """Follows one belief, which the filter changes in place."""

    def __init__(self, belief: Belief, acceleration: Array, sensor: MeasurementModel) -> None:
        self.memory, self._history, self._gate = Memory.blank(), History.blank(), shipped_gate()
        self._belief, self._acceleration, self._sensor = belief, acceleration, sensor
        # The smoothed p and v, and then the p, v and a that they follow.
        self._motion = np.concatenate([belief.mean, belief.mean, acceleration])
        note_movement(self._history, belief.mean, 0.0)
        recall(self.memory, belief.mean, sensor.history.unseen_for, 0.0)

    def follow(self, dt: float) -> None:
        mean = self._belief.mean
        recall(self.memory, mean, self._sensor.history.unseen_for, dt)
        _follow(
            self._motion, (mean, self._acceleration), self.memory, self._gate, self._history, dt
        )

    def person(
        self, id: int, is_operator: bool, signals: bool, status: Array, level: Array
    ) -> Person:
        """All fifteen joints, in the frame from which `level` leads to the filter's."""
        rows, statuses = np.zeros((94, 3)), np.zeros(15, np.int64)
        sensor = self._sensor.noise.variances, self._sensor.history.unseen_for, status
        course = shipped_model(), self._history
        _describe((rows, statuses), self._motion, self._belief, sensor, course, level)
        joints, velocity, at_horizon, covariance = rows[:15], rows[15:30], rows[30:45], rows[45:90]
        return Person(
            id,
            joints,
            velocity,
            covariance.reshape(15, 3, 3),
            STATUSES.take(statuses),
            is_operator,
            at_horizon,
            rows[90:],
            signals,
        )


@fixed_kernel
def _follow(
    motion: Array,
    filtered: tuple[Array, Array],
    memory: Memory,
    gate: Array,
    history: History,
    dt: float,
) -> None:
    smoothed, wanted = motion[:N_STATE], motion[N_STATE:]
    wanted.fill(0.0)
    add_scaled(wanted, 1.0, filtered[0])
    add_scaled(wanted[N_STATE:], 1.0, filtered[1])
    blend(memory, gate, wanted.reshape((3, N_TRACKED, 3)))
    _smooth(smoothed, wanted, wanted[N_STATE:], dt)
    note_movement(history, smoothed, dt)


@subkernel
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


@fixed_kernel
def _describe(
    results: tuple[Array, Array],
    motion: Array,
    belief: Belief,
    sensor: tuple[Array, Array, Array],
    course: tuple[CourseModel, History],
    level: Array,
) -> None:
    """Add each joint's p, v, p + v T + a T^2 / 2 at the horizon T, and covariance, and the course.

    The covariance is R' P R + (bias^2 + D t) I, for a joint that is unseen for t. Neck and torso
    take everything from their sources.
    """
    (rows, statuses), (noise, unseen_for, status), P = results, sensor, belief.covariance
    smoothed, velocity, p, v, a = motion.reshape((5, N_TRACKED, 3))
    rates, own, turned = belief.mean[N_POSITION:], np.empty((6, 3)), np.empty((3, 3))
    step = np.empty(3)
    diffusion = _DIFFUSION_M2_S + _DIFFUSION_PER_SPEED_S * dot(rates, rates) / N_TRACKED
    for source in range(N_TRACKED):
        unmodelled = _BIAS_M**2 + _BIAS_VARIANCE_PER_NOISE * noise[source]
        unmodelled += diffusion * min(float(unseen_for[source]), _LONGEST_DIFFUSION_S)
        own.fill(0.0)
        turned.fill(0.0)
        for way in range(3):
            rate = v[source, way] + HORIZON_S / 2 * a[source, way]
            step[way] = p[source, way] + HORIZON_S * rate - smoothed[source, way]
        trust = dot(step, step) / (
            dot(step, step) + _STEP_VARIANCE_PER_NOISE * noise[source] + 1e-12
        )
        for way in range(3):
            ahead = smoothed[source, way] + trust * step[way]
            own[3 + way, way] = unmodelled
            for axis in range(3):
                own[0, axis] += smoothed[source, way] * level[way, axis]
                own[1, axis] += velocity[source, way] * level[way, axis]
                own[2, axis] += ahead * level[way, axis]
                for other in range(3):
                    turned[other, axis] += (
                        P[3 * source + other, 3 * source + way] * level[way, axis]
                    )
        for way in range(3):
            for row in range(3):
                for axis in range(3):
                    own[3 + row, axis] += level[way, row] * turned[way, axis]
        for joint in range(15):
            share = JOINTS_FROM_STATE[joint, source]
            if share:
                statuses[joint] = max(statuses[joint], status[source])
                for row in range(3):
                    for axis in range(3):
                        rows[15 * row + joint, axis] += share * own[row, axis]
                        rows[45 + 3 * joint + row, axis] += share * own[3 + row, axis]
    set_course(rows[90:], course[0], course[1], level)
