"""The prior's components, conditioned on pose and velocity: each is a linear law of motion.

A sample's offset from a component is u, the pose and velocity, and then w, the velocity's change.
"""

import math
from typing import NamedTuple

import numpy as np

from ...body.bones import N_BONES, rotate_about_z
from ...body.person import HORIZON_S
from ...common.arrays import Array
from ...common.jit import kernel, subkernel
from ...common.linalg import add_scaled, as_float32, cholesky, dot, solve_lower
from ...geometry import Sphere
from ...mixture import Components
from ..state import (
    N_GIVEN,
    N_POSE,
    N_POSITION,
    N_STATE,
    Canonical,
    canonical,
    pose_jacobian,
    tangent_offset,
)

_STUDENT_DOF = 20.0  # Real motion has heavier tails than a Gaussian.
_TEMPERATURE = 4.5  # Softens the responsibilities, as 63 coordinates are far from independent.
_MARGINALISED_SHARE = 0.8  # Of a hidden coordinate, since its estimate still tells.
_PROCESS_NOISE_SCALE = 4.0  # The prior is learned from smoothed motion, which understates it.
_PROCESS_NOISE_FLOOR_M2_S3 = 0.02**2


class Conditionals(NamedTuple):
    """The last four follow from the covariances S. They are read each frame, so are float32."""

    weights: Array  # (K,)
    frames: Array  # (K, 12, 3, 3): the tangent space of each bone.
    centres: Array  # (K, N_SAMPLE)
    covariances: Array  # (K, N_SAMPLE, N_SAMPLE)
    precisions: Array  # (K, N_GIVEN, N_GIVEN)
    log_volumes: Array  # (K,)
    gains: Array  # (K, N_GIVEN, 39)
    residuals: Array  # (K, 39, 39)


class Dynamics(NamedTuple):
    """The acceleration a (39,), its Jacobian's transpose (78, 39), and its noise (39, 39)."""

    acceleration: Array
    gradient: Array
    noise_density: Array

    @classmethod
    def zero(cls) -> "Dynamics":
        gradient = np.zeros((N_STATE, N_POSITION), np.float32)
        return cls(np.zeros(N_POSITION), gradient, np.zeros((N_POSITION, N_POSITION)))


def conditionals_of(mixture: Components) -> Conditionals:
    directions, rates = np.hsplit(mixture.means, [3 * N_BONES])
    frames = Sphere(2).frame(directions.reshape(-1, N_BONES, 3))
    centres = np.hstack([np.zeros((len(mixture), N_POSE)), rates])
    return conditioned(mixture.weights, frames, centres, mixture.covariances)


def conditioned(weights: Array, frames: Array, centres: Array, covariances: Array) -> Conditionals:
    shapes = (N_GIVEN, N_GIVEN), (), (N_GIVEN, N_POSITION), (N_POSITION, N_POSITION)
    prior = Conditionals(
        *(np.ascontiguousarray(part) for part in (weights, frames, centres, covariances)),
        *(np.empty((len(weights), *shape), np.float32) for shape in shapes),
    )
    for k in range(len(weights)):
        condition(prior, k)
    return prior


@kernel
def condition(prior: Conditionals, k: int) -> None:
    """Derive S_uu^-1, ln |S_uu| / 2, the gain S_uu^-1 S_uw, and S_ww - S_wu S_uu^-1 S_uw."""
    factor = cholesky(prior.covariances[k])
    whitener = np.zeros((N_GIVEN, N_GIVEN + 1))  # In whole SIMD registers.
    log_volume = 0.0
    for axis in range(N_GIVEN):
        whitener[axis, axis] = 1.0
        log_volume += math.log(factor[axis, axis])
    solve_lower(factor, whitener)
    rounded = as_float32(whitener[:, :N_GIVEN])
    cross, rest = as_float32(factor[N_GIVEN:, :N_GIVEN]), as_float32(factor[N_GIVEN:, N_GIVEN:])
    np.dot(rounded.T, rounded, prior.precisions[k])
    np.dot(rounded.T, cross.T, prior.gains[k])
    np.dot(rest, rest.T, prior.residuals[k])
    prior.log_volumes[k] = log_volume


