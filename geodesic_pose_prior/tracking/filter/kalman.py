"""The Kalman filter's two steps, in place, on a state x of positions p and velocities v."""

from typing import NamedTuple

import numpy as np

from ...common.arrays import Array
from ...common.jit import kernel, subkernel
from ...common.linalg import as_float32, cholesky, dot, solve_lower
from ..prior.conditionals import Dynamics
from ..state import N_POSITION, N_STATE

_WIDTH = N_STATE + 2  # Room for an innovation, in whole SIMD registers.


class Belief(NamedTuple):
    """x (78,) and P (78, 78)."""

    mean: Array
    covariance: Array


@kernel
def predict(belief: Belief, dynamics: Dynamics, dt: float) -> None:
    """x <- C x + G a and P <- F P F' + Q, where F = C + G A and A = da/dx.

    In blocks, C = [[1, dt], [0, 1]], G = [dt^2/2, dt]' and Q = [[dt^3/3, dt^2/2], [dt^2/2, dt]] q.
    Each covariance below is named for its two sides: `pv` is cov(p, v), and `ap` is cov(A x, p).
    """
    (x, P), n, half = belief, N_POSITION, dt * dt / 2
    for i in range(n):
        x[i] += dt * x[n + i] + half * dynamics.acceleration[i]
        x[n + i] += dt * dynamics.acceleration[i]
    AP = dynamics.gradient.T @ as_float32(P)  # What this rounds away is far below the noise.
    APA, noise_density = AP @ dynamics.gradient, dynamics.noise_density
    for i in range(n):
        for j in range(i + 1):
            pp, pv, vp, vv = P[i, j], P[i, n + j], P[n + i, j], P[n + i, n + j]
            av, va, aa, q = AP[i, n + j], AP[j, n + i], APA[i, j], noise_density[i, j]
            ap, pa = AP[i, j] + dt * av, AP[j, i] + dt * va  # With the coasted position, p + dt v.
            shared = dt * vv + half * (dt * aa + q)
            pp += dt * (pv + vp + dt * vv) + half * (ap + pa + half * aa) + dt**3 / 3 * q
            pv += shared + dt * pa + half * av
            vp += shared + dt * ap + half * va
            vv += dt * (av + va + dt * aa + q)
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
    S, HPy = np.empty((count, count)), np.zeros((count, _WIDTH))
    for row in range(count):
        index = seen[row]
        for column in range(row + 1):
            S[row, column] = P[index, seen[column]] + R[index, seen[column]]
        for column in range(N_STATE):
            HPy[row, column] = P[index, column]
        HPy[row, N_STATE] = z[index // 3, index % 3] - x[index]
    _update(belief, HPy, S)


@subkernel
def update_whitened(belief: Belief, H: Array, innovation: Array) -> None:
    """Measure z = H x + N(0, I), given the `innovation` z - H x. H may end after the positions."""
    count, width = H.shape
    HP = H @ belief.covariance[:width]
    S, HPy = np.empty((count, count)), np.zeros((count, _WIDTH))
    for row in range(count):
        for column in range(row + 1):
            S[row, column] = dot(H[row], HP[column]) + (row == column)
        for column in range(N_STATE):
            HPy[row, column] = HP[row, column]
        HPy[row, N_STATE] = innovation[row]
    _update(belief, HPy, S)


@subkernel
def _update(belief: Belief, HPy: Array, S: Array) -> None:
    """x <- x + K y and P <- P - K H P, where K = P H' S^-1 and S = H P H' + R.

    `HPy` is [H P, y]. With S = L L' and W = L^-1 [H P, y], both corrections are parts of W' W.
    """
    if not len(HPy):
        return
    solve_lower(cholesky(S), HPy)
    (x, P), corrections = belief, HPy.T @ HPy
    for row in range(N_STATE):
        x[row] += corrections[N_STATE, row]
        for column in range(N_STATE):
            P[row, column] -= corrections[row, column]
