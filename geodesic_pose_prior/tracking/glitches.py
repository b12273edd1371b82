"""Tells a glitch from a real movement."""

import math

import numpy as np

from ..arrays import Array
from ..compiled import kernel
from .layout import COORDINATES, LIMBS, N_JOINTS
from .linear import distance, dot
from .screening import Sighting

MEASURED, INFERRED, REJECTED = range(3)

# What a joint must jump to be a glitch: metres, plus shares of its noise and of its last step.
GATE = 0.1
GATE_NOISE = 4.0
GATE_STEP = 0.8
GATE_ACCELERATION = 30.0  # Metres a second squared, which widen the gate at low rates.
GLITCH_TIME = 0.31  # A jump that lasts longer is real.


class Glitches:
    """A glitch starts with a jump from one report to the next.

    Fast real movement outruns the prediction too, but builds up over several frames.

    Attributes:
        status: Each joint's, as of the last frame.
        unseen_for: Seconds since each joint was measured.
    """

    def __init__(self, sighting: Sighting) -> None:
        self.status = np.where(np.isnan(sighting.positions[:, 0]), INFERRED, MEASURED)
        self.unseen_for = np.where(self.status == MEASURED, 0.0, np.inf)
        self._rejected_for = np.zeros(N_JOINTS)
        self._reported, self._velocities = sighting.positions, np.zeros((N_JOINTS, 3))

    def judge(self, sighting: Sighting, mean: Array, noise: Array, dt: float) -> Array:
        """Set each joint's status. Returns the metres by which each one is taken to have jumped."""
        jumps = _judge(
            sighting.positions, sighting.refused, self._reported, self._velocities, mean, noise,
            self.status, self._rejected_for, self.unseen_for, dt,
            math.hypot(GATE, GATE_ACCELERATION * dt * dt), GATE_NOISE, GATE_STEP, GLITCH_TIME,
        )  # fmt: skip
        self._reported = sighting.positions
        return jumps

    def saw_nothing(self, dt: float) -> None:
        self.status[:] = INFERRED
        self.unseen_for += dt
        self._reported = np.full((N_JOINTS, 3), np.nan)


@kernel
def _judge(
    positions: Array, refused: Array, last: Array, last_velocities: Array, mean: Array,
    noise: Array, status: Array, rejected_for: Array, unseen_for: Array, dt: float,
    base_gate: float, gate_noise: float, gate_step: float, glitch_time: float,
) -> Array:  # fmt: skip
    expected, velocities = mean[:COORDINATES].reshape(-1, 3), mean[COORDINATES:].reshape(-1, 3)
    jumps = np.zeros(N_JOINTS)
    for joint in range(N_JOINTS - 1, -1, -1):  # Wrists and ankles come before their parents.
        unseen_for[joint] += dt
        if np.isnan(positions[joint, 0]):
            status[joint], rejected_for[joint] = REJECTED if refused[joint] else INFERRED, 0.0
            continue
        step = dt * dt * dot(velocities[joint], velocities[joint])
        gate = math.sqrt(
            base_gate**2 + gate_noise**2 * np.trace(noise[joint]) + gate_step**2 * step
        )
        for limb in LIMBS:
            if joint == limb[1] and rejected_for[limb[2]] > 0:
                gate /= 4  # A glitch drags the parent along.
        miss = distance(positions[joint], expected[joint])
        jump = min(
            _jump(positions[joint], last[joint], velocities[joint], dt),
            _jump(positions[joint], last[joint], last_velocities[joint], dt),
        )
        if rejected_for[joint] > 0:
            jumped_back = jump > gate and miss < 0.6 * distance(last[joint], expected[joint])
            # A jump that is repeated at once was the start of a movement.
            strides_on = _strides_on(positions[joint], last[joint], last_velocities[joint], gate)
            strides_on &= rejected_for[joint] < 1.5 * dt
            glitch = miss > 0.8 * gate and not jumped_back and not strides_on
        else:
            glitch = miss > gate and jump > gate and not np.isnan(last_velocities[joint, 0])
        resumes = status[joint] != MEASURED
        rejected = glitch and rejected_for[joint] + dt < glitch_time
        for axis in range(3):
            last_velocities[joint, axis] = (positions[joint, axis] - last[joint, axis]) / dt
            if resumes and not rejected:
                # Back where it was expected, it moves as expected. Elsewhere, nobody knows how.
                last_velocities[joint, axis] = velocities[joint, axis] if miss < gate else np.nan
        if rejected:
            status[joint] = REJECTED
            rejected_for[joint] += dt
        else:
            jumps[joint] = miss if glitch or resumes else 0.0
            status[joint], rejected_for[joint], unseen_for[joint] = MEASURED, 0.0, 0.0
    return jumps


@kernel
def _strides_on(position: Array, last: Array, velocity: Array, gate: float) -> bool:
    """Whether a report has gone a further `gate`, in much the direction of `velocity`."""
    step = distance(position, last)
    along = dot(position, velocity) - dot(last, velocity)
    return step > gate and along > 0.7 * step * math.sqrt(dot(velocity, velocity))


@kernel
def _jump(position: Array, last: Array, velocity: Array, dt: float) -> float:
    """How far a report is from going on at `velocity`, from stopping dead, or from between."""
    along = 0.0
    for axis in range(3):
        along += (position[axis] - last[axis]) * velocity[axis]
    time = min(max(along / (dot(velocity, velocity) + 1e-12), 0.0), dt)
    squared = 0.0
    for axis in range(3):
        squared += (position[axis] - last[axis] - time * velocity[axis]) ** 2
    return math.sqrt(squared)