@subkernel
def responsibilities(prior: Conditionals, body: Canonical, hidden: Array, asked: Array) -> Array:
    """r_k ~ pi_k Student(u_k; 0, S_uu)^(1/T) for each k `asked`, with `hidden` marginalised."""
    result, best, total = np.zeros(len(asked)), -np.inf, 0.0
    for k in range(len(asked)):
        if not asked[k]:
            continue
        offset = tangent_offset(body, prior.frames[k], prior.centres[k])
        information = prior.precisions[k] @ offset
        squared, log_volume = dot(offset, information), float(prior.log_volumes[k])
        if len(hidden):
            factor, innovation = _hidden_innovation(prior.precisions[k], information, hidden)
            squared -= _MARGINALISED_SHARE * dot(innovation, innovation)
            for axis in range(len(hidden)):
                log_volume += _MARGINALISED_SHARE * math.log(factor[axis, axis])
        tail = (N_GIVEN + _STUDENT_DOF) / 2 * math.log1p(max(squared, 0) / _STUDENT_DOF)
        result[k] = math.log(prior.weights[k] + 1e-30) - (log_volume + tail) / _TEMPERATURE
        best = max(best, result[k])
    for k in range(len(asked)):
        result[k] = math.exp(result[k] - best) if asked[k] else 0.0
        total += result[k]
    for k in range(len(asked)):
        result[k] /= total
    return result


@kernel
def linearise(prior: Conditionals, state: Array, weights: Array, dynamics: Dynamics) -> None:
    """Set a = 2/T sum r_k E_k[w | u], its Jacobian, and q = 3/T sum r_k cov_k[w | u], scaled.

    Over the horizon T, a steady a changes the mean velocity by a T/2, and noise by q T/3.
    """
    body, (acceleration, gradient, noise) = canonical(state), dynamics
    acceleration.fill(0.0)
    gradient.fill(0.0)
    noise.fill(0.0)
    for k in range(len(weights)):
        if weights[k] == 0:
            continue
        gains, rate = prior.gains[k], weights[k] * 2 / HORIZON_S
        offset = tangent_offset(body, prior.frames[k], prior.centres[k])
        add_scaled(acceleration, rate, prior.centres[k, N_GIVEN:])
        add_scaled(acceleration, rate, offset @ gains)
        by_position = pose_jacobian(body, prior.frames[k]).T @ gains[:N_POSE]
        add_scaled(gradient.ravel(), rate, by_position.ravel())
        add_scaled(gradient[N_POSITION:].ravel(), rate, gains[N_POSE:].ravel())
        add_scaled(noise.ravel(), 3 / 2 * rate * _PROCESS_NOISE_SCALE, prior.residuals[k].ravel())
    for axis in range(N_POSITION):
        noise[axis, axis] += _PROCESS_NOISE_FLOOR_M2_S3
    rotate_about_z(acceleration, body.cos, body.sin)
    _rotate_both_sides(gradient, body.cos, body.sin)
    _rotate_both_sides(noise, body.cos, body.sin)


@subkernel
def pseudo_measurement(
    prior: Conditionals, k: int, state: Array, hidden: Array, scale: float
) -> tuple[Array, Array]:
    """Where a component expects the `hidden` coordinates h, given the others, as a whitened (H, y).

    With their conditional precision L L': H = scale L' du_h/dx and y = scale L' (E[u_h] - u_h).
    """
    body, precision = canonical(state), prior.precisions[k]
    offset = tangent_offset(body, prior.frames[k], prior.centres[k])
    factor, innovation = _hidden_innovation(precision, precision @ offset, hidden)
    by_position = pose_jacobian(body, prior.frames[k])
    jacobian = np.zeros((len(hidden), N_STATE))
    for row, axis in enumerate(hidden):
        innovation[row] *= scale
        if axis < N_POSE:
            add_scaled(jacobian[row], scale, by_position[axis])
        else:
            jacobian[row, N_POSITION + axis - N_POSE] = scale
    rotate_about_z(jacobian.ravel(), body.cos, body.sin)
    return factor.T @ jacobian, innovation


@subkernel
def _hidden_innovation(precision: Array, information: Array, hidden: Array) -> tuple[Array, Array]:
    """L with L L' = (S^-1)_hh, and y = -L^-1 (S^-1 u)_h. The `information` is S^-1 u."""
    block, y = np.empty((len(hidden), len(hidden))), np.empty(len(hidden))
    for row in range(len(hidden)):
        for column in range(row + 1):
            block[row, column] = precision[hidden[row], hidden[column]]
    factor = cholesky(block)
    for row in range(len(hidden)):
        y[row] = -(information[hidden[row]] + dot(y[:row], factor[row])) / factor[row, row]
    return factor, y


@subkernel
def _rotate_both_sides(matrix: Array, cos: float, sin: float) -> None:
    """M <- Rz M Rz', block by block: from the heading's frame back to the level one."""
    rotate_about_z(matrix.ravel(), cos, sin)
    for row in range(0, len(matrix), 3):
        for column in range(N_POSITION):
            x, y = matrix[row, column], matrix[row + 1, column]
            matrix[row, column], matrix[row + 1, column] = cos * x - sin * y, sin * x + cos * y
