"""Loosens the filter where a joint does what the prior did not expect."""

import numpy as np

from ..arrays import Array
from ..compiled import subkernel
from .layout import COORDINATES, N_JOINTS

_STARTLE = 0.5  # The share of a lasting miss that is taken as movement.
_STARTLE_SIZE = 0.075  # Metres: smaller misses are left to the filter.
_STARTLE_NOISE = 3.5  # So are those within this many deviations of the noise.
_SLOW_FRAME = 0.1  # Seconds between frames, beyond which any miss is more likely movement.
_ALWAYS = 0.0015  # The share of any miss that is taken as movement.
_JUMP_TIME = 0.1  # A joint that comes back far from its prediction was also moving otherwise.


def no_reports() -> Array:
    """The last two steady reports of each joint, newest first."""
    return np.full((2, N_JOINTS, 3), np.nan)


@subkernel
def loosen(
    mean: Array, covariance: Array, positions: Array, reported: Array, steady: Array, jumps: Array,
    noise: Array, dt: float, last_dt: float,
) -> None:  # fmt: skip
    """Noise and a sensor's own steps outrun the filter for one frame. Movement does it again."""
    slowness = 1 / (1 + (_SLOW_FRAME / dt) ** 6)
    for joint in range(N_JOINTS):
        lasting = squared = 0.0
        for axis in range(3):
            index, now = 3 * joint + axis, positions[joint, axis] if steady[joint] else np.nan
            last, before = reported[0, joint, axis], reported[1, joint, axis]
            velocity = mean[COORDINATES + index]
            lasting += (now - last - velocity * dt) * (last - before - velocity * last_dt)
            squared += (now - mean[index]) ** 2 if steady[joint] else 0.0
            reported[0, joint, axis], reported[1, joint, axis] = now, last
        lasting = lasting if lasting > 0 else 0.0
        usual = _STARTLE_SIZE**2 + _STARTLE_NOISE**2 * noise[joint]
        share = _STARTLE * _beyond(lasting, usual) + slowness * _beyond(squared, usual)
        variance = squared * (share + min(slowness, _ALWAYS))
        for index in range(3 * joint, 3 * joint + 3):
            rate = COORDINATES + index
            covariance[index, index] += variance + jumps[joint] ** 2 * (
                1 + jumps[joint] ** 2 / usual
            )
            covariance[index, rate] += variance / dt
            covariance[rate, index] += variance / dt
            covariance[rate, rate] += 1.3 * variance / dt**2 + (jumps[joint] / _JUMP_TIME) ** 2


@subkernel
def _beyond(value: float, usual: float) -> float:
    """Rises smoothly from 0 to 1 as `value` passes `usual`."""
    return value**2 / (value**2 + usual**2)
