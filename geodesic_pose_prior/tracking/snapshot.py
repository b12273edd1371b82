"""From the filter's state to all fifteen joints in the input's frame."""

import numpy as np

from ..arrays import Array
from ..compiled import kernel
from ..linear import add_scaled, dot
from .layout import COORDINATES, HORIZON, N_JOINTS, TO_ALL_JOINTS

# Most of a sensor's error is slow, and no filter sees it. It grows with the noise that is seen.
_BIAS = 0.014  # Metres.
_BIAS_PER_NOISE = 6.0
# An unseen joint can do what its owner never did, the more so in a body that is moving.
_WANDER = 0.02  # Metres in a root second.
_WANDER_PER_SPEED = 0.06
_LONGEST_WANDER = 6.0


@kernel
def joint_motions(
    steady: Array, mean: Array, acceleration: Array, level: Array
) -> tuple[Array, Array, Array]:
    """Each (15, 3): positions, velocities, and positions at the horizon."""
    motions = np.zeros((3, len(TO_ALL_JOINTS), 3))
    for index in range(COORDINATES):
        rate = mean[COORDINATES + index] + HORIZON / 2 * acceleration[index]
        values = steady[index], steady[COORDINATES + index], mean[index] + HORIZON * rate
        for joint in range(len(TO_ALL_JOINTS)):
            share = TO_ALL_JOINTS[joint, index // 3]
            for kind in range(3 if share else 0):
                for axis in range(3):
                    motions[kind, joint, axis] += share * values[kind] * level[index % 3, axis]
    return motions[0], motions[1], motions[2]


@kernel
def joint_doubts(
    mean: Array, covariance: Array, noise: Array, status: Array, unseen_for: Array, level: Array
) -> tuple[Array, Array]:
    """Covariances (15, 3, 3) and statuses. Neck and torso take theirs from their sources."""
    count, velocities = len(TO_ALL_JOINTS), mean[COORDINATES:]
    wander = _WANDER**2 + _WANDER_PER_SPEED**2 * dot(velocities, velocities) / N_JOINTS
    spreads, statuses = np.zeros((count, 3, 3)), np.zeros(count, np.int64)
    own = np.empty((3, 3))
    for source in range(N_JOINTS):
        unmodelled = _BIAS**2 + _BIAS_PER_NOISE * noise[source]
        unmodelled += wander * min(float(unseen_for[source]), _LONGEST_WANDER)
        for row in range(3):
            for column in range(3):
                total = unmodelled * (row == column)
                for a in range(3):
                    for b in range(3):
                        turned = level[a, row] * level[b, column]
                        total += turned * covariance[3 * source + a, 3 * source + b]
                own[row, column] = total
        for joint in range(count):
            if TO_ALL_JOINTS[joint, source] != 0:
                statuses[joint] = max(statuses[joint], status[source])
                add_scaled(spreads[joint].ravel(), TO_ALL_JOINTS[joint, source], own.ravel())
    return spreads, statuses
