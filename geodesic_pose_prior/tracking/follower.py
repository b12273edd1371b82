"""Steadies the filter's estimate without making it trail.

A Kalman correction is a step in position, which shows as trembling. The follower moves with the
predicted acceleration and takes up corrections through a spring, so only surprises lag.
"""

import math

from ..arrays import Array
from ..compiled import kernel
from .layout import COORDINATES

_STIFFNESS = 15.0  # Radians a second.
_DAMPING = 35.0  # A second.
_SLACK = 0.03  # Metres of lag, at which the spring turns rigid.


@kernel
def follow(state: Array, target: Array, acceleration: Array, dt: float) -> None:
    """Move `state` on by `dt`, towards `target`, in place."""
    pull, drag = -math.expm1(-((_STIFFNESS * dt) ** 2)), -math.expm1(-_DAMPING * dt)
    velocity, wanted = state[COORDINATES:], target[COORDINATES:]
    for start in range(0, COORDINATES, 3):
        lag = 0.0
        for index in range(start, start + 3):
            state[index] += dt * velocity[index] + dt * dt / 2 * acceleration[index]
            velocity[index] += dt * acceleration[index]
            lag += ((target[index] - state[index]) / _SLACK) ** 2
        gain, damping = (pull + lag) / (1 + lag), (drag + lag) / (1 + lag)
        for index in range(start, start + 3):
            slip = wanted[index] - velocity[index]
            step = gain * (target[index] - state[index]) + max(damping - gain, 0) * slip * dt
            state[index] += step
            velocity[index] += step / dt
            # A rigid spring would turn a jump into a huge velocity, so take the filter's instead.
            velocity[index] += max(2 * gain - 1, 0) * (wanted[index] - velocity[index])
