"""Kalman steps on a state of all joints' positions and velocities. They work in place."""

import numpy as np

from ..arrays import Array
from ..compiled import kernel
from .layout import COORDINATES, STATE
from .linear import add_scaled, cholesky, solve_lower, submatrix


@kernel
def predict(
    mean: Array, covariance: Array, dt: float, acceleration: Array, slopes: Array, noise: Array
) -> None:
    """`slopes` (39, 78) is the acceleration's Jacobian, and `noise` its spectral density."""
    n, half = COORDINATES, dt * dt / 2
    for index in range(n):
        mean[index] += dt * mean[n + index] + half * acceleration[index]
        mean[n + index] += dt * acceleration[index]
    # F P F' + Q, where F = [[1, dt], [0, 1]] + [[half], [dt]] slopes, block by block.
    pushes = slopes @ covariance
    pushed = pushes @ slopes.T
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


@kernel
def observe_joints(mean: Array, covariance: Array, positions: Array, noise: Array) -> None:
    """Measure each joint whose part of `noise` (39, 39) is not zero."""
    seen = np.array([index for index in range(COORDINATES) if noise[index, index] > 0])
    spread, cross = submatrix(covariance, seen), np.empty((len(seen), STATE))
    misses = np.empty((len(seen), 1))
    for row, index in enumerate(seen):
        for column, other in enumerate(seen):
            spread[row, column] += noise[index, other]
        misses[row, 0] = positions[index // 3, index % 3] - mean[index]
        for column in range(STATE):
            cross[row, column] = covariance[index, column]
    _correct(mean, covariance, cross, spread, misses)


@kernel
def observe(mean: Array, covariance: Array, rows: Array, misses: Array) -> None:
    """Measure that `rows @ state` is larger by `misses`, each with variance one."""
    cross = rows @ covariance
    spread = cross @ rows.T
    for row in range(len(rows)):
        spread[row, row] += 1.0
    _correct(mean, covariance, cross, spread, misses.copy().reshape(-1, 1))


@kernel
def _correct(mean: Array, covariance: Array, cross: Array, spread: Array, misses: Array) -> None:
    if not len(cross):
        return
    factor = cholesky(spread)
    solve_lower(factor, cross)
    solve_lower(factor, misses)
    add_scaled(mean, 1.0, misses.reshape(-1) @ cross)
    add_scaled(covariance.reshape(-1), -1.0, (cross.T @ cross).reshape(-1))
