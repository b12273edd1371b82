"""Kalman steps on a state of all joints' positions and velocities. They work in place."""

import numpy as np

from ..arrays import Array
from ..compiled import kernel, subkernel
from ..linear import cholesky, dot, single, solve_lower
from .layout import COORDINATES, STATE

_WIDTH = STATE + 2  # Room for a miss, in whole SIMD registers.


@kernel
def predict(
    mean: Array, covariance: Array, dt: float, acceleration: Array, slopes: Array, noise: Array
) -> None:
    """`slopes` (78, 39) is the acceleration's gradient, and `noise` its spectral density."""
    n, half = COORDINATES, dt * dt / 2
    for index in range(n):
        mean[index] += dt * mean[n + index] + half * acceleration[index]
        mean[n + index] += dt * acceleration[index]
    # F P F' + Q, where F = [[1, dt], [0, 1]] + [[half], [dt]] slopes', block by block.
    pushes = slopes.T @ single(covariance)  # What this rounds away is far below the noise.
    pushed = pushes @ slopes
    for i in range(n):
        for j in range(i + 1):
            xx, xv = covariance[i, j], covariance[i, n + j]
            vx, vv = covariance[n + i, j], covariance[n + i, n + j]
            av, va, aa, q = pushes[i, n + j], pushes[j, n + i], pushed[i, j], noise[i, j]
            ax, xa = pushes[i, j] + dt * av, pushes[j, i] + dt * va
            shared = dt * vv + half * (dt * aa + q)
            xx += dt * (xv + vx + dt * vv) + half * (ax + xa + half * aa) + dt**3 / 3 * q
            xv += shared + dt * xa + half * av
            vx += shared + dt * ax + half * va
            vv += dt * (av + va + dt * aa + q)
            covariance[i, j] = covariance[j, i] = xx
            covariance[i, n + j] = covariance[n + j, i] = xv
            covariance[n + i, j] = covariance[j, n + i] = vx
            covariance[n + i, n + j] = covariance[n + j, n + i] = vv


@subkernel
def observe_joints(mean: Array, covariance: Array, positions: Array, noise: Array) -> None:
    """Measure each joint whose part of `noise` (39, 39) is not zero."""
    seen, count = np.empty(COORDINATES, np.uint32), 0
    for index in range(COORDINATES):
        seen[count] = index
        count += noise[index, index] > 0
    spread, cross = np.empty((count, count)), np.zeros((count, _WIDTH))
    for row in range(count):
        index = seen[row]
        for column in range(row + 1):
            spread[row, column] = covariance[index, seen[column]] + noise[index, seen[column]]
        for column in range(STATE):
            cross[row, column] = covariance[index, column]
        cross[row, STATE] = positions[index // 3, index % 3] - mean[index]
    _correct(mean, covariance, cross, spread)


@subkernel
def observe(mean: Array, covariance: Array, rows: Array, misses: Array) -> None:
    """Measure that `rows @ state` is larger by `misses`, each with variance one.

    `rows` may end after the positions.
    """
    count, width = rows.shape
    products = rows @ covariance[:width]
    spread, cross = np.empty((count, count)), np.zeros((count, _WIDTH))
    for row in range(count):
        for column in range(row + 1):
            spread[row, column] = dot(rows[row], products[column]) + (row == column)
        for column in range(STATE):
            cross[row, column] = products[row, column]
        cross[row, STATE] = misses[row]
    _correct(mean, covariance, cross, spread)


@subkernel
def _correct(mean: Array, covariance: Array, cross: Array, spread: Array) -> None:
    """`cross` has each measurement's covariance with the state, and then its miss."""
    if not len(cross):
        return
    solve_lower(cholesky(spread), cross)
    explained = cross.T @ cross
    for row in range(STATE):
        mean[row] += explained[STATE, row]
        for column in range(STATE):
            covariance[row, column] -= explained[row, column]
