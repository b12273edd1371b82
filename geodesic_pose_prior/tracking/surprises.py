"""Loosens the filter where a joint does what the prior did not expect."""

import numpy as np

from ..arrays import Array
from ..compiled import kernel
from .glitches import MEASURED
from .layout import COORDINATES, N_JOINTS

STARTLE = 0.5
STARTLE_SIZE = 0.075  # Metres: smaller misses are left to the filter.
STARTLE_NOISE = 2.0
SLOW_FRAME = 0.1  # Seconds between frames, beyond which any miss is more likely movement.
_JUMP_TIME = 0.1  # A joint that comes back far from its prediction was also moving otherwise.


class Surprises:
    """Noise and a sensor's own steps outrun the filter for one frame. Movement does it again."""

    def __init__(self) -> None:
        self._reported = np.full((2, N_JOINTS, 3), np.nan)
        self._last_dt = 1.0

    def loosen(
        self, mean: Array, covariance: Array, positions: Array, status: Array, jumps: Array,
        noise: Array, dt: float,
    ) -> None:  # fmt: skip
        slowness = 1 / (1 + (SLOW_FRAME / dt) ** 6)
        _loosen(mean, covariance, positions, self._reported, status, jumps, noise, dt,
                self._last_dt, slowness, STARTLE, STARTLE_SIZE, STARTLE_NOISE)  # fmt: skip
        self._last_dt = dt


@kernel
def _loosen(
    mean: Array, covariance: Array, positions: Array, reported: Array, status: Array, jumps: Array,
    noise: Array, dt: float, last_dt: float,
    slowness: float, startle: float, size: float, noise_share: float,
) -> None:  # fmt: skip
    for joint in range(N_JOINTS):
        steady = status[joint] == MEASURED and jumps[joint] == 0
        lasting = squared = 0.0
        for axis in range(3):
            index, now = 3 * joint + axis, positions[joint, axis] if steady else np.nan
            last, before = reported[0, joint, axis], reported[1, joint, axis]
            velocity = mean[COORDINATES + index]
            lasting += (now - last - velocity * dt) * (last - before - velocity * last_dt)
            squared += (now - mean[index]) ** 2 if steady else 0.0
            reported[0, joint, axis], reported[1, joint, axis] = now, last
        lasting = lasting if lasting > 0 else 0.0
        usual = size**2 + noise_share**2 * np.trace(noise[joint])
        variance = squared * (startle * lasting**2 / (lasting**2 + usual**2) + slowness)
        for index in range(3 * joint, 3 * joint + 3):
            rate = COORDINATES + index
            covariance[index, index] += variance + jumps[joint] ** 2 * (
                1 + jumps[joint] ** 2 / usual
            )
            covariance[index, rate] += variance / dt
            covariance[rate, index] += variance / dt
            covariance[rate, rate] += 1.3 * variance / dt**2 + (jumps[joint] / _JUMP_TIME) ** 2
