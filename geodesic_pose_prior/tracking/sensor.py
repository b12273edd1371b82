"""How far to believe each joint: the sensor's noise, learned online, and its glitches."""

import math

import numpy as np

from ..arrays import Array
from ..compiled import kernel
from .layout import COORDINATES, LIMBS, N_JOINTS
from .linear import distance, dot
from .samples import REACH
from .screening import Sighting

MEASURED, INFERRED, REJECTED = range(3)

NOISE_TIME = 0.33  # Seconds over which noise is averaged.
NOISE_FLOOR = 0.0015  # Metres.
NOISE_INFLATION = 4.0  # Differences see only the part of the noise that changes each frame.
TAIL = 6.0  # Degrees of freedom of the Student noise.

GATE = 0.1  # Metres that a quiet, slow joint must jump to be a glitch.
GATE_NOISE = 4.0
GATE_SPEED = 0.03
GATE_ACCELERATION = 30.0
GLITCH_TIME = 0.31  # A jump that lasts longer is real.

_FIRST_NOISE = 0.005


class Sensor:
    """`status` is each joint's, as of the last sighting."""

    def __init__(self, time: float, sighting: Sighting) -> None:
        self.status = np.where(np.isnan(sighting.positions[:, 0]), INFERRED, MEASURED)
        self.noise = np.full((N_JOINTS, 3), _FIRST_NOISE**2)
        self.gave_in = False
        self._rejected_for = np.zeros(N_JOINTS)
        self._last_reported = sighting.positions
        self._times = np.array([time, -np.inf, -np.inf, -np.inf])
        self._accepted = np.full((4, N_JOINTS, 3), np.nan)

    def variances(self, time: float, sighting: Sighting, mean: Array, covariance: Array) -> Array:
        """(39,) for `kalman.observe_coordinates`. Widens `covariance` for joints that return."""
        dt = time - self._times[0]
        self.gave_in = _judge(
            sighting.positions, sighting.refused, self._last_reported, mean, covariance, self.noise,
            self.status, self._rejected_for, dt,
            math.hypot(GATE, GATE_ACCELERATION * dt * dt), GATE_NOISE, GATE_SPEED, GLITCH_TIME,
        )  # fmt: skip
        self._last_reported = sighting.positions
        _learn_noise(
            self.noise,
            self._times,
            self._accepted,
            time,
            sighting.positions,
            self.status,
            NOISE_TIME,
        )
        return _variances(
            sighting.positions, sighting.confidence, self.status, mean, covariance, self.noise,
            NOISE_FLOOR, NOISE_INFLATION, TAIL,
        )  # fmt: skip

    def saw_nothing(self) -> None:
        self.status[:] = INFERRED


@kernel
def _judge(
    positions: Array, refused: Array, last: Array, mean: Array, covariance: Array, noise: Array,
    status: Array, rejected_for: Array, dt: float,
    base_gate: float, gate_noise: float, gate_speed: float, glitch_time: float,
) -> bool:  # fmt: skip
    """Set each joint's status. True if a jump has lasted, and is now taken as real.

    A glitch starts with a jump from one report to the next. Fast real movement outruns the
    prediction too, but builds up over several frames.
    """
    expected, velocities = mean[:COORDINATES].reshape(-1, 3), mean[COORDINATES:].reshape(-1, 3)
    gave_in = False
    for joint in range(N_JOINTS - 1, -1, -1):  # Wrists and ankles come before their parents.
        if np.isnan(positions[joint, 0]):
            status[joint], rejected_for[joint] = REJECTED if refused[joint] else INFERRED, 0.0
            continue
        gate = base_gate**2 + gate_noise**2 * noise[joint].sum()
        gate = math.sqrt(gate + gate_speed**2 * dot(velocities[joint], velocities[joint]))
        for limb in LIMBS:
            if joint == limb[1] and rejected_for[limb[2]] > 0:
                gate /= 4  # A glitch drags the parent along.
        miss = distance(positions[joint], expected[joint])
        jump = distance(positions[joint], last[joint] + dt * velocities[joint])
        if rejected_for[joint] > 0:
            jumped_back = jump > gate and miss < 0.6 * distance(last[joint], expected[joint])
            glitch = miss > 0.8 * gate and not jumped_back
        else:
            glitch = miss > gate and jump > gate
        if glitch and rejected_for[joint] + dt < glitch_time:
            status[joint] = REJECTED
            rejected_for[joint] += dt
            continue
        if glitch or status[joint] != MEASURED:
            for index in range(3 * joint, 3 * joint + 3):
                covariance[index, index] += 10 * miss**2 if miss > gate else miss**2
            gave_in |= miss > gate
        status[joint], rejected_for[joint] = MEASURED, 0.0
    return gave_in


@kernel
def _learn_noise(
    noise: Array, times: Array, accepted: Array, time: float, positions: Array, status: Array,
    noise_time: float,
) -> None:  # fmt: skip
    """From the third difference of accepted reports, which steady acceleration leaves at zero."""
    for age in (3, 2, 1):
        times[age] = times[age - 1]
    times[0] = time
    weights = np.ones(4)
    for age in range(4):
        for other in range(4):
            if other != age:
                weights[age] /= times[age] - times[other]
    dt = (times[0] - times[3]) / 3
    # At low rates the difference is mostly movement.
    scale = min(1.0, (0.035 / dt) ** 4) / dot(weights, weights)
    for joint in range(N_JOINTS):
        for axis in range(3):
            for age in (3, 2, 1):
                accepted[age, joint, axis] = accepted[age - 1, joint, axis]
            accepted[0, joint, axis] = (
                positions[joint, axis] if status[joint] == MEASURED else np.nan
            )
            difference = 0.0
            for age in range(1, 4):
                difference += weights[age] * (accepted[age, joint, axis] - accepted[0, joint, axis])
            if dt < REACH and not np.isnan(difference):
                noise[joint, axis] += dt / noise_time * (scale * difference**2 - noise[joint, axis])


@kernel
def _variances(
    positions: Array, confidence: Array, status: Array, mean: Array, covariance: Array,
    noise: Array, floor: float, inflation: float, tail: float,
) -> Array:  # fmt: skip
    variances = np.full(COORDINATES, np.inf)
    for joint in range(N_JOINTS):
        if status[joint] != MEASURED:
            continue
        surprise = 0.0
        for axis in range(3):
            index, own = 3 * joint + axis, (noise[joint, axis] + noise[joint].sum() / 3) / 2
            variances[index] = (floor**2 + inflation * own) / confidence[joint] ** 2
            miss = positions[joint, axis] - mean[index]
            surprise += miss**2 / (variances[index] + covariance[index, index])
        for index in range(3 * joint, 3 * joint + 3):
            variances[index] *= (tail + surprise) / (tail + 3)
    return variances
