"""The Kalman filter's two steps, in place, on a state x of positions p and velocities v."""

from typing import NamedTuple

import numpy as np

from ...common.arrays import Array
from ...common.jit import fixed_kernel, subkernel
from ...common.linalg import ROUNDING, blank_system, dot, whitened
from ..prior.conditionals import Dynamics
from ..state import N_POSITION, N_STATE

_WIDTH = N_STATE + 2  # Room for an innovation, in whole SIMD registers.


class Belief(NamedTuple):
    """x (78,) and P (78, 78). P is float32, which halves the time and is far finer than noise."""

    mean: Array
    covariance: Array


@fixed_kernel
def predict(belief: Belief, dynamics: Dynamics, dt: float) -> None:
    """x <- C x + G a and P <- F P F' + Q, where F = C + G A and A = [0, da/dv].

    In blocks, C = [[1, dt], [0, 1]], G = [dt^2/2, dt]' and Q = [[dt^3/3, dt^2/2], [dt^2/2, dt]] q.
    Each covariance below is named for its two sides: `pv` is cov(p, v), and `ap` is cov(A x, p).
    Leaving da/dp out of A halves the work, and changes no benchmark.
    """
    (x, P), n, (acceleration, gradient, noise_density) = belief, N_POSITION, dynamics
    for i in range(n):
        x[i] += dt * x[n + i] + dt * dt / 2 * acceleration[i]
        x[n + i] += dt * acceleration[i]
    AP, AV = gradient.T @ P[n:], np.empty((n, n), np.float32)
    for i in range(n):
        for j in range(n):
            AV[i, j] = AP[i, n + j]
    APA, step, half, third = (
        AV @ gradient,
        np.float32(dt),
        np.float32(dt**2 / 2),
        np.float32(dt**3 / 3),
    )
    for i in range(n):
        for j in range(i + 1):
            pp, pv, vp, vv = P[i, j], P[i, n + j], P[n + i, j], P[n + i, n + j]
            av, va, aa, q = AV[i, j], AV[j, i], APA[i, j], noise_density[i, j]
            ap, pa = AP[i, j] + step * av, AP[j, i] + step * va  # With the coasted p + dt v.
            shared = step * vv + half * (step * aa + q)
            pp += step * (pv + vp + step * vv) + half * (ap + pa + half * aa) + third * q
            pv += shared + step * pa + half * av
            vp += shared + step * ap + half * va
            vv += step * (av + va + step * aa + q)
            P[i, j] = P[j, i] = pp
            P[i, n + j] = P[n + j, i] = pv
            P[n + i, j] = P[j, n + i] = vp
            P[n + i, n + j] = P[n + j, n + i] = vv


@subkernel
def update_positions(belief: Belief, z: Array, R: Array) -> None:
    """Measure z = H x + N(0, R), where H picks each coordinate whose variance in R is not zero."""
    (x, P), seen, count = belief, np.empty(N_POSITION, np.uint32), 0
    for index in range(N_POSITION):
        seen[count] = index
        count += R[index, index] > 0
    system = blank_system(count, _WIDTH)
    for row in range(count):
        index = seen[row]
        for column in range(N_STATE):
            system[row, column] = P[index, column]
        system[row, N_STATE] = z[index // 3, index % 3] - x[index]
        for column in range(row, count):
            system[row, _WIDTH + column] = P[index, seen[column]] + R[index, seen[column]]
    _update(belief, system)


@subkernel
def update_whitened(belief: Belief, H: Array, innovation: Array) -> None:
    """Measure z = H x + N(0, I), given the `innovation` z - H x. H may end after the positions."""
    count, width = H.shape
    HP = H @ belief.covariance[:width]
    system = blank_system(count, _WIDTH)
    for row in range(count):
        for column in range(N_STATE):
            system[row, column] = HP[row, column]
        system[row, N_STATE] = innovation[row]
        for column in range(row, count):
            system[row, _WIDTH + column] = dot(H[row], HP[column]) + (row == column)
    _update(belief, system)


@subkernel
def _update(belief: Belief, system: Array) -> None:
    """x <- x + K y and P <- P - K H P, where K = P H' S^-1 and S = H P H' + R.

    `system` is [H P, y, S]. With S = L L' and W = L^-1 [H P, y], W' W holds both corrections.
    """
    if not len(system):
        return
    W = whitened(system, _WIDTH)
    (x, P), corrections = belief, W.T @ W
    for row in range(N_STATE):
        x[row] += corrections[N_STATE, row]
        corrections[row, row] *= 1 - ROUNDING  # So that P stays positive.
        for column in range(N_STATE):
            P[row, column] -= corrections[row, column]
