"""The prior's components, conditioned on pose and velocity: each is a linear law of motion.

A sample's offset from a component is u, the pose and velocity, and then w, the velocity's change.
"""

import math
from typing import NamedTuple

import numpy as np

from ...body.bones import N_BONES, rotate_about_z
from ...body.person import HORIZON_S
from ...common.arrays import Array, Real
from ...common.jit import fixed_kernel, subkernel
from ...common.linalg import add_scaled, blank_system, dot, whitened
from ...geometry import Sphere
from ...mixture import Components
from ..state import (
    N_GIVEN,
    N_POSE,
    N_POSITION,
    N_SAMPLE,
    N_STATE,
    Canonical,
    canonical,
    pose_jacobian,
    tangent_offset,
)

_STUDENT_DOF = 20.0  # Real motion has heavier tails than a Gaussian.
_TEMPERATURE = 4.5  # Softens the responsibilities, as 63 coordinates are far from independent.
_MARGINALISED_SHARE = 0.8  # Of a hidden coordinate, since its estimate still tells.
_PROCESS_NOISE_SCALE = 3.3  # The prior is learned from smoothed motion, which understates it.
_PROCESS_NOISE_FLOOR_M2_S3 = 0.02**2


class Conditionals(NamedTuple):
    """The covariances S, and all that follows from them, are float32."""

    weights: Array  # (K,)
    frames: Array  # (K, 12, 3, 3): the tangent space of each bone.
    centres: Array  # (K, N_SAMPLE)
    covariances: Array  # (K, N_SAMPLE, N_SAMPLE)
    precisions: Array  # (K, N_GIVEN, N_GIVEN)
    log_volumes: Array  # (K,)
    gains: Array  # (K, N_GIVEN, 39)
    residuals: Array  # (K, 39, 39)
    # Kept for the coordinates that were last hidden: their bits, and `_hidden_law`'s two results.
    hidden_bits: Array  # (K,)
    hidden_laws: Array  # (K, N_GIVEN, N_GIVEN)
    hidden_log_volumes: Array  # (K,)


class Dynamics(NamedTuple):
    """The acceleration a (39,), the transpose of da/dv (39, 39), and its noise (39, 39)."""

    acceleration: Array
    gradient: Array
    noise_density: Array

    @classmethod
    def zero(cls) -> "Dynamics":
        return cls(np.zeros(N_POSITION), *np.zeros((2, N_POSITION, N_POSITION), np.float32))


def conditionals_of(mixture: Components) -> Conditionals:
    directions, rates = np.hsplit(mixture.means, [3 * N_BONES])
    frames = Sphere(2).frame(directions.reshape(-1, N_BONES, 3))
    centres = np.hstack([np.zeros((len(mixture), N_POSE)), rates])
    return conditioned(mixture.weights, frames, centres, mixture.covariances)


def conditioned(weights: Array, frames: Array, centres: Array, covariances: Array) -> Conditionals:
    count = len(weights)
    shapes = (N_GIVEN, N_GIVEN), (), (N_GIVEN, N_POSITION), (N_POSITION, N_POSITION)
    parts = (
        *(np.ascontiguousarray(part, float) for part in (weights, frames, centres)),
        np.ascontiguousarray(covariances, np.float32),
        *(np.empty((count, *shape), np.float32) for shape in shapes),
        np.zeros(count, np.int64),
        np.empty((count, N_GIVEN, N_GIVEN), np.float32),
        np.zeros(count),
    )
    prior = Conditionals(*parts)
    for k in range(count):
        condition(prior, k)
    return prior


@fixed_kernel
def condition(prior: Conditionals, k: int) -> None:
    """Derive S_uu^-1, ln |S_uu| / 2, the gain S_uu^-1 S_uw, and S_ww - S_wu S_uu^-1 S_uw.

    With S_uu = L L' and W = L^-1 [I, S_uw], the three products are blocks of W' W.
    """
    S, system = prior.covariances[k], blank_system(N_GIVEN, N_SAMPLE)
    for row in range(N_GIVEN):
        system[row, row] = 1.0
        for column in range(N_GIVEN, N_SAMPLE):
            system[row, column] = S[row, column]
        for column in range(N_GIVEN):
            system[row, N_SAMPLE + column] = S[row, column]
    W = whitened(system, N_SAMPLE)
    products = W.T @ W
    prior.log_volumes[k], prior.hidden_bits[k] = _log_volume(system, N_SAMPLE), 0
    for row in range(N_GIVEN):
        for column in range(N_GIVEN):
            prior.precisions[k, row, column] = products[row, column]
        for column in range(N_POSITION):
            prior.gains[k, row, column] = products[row, N_GIVEN + column]
    for row in range(N_GIVEN, N_SAMPLE):
        for column in range(N_POSITION):
            rest = S[row, N_GIVEN + column] - products[row, N_GIVEN + column]
            prior.residuals[k, row - N_GIVEN, column] = rest


@subkernel
def _log_volume(system: Array, width: int) -> float:
    """ln |L|, once `whitened` has run."""
    total = 0.0
    for row in range(len(system)):
        total += math.log(system[row, width + row])
    return total


