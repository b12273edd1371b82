"""What is known of how the sensor sees one body, and so what its next sighting is worth."""

import numpy as np

from ..arrays import Array
from ..compiled import kernel
from . import kalman
from .glitches import MEASURED, JointHistory, first_history, judge
from .layout import N_JOINTS
from .noise import Noise, first_noise, learn_noise, scatter_of
from .screening import Sighting
from .surprises import loosen, no_reports

_LARGE_JUMP = 0.1  # Metres.


class Sensor:
    def __init__(self, first: Sighting, time: float) -> None:
        self.history, self.noise = first_history(first), first_noise(time)
        self._reported, self._last_dt = no_reports(), 1.0

    def measure(
        self, mean: Array, covariance: Array, sighting: Sighting, time: float, dt: float
    ) -> bool:
        """Correct the state by the joints that are believed. True if one of them has jumped."""
        last_dt, self._last_dt = self._last_dt, dt
        return _measure(
            self.history, self.noise, self._reported, mean, covariance, sighting, time, dt, last_dt
        )


@kernel
def _measure(
    history: JointHistory, noise: Noise, reported: Array, mean: Array, covariance: Array,
    sighting: Sighting, time: float, dt: float, last_dt: float,
) -> bool:  # fmt: skip
    jumps = judge(history, sighting, mean, covariance, noise.levels, dt)
    steady, has_jumped = np.empty(N_JOINTS, np.bool_), False
    for joint in range(N_JOINTS):
        steady[joint] = history.status[joint] == MEASURED and jumps[joint] == 0
        has_jumped |= jumps[joint] > _LARGE_JUMP
    positions = sighting.positions
    loosen(mean, covariance, positions, reported, steady, jumps, noise.levels, dt, last_dt)
    learn_noise(noise, time, positions, steady)
    scatter = scatter_of(noise, sighting, history.status, mean, covariance)
    kalman.observe_joints(mean, covariance, positions, scatter)
    return has_jumped
