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
    # F P F', as F applied to the rows twice.
    for _ in range(2):
        pushes = slopes @ covariance
        for row in range(n):
            add_scaled(covariance[row], dt, covariance[n + row])
            add_scaled(covariance[row], half, pushes[row])
            add_scaled(covariance[n + row], dt, pushes[row])
        for row in range(STATE):
            for column in range(row):
                lower, upper = covariance[row, column], covariance[column, row]
                covariance[row, column], covariance[column, row] = upper, lower
    for row in range(STATE):  # Rounding must not build up an asymmetry.
        for column in range(row):
            covariance[column, row] = covariance[row, column]
    for row in range(n):
        add_scaled(covariance[row, :n], dt**3 / 3, noise[row])
        add_scaled(covariance[row, n:], half, noise[row])
        add_scaled(covariance[n + row, :n], half, noise[row])
        add_scaled(covariance[n + row, n:], dt, noise[row])


@kernel
def observe_joints(mean: Array, covariance: Array, positions: Array, noise: Array) -> None:
    """Measure each joint whose `noise` (13, 3, 3) is not zero."""
    seen = np.array([index for index in range(COORDINATES) if noise[index // 3, 0, 0] > 0])
    spread, cross = submatrix(covariance, seen), np.empty((len(seen), STATE))
    misses = np.empty((len(seen), 1))
    for row, index in enumerate(seen):
        joint, axis = divmod(index, 3)
        for other in range(3):
            spread[row, row - axis + other] += noise[joint, axis, other]
        misses[row, 0] = positions[joint, axis] - mean[index]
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
    for row in range(len(cross)):
        add_scaled(mean, misses[row, 0], cross[row])
    explained = cross.T @ cross
    for row in range(STATE):
        add_scaled(covariance[row], -1.0, explained[row])