@subkernel
def responsibilities(prior: Conditionals, body: Canonical, hidden: Array, asked: Array) -> Array:
    """r_k ~ pi_k Student(u_k; 0, S_uu)^(1/T) for each k `asked`, with `hidden` marginalised."""
    result, best, total = np.zeros(len(asked)), -np.inf, 0.0
    for k in range(len(asked)):
        if not asked[k]:
            continue
        offset = tangent_offset(body, prior.frames[k], prior.centres[k])
        squared, log_volume = (
            float(dot(offset, prior.precisions[k] @ offset)),
            float(prior.log_volumes[k]),
        )
        if len(hidden):
            innovation = _hidden_law(prior, k, hidden) @ offset
            squared -= _MARGINALISED_SHARE * dot(innovation, innovation)
            log_volume += _MARGINALISED_SHARE * prior.hidden_log_volumes[k]
        tail = (N_GIVEN + _STUDENT_DOF) / 2 * math.log1p(max(squared, 0) / _STUDENT_DOF)
        result[k] = math.log(prior.weights[k] + 1e-30) - (log_volume + tail) / _TEMPERATURE
        best = max(best, result[k])
    for k in range(len(asked)):
        result[k] = math.exp(result[k] - best) if asked[k] else 0.0
        total += result[k]
    for k in range(len(asked)):
        result[k] /= total
    return result


@fixed_kernel
def linearise(prior: Conditionals, state: Array, weights: Array, dynamics: Dynamics) -> None:
    """Set a = 2/T sum r_k E_k[w | u], da/dv, and q = 3/T sum r_k cov_k[w | u], scaled.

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
        add_scaled(gradient.ravel(), np.float32(rate), gains[N_POSE:].ravel())
        share = np.float32(3 / 2 * rate * _PROCESS_NOISE_SCALE)
        add_scaled(noise.ravel(), share, prior.residuals[k].ravel())
    for axis in range(N_POSITION):
        noise[axis, axis] += _PROCESS_NOISE_FLOOR_M2_S3
    rotate_about_z(acceleration, body.cos, body.sin)
    for matrix in (gradient, noise):
        _rotate_both_sides(matrix, np.float32(body.cos), np.float32(body.sin))


@subkernel
def pseudo_measurement(
    prior: Conditionals, k: int, state: Array, hidden: Array, scale: float
) -> tuple[Array, Array]:
    """Where a component expects the `hidden` coordinates h, given the others, as a whitened (H, y).

    With their conditional precision L L': H = scale L' du_h/dx and y = scale L' (E[u_h] - u_h).
    """
    body, law = canonical(state), _hidden_law(prior, k, hidden)
    innovation = law @ tangent_offset(body, prior.frames[k], prior.centres[k])
    by_position = pose_jacobian(body, prior.frames[k])
    jacobian = np.zeros((len(hidden), N_STATE), np.float32)
    factor = np.empty((len(hidden), len(hidden)), np.float32)
    for row, axis in enumerate(hidden):
        innovation[row] *= -scale
        for column in range(len(hidden)):
            factor[row, column] = law[row, hidden[column]]
        if axis < N_POSE:
            add_scaled(jacobian[row], np.float32(scale), by_position[axis])
        else:
            jacobian[row, N_POSITION + axis - N_POSE] = scale
    rotate_about_z(jacobian.ravel(), np.float32(body.cos), np.float32(body.sin))
    return factor @ jacobian, innovation


@subkernel
def _hidden_law(prior: Conditionals, k: int, hidden: Array) -> Array:
    """M = L^-1 (S^-1)_h, where L L' = (S^-1)_hh. So M u = L' (u_h - E[u_h]), and M_h = L'."""
    bits, law = 0, prior.hidden_laws[k, : len(hidden)]
    for axis in hidden:
        bits |= 1 << axis
    if prior.hidden_bits[k] != bits:
        system, precision = blank_system(len(hidden), N_GIVEN), prior.precisions[k]
        for row, axis in enumerate(hidden):
            for column in range(N_GIVEN):
                system[row, column] = precision[axis, column]
            for column in range(row, len(hidden)):
                system[row, N_GIVEN + column] = precision[axis, hidden[column]]
        law.fill(0.0)
        add_scaled(law.ravel(), np.float32(1), whitened(system, N_GIVEN).ravel())
        prior.hidden_bits[k], prior.hidden_log_volumes[k] = bits, _log_volume(system, N_GIVEN)
    return law


@subkernel
def _rotate_both_sides(matrix: Array, cos: Real, sin: Real) -> None:
    """M <- Rz M Rz', block by block: from the heading's frame back to the level one."""
    rotate_about_z(matrix.ravel(), cos, sin)
    for row in range(0, len(matrix), 3):
        for column in range(N_POSITION):
            x, y = matrix[row, column], matrix[row + 1, column]
            matrix[row, column], matrix[row + 1, column] = cos * x - sin * y, sin * x + cos * y
