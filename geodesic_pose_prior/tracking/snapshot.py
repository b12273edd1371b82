"""From the filter's state to all fifteen joints in the input's frame."""

import numpy as np

from ..arrays import Array
from ..compiled import kernel
from .layout import COORDINATES, HORIZON, N_JOINTS, TO_ALL_JOINTS
from .linear import dot

# Most of a sensor's error is slow, and no filter sees it. It grows with the noise that is seen.
_BIAS = 0.014  # Metres.
_BIAS_PER_NOISE = 6.0
# An unseen joint can do what its owner never did, the more so in a body that is moving.
_WANDER = 0.02  # Metres in a root second.
_WANDER_PER_SPEED = 0.06
_LONGEST_WANDER = 6.0


@kernel
def joint_motions(steady: Array, mean: Array, acceleration: Array, level: Array) -> Array:
    """(3, 15, 3): positions, velocities, and positions at the horizon."""
    motions = np.empty((3, N_JOINTS, 3))
    for index in range(COORDINATES):
        joint, axis = divmod(index, 3)
        rate = mean[COORDINATES + index] + HORIZON / 2 * acceleration[index]
        motions[0, joint, axis] = steady[index]
        motions[1, joint, axis] = steady[COORDINATES + index]
        motions[2, joint, axis] = mean[index] + HORIZON * rate
    turned = (motions.reshape(-1, 3) @ level).reshape(3, N_JOINTS, 3)
    result = np.zeros((3, len(TO_ALL_JOINTS), 3))
    for joint, source in np.ndindex(TO_ALL_JOINTS.shape):
        if TO_ALL_JOINTS[joint, source] != 0:
            for kind, axis in np.ndindex(3, 3):
                result[kind, joint, axis] += (
                    TO_ALL_JOINTS[joint, source] * turned[kind, source, axis]
                )
    return result


@kernel
def joint_doubts(
    mean: Array, covariance: Array, noise: Array, status: Array, unseen_for: Array, level: Array
) -> tuple[Array, Array]:
    """Covariances (15, 3, 3) and statuses. Neck and torso take theirs from their sources."""
    count, velocities = len(TO_ALL_JOINTS), mean[COORDINATES:]
    wander = _WANDER**2 + _WANDER_PER_SPEED**2 * dot(velocities, velocities) / N_JOINTS
    spreads, statuses = np.zeros((count, 3, 3)), np.zeros(count, np.int64)
    for joint, source in np.ndindex(TO_ALL_JOINTS.shape):
        share = TO_ALL_JOINTS[joint, source]
        if share == 0:
            continue
        statuses[joint] = max(statuses[joint], status[source])
        unmodelled = _BIAS**2 + _BIAS_PER_NOISE * noise[source]
        unmodelled += wander * min(float(unseen_for[source]), _LONGEST_WANDER)
        for row, column in np.ndindex(3, 3):
            total = unmodelled * (row == column)
            for a, b in np.ndindex(3, 3):
                total += (
                    level[a, row] * covariance[3 * source + a, 3 * source + b] * level[b, column]
                )
            spreads[joint, row, column] += share * total
    return spreads, statuses
