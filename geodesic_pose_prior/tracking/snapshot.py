"""From the filter's state to all fifteen joints in the input's frame."""

import numpy as np

from ..arrays import Array
from ..compiled import kernel
from .layout import COORDINATES, HORIZON, N_JOINTS, TO_ALL_JOINTS

# Most of a sensor's error is slow, and no filter sees it. It grows with the visible noise.
BIAS = 0.014  # Metres.
BIAS_PER_NOISE = 3.0
# An unseen joint can also do what its owner never did before.
WANDER = 0.03
WANDER_TIME = 1.5


def joint_estimates(
    steady: Array, mean: Array, acceleration: Array, covariance: Array,
    noise: Array, status: Array, unseen_for: Array, level: Array,
) -> tuple[Array, Array, Array]:  # fmt: skip
    """Positions, velocities and forecasts (3, 15, 3), covariances (15, 3, 3), and statuses."""
    return _joint_estimates(
        steady, mean, acceleration, covariance, noise, status, unseen_for, level,
        BIAS**2, BIAS_PER_NOISE, WANDER**2, WANDER_TIME,
    )  # fmt: skip


@kernel
def _joint_estimates(
    steady: Array, mean: Array, acceleration: Array, covariance: Array,
    noise: Array, status: Array, unseen_for: Array, level: Array,
    bias: float, bias_per_noise: float, wander: float, wander_time: float,
) -> tuple[Array, Array, Array]:  # fmt: skip
    count = len(TO_ALL_JOINTS)
    vectors, spreads = np.zeros((3, count, 3)), np.zeros((count, 3, 3))
    statuses = np.zeros(count, np.int64)
    for joint in range(count):
        for source in range(N_JOINTS):
            share = TO_ALL_JOINTS[joint, source]
            if share == 0:
                continue
            statuses[joint] = max(statuses[joint], status[source])
            unmodelled = bias + bias_per_noise * np.trace(noise[source])
            unmodelled += wander * min(unseen_for[source] / wander_time, 4.0)
            for axis in range(3):
                index = 3 * source + axis
                rate = mean[COORDINATES + index] + HORIZON / 2 * acceleration[index]
                vectors[0, joint, axis] += share * steady[index]
                vectors[1, joint, axis] += share * steady[COORDINATES + index]
                vectors[2, joint, axis] += share * (mean[index] + HORIZON * rate)
                spreads[joint, axis, axis] += share * unmodelled
                for other in range(3):
                    spreads[joint, axis, other] += share * covariance[index, 3 * source + other]
    vectors = (vectors.reshape(-1, 3) @ level).reshape(3, count, 3)
    for _ in range(2):
        spreads = (spreads.reshape(-1, 3) @ level).reshape(count, 3, 3).transpose(0, 2, 1).copy()
    return vectors, spreads, statuses
