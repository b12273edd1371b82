"""The sensor's noise at each joint, learned online."""

import numpy as np

from ..arrays import Array
from ..compiled import kernel
from .glitches import MEASURED
from .layout import N_JOINTS
from .linear import dot
from .samples import REACH
from .screening import Sighting

NOISE_TIME = 0.33  # Seconds over which noise is averaged.
NOISE_FLOOR = 0.0015  # Metres.
NOISE_INFLATION = 4.0  # Differences see only the part of the noise that changes each frame.
TAIL = 6.0  # Degrees of freedom of the Student noise.

_FIRST_NOISE = 0.005


class Noise:
    """`variances` is (13, 3, 3), in square metres."""

    def __init__(self, time: float) -> None:
        self.variances = np.tile(_FIRST_NOISE**2 * np.eye(3), (N_JOINTS, 1, 1))
        self._times = np.array([time, -np.inf, -np.inf, -np.inf])
        self._accepted = np.full((4, N_JOINTS, 3), np.nan)

    def learn(self, time: float, sighting: Sighting, status: Array, jumps: Array) -> None:
        _learn_noise(
            self.variances,
            self._times,
            self._accepted,
            time,
            sighting.positions,
            status,
            jumps,
            NOISE_TIME,
        )

    def of_measurement(
        self, sighting: Sighting, misses: Array, status: Array, covariance: Array
    ) -> Array:
        """(13, 3, 3) for `kalman.observe_joints`, larger for an outlier."""
        return _variances(
            misses, sighting.confidence, status, covariance, self.variances,
            NOISE_FLOOR, NOISE_INFLATION, TAIL,
        )  # fmt: skip


@kernel
def _learn_noise(
    noise: Array, times: Array, accepted: Array, time: float, positions: Array, status: Array,
    jumps: Array, noise_time: float,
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
    difference = np.empty(3)
    for joint in range(N_JOINTS):
        for axis in range(3):
            for age in (3, 2, 1):
                accepted[age, joint, axis] = accepted[age - 1, joint, axis]
            steady = status[joint] == MEASURED and jumps[joint] == 0
            accepted[0, joint, axis] = positions[joint, axis] if steady else np.nan
            difference[axis] = 0.0
            for age in range(1, 4):
                difference[axis] += weights[age] * (
                    accepted[age, joint, axis] - accepted[0, joint, axis]
                )
        if dt < REACH and not np.isnan(difference[0]):
            for row, column in np.ndindex(3, 3):
                sample = scale * difference[row] * difference[column]
                noise[joint, row, column] += dt / noise_time * (sample - noise[joint, row, column])


@kernel
def _variances(
    misses: Array, confidence: Array, status: Array, covariance: Array,
    noise: Array, floor: float, inflation: float, tail: float,
) -> Array:  # fmt: skip
    variances = np.zeros((N_JOINTS, 3, 3))
    for joint in range(N_JOINTS):
        if status[joint] != MEASURED:
            continue
        usual = np.trace(noise[joint]) / 3
        spread = floor**2 + inflation * usual
        for index in range(3 * joint, 3 * joint + 3):
            spread += covariance[index, index] / 3
        surprise = dot(misses[joint], misses[joint]) / spread
        scale = (tail + surprise) / (tail + 3) / confidence[joint] ** 2
        for row, column in np.ndindex(3, 3):
            # Half the noise is taken as round, since its shape comes from few frames.
            own = (noise[joint, row, column] + usual * (row == column)) / 2
            variances[joint, row, column] = scale * (inflation * own + floor**2 * (row == column))
    return variances
