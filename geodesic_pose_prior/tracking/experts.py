"""The prior's components as experts: each says how well it knows a state, and what comes next."""

import math
from typing import NamedTuple

import numpy as np

from ..arrays import Array
from ..body.bones import N_BONES
from ..compiled import kernel, subkernel
from ..geometry import Sphere
from ..linear import add_scaled, cholesky, dot, single, solve_lower
from ..mixture import Components
from .layout import COORDINATES, GIVEN, HORIZON, POSE, STATE
from .stance import Stance, deviation, pose_slopes, stance_of, turn

# Real motion has heavier tails than a Gaussian, so experts are compared as Student densities.
_DEGREES_OF_FREEDOM = 20.0
_TEMPERATURE = 4.5  # Softens their contest, whose 63 coordinates are far from independent.
_DOUBT = 0.8  # Hidden coordinates are marginalised only this far, since their estimate still tells.
_AGILITY = 4.0  # The prior is learned from smoothed motion, which understates surprises.
_RESTLESSNESS = 0.02  # Metres a second, gained each root second in any direction.


class Experts(NamedTuple):
    """The last four fields follow from `covariances`, by `condition`.

    Those are read each frame, so they are in single precision.
    """

    weights: Array  # (K,)
    frames: Array  # (K, 12, 3, 3): the tangent space of each bone.
    centres: Array  # (K, SAMPLE)
    covariances: Array  # (K, SAMPLE, SAMPLE)
    precisions: Array  # (K, GIVEN, GIVEN)
    log_volumes: Array  # (K,)
    gains: Array  # (K, GIVEN, 39): from pose and velocity to the change of velocity.
    residuals: Array  # (K, 39, 39): the covariance that those leave.


def experts_of(mixture: Components) -> Experts:
    directions, rates = np.hsplit(mixture.means, [3 * N_BONES])
    frames = Sphere(2).frame(directions.reshape(-1, N_BONES, 3))
    centres = np.hstack([np.zeros((len(mixture), POSE)), rates])
    return conditioned(mixture.weights, frames, centres, mixture.covariances)


def conditioned(weights: Array, frames: Array, centres: Array, covariances: Array) -> Experts:
    shapes = (GIVEN, GIVEN), (), (GIVEN, COORDINATES), (COORDINATES, COORDINATES)
    experts = Experts(
        *(np.ascontiguousarray(part) for part in (weights, frames, centres, covariances)),
        *(np.empty((len(weights), *shape), np.float32) for shape in shapes),
    )
    for index in range(len(weights)):
        condition(experts, index)
    return experts


@kernel
def condition(experts: Experts, index: int) -> None:
    """Derive one expert's regression from its covariance."""
    factor = cholesky(experts.covariances[index])
    whitener = np.zeros((GIVEN, GIVEN + 1))  # In whole SIMD registers.
    for axis in range(GIVEN):
        whitener[axis, axis] = 1.0
    solve_lower(factor, whitener)
    rounded = single(whitener[:, :GIVEN])
    cross, rest = single(factor[GIVEN:, :GIVEN]), single(factor[GIVEN:, GIVEN:])
    np.dot(rounded.T, rounded, experts.precisions[index])
    np.dot(rounded.T, cross.T, experts.gains[index])
    np.dot(rest, rest.T, experts.residuals[index])
    volume = 0.0
    for axis in range(GIVEN):
        volume += math.log(factor[axis, axis])
    experts.log_volumes[index] = volume


@subkernel
def responsibilities(experts: Experts, stance: Stance, hidden: Array, asked: Array) -> Array:
    """Each `asked` expert's share of a stance, whose `hidden` coordinates are marginalised."""
    shares, best, total = np.zeros(len(asked)), -np.inf, 0.0
    for index in range(len(asked)):
        if not asked[index]:
            continue
        offset = deviation(stance, experts.frames[index], experts.centres[index])
        pulls = experts.precisions[index] @ offset
        squared, volume = dot(offset, pulls), float(experts.log_volumes[index])
        if len(hidden):
            factor, misses = _hidden_misses(experts.precisions[index], pulls, hidden)
            squared -= _DOUBT * dot(misses, misses)
            for axis in range(len(hidden)):
                volume += _DOUBT * math.log(factor[axis, axis])
        tail = (GIVEN + _DEGREES_OF_FREEDOM) / 2 * math.log1p(max(squared, 0) / _DEGREES_OF_FREEDOM)
        shares[index] = math.log(experts.weights[index] + 1e-30) - (volume + tail) / _TEMPERATURE
        best = max(best, shares[index])
    for index in range(len(asked)):
        shares[index] = math.exp(shares[index] - best) if asked[index] else 0.0
        total += shares[index]
    for index in range(len(asked)):
        shares[index] /= total
    return shares


@kernel
def dynamics(
    experts: Experts, state: Array, shares: Array, acceleration: Array, slopes: Array, noise: Array
) -> None:
    """Set the expected `acceleration` (39,), its gradient (78, 39) and its noise's density."""
    stance = stance_of(state)
    acceleration.fill(0.0)
    slopes.fill(0.0)
    noise.fill(0.0)
    for index in range(len(shares)):
        if shares[index] == 0:
            continue
        # A steady acceleration a changes the mean velocity over the horizon by a * HORIZON / 2.
        gains, rate = experts.gains[index], shares[index] * 2 / HORIZON
        offset = deviation(stance, experts.frames[index], experts.centres[index])
        add_scaled(acceleration, rate, experts.centres[index, GIVEN:])
        add_scaled(acceleration, rate, offset @ gains)
        by_position = pose_slopes(stance, experts.frames[index]).T @ gains[:POSE]
        add_scaled(slopes.ravel(), rate, by_position.ravel())
        add_scaled(slopes[COORDINATES:].ravel(), rate, gains[POSE:].ravel())
        add_scaled(noise.ravel(), 1.5 * _AGILITY * rate, experts.residuals[index].ravel())
    for axis in range(COORDINATES):
        noise[axis, axis] += _RESTLESSNESS**2
    turn(acceleration, stance.cos, stance.sin)
    _turn_both_sides(slopes, stance.cos, stance.sin)
    _turn_both_sides(noise, stance.cos, stance.sin)


@subkernel
def expectation(
    experts: Experts, index: int, state: Array, hidden: Array, trust: float
) -> tuple[Array, Array]:
    """Where one expert expects the `hidden` coordinates, as a measurement for `kalman.observe`."""
    stance, precision = stance_of(state), experts.precisions[index]
    offset = deviation(stance, experts.frames[index], experts.centres[index])
    factor, misses = _hidden_misses(precision, precision @ offset, hidden)
    by_position = pose_slopes(stance, experts.frames[index])
    slopes = np.zeros((len(hidden), STATE))
    for row, axis in enumerate(hidden):
        misses[row] *= trust
        if axis < POSE:
            add_scaled(slopes[row], trust, by_position[axis])
        else:
            slopes[row, COORDINATES + axis - POSE] = trust
    turn(slopes.ravel(), stance.cos, stance.sin)
    return factor.T @ slopes, misses


@subkernel
def _hidden_misses(precision: Array, pulls: Array, hidden: Array) -> tuple[Array, Array]:
    """The factor of the hidden coordinates' conditional precision, and their whitened miss."""
    conditional, misses = np.empty((len(hidden), len(hidden))), np.empty(len(hidden))
    for row in range(len(hidden)):
        for column in range(row + 1):
            conditional[row, column] = precision[hidden[row], hidden[column]]
    factor = cholesky(conditional)
    for row in range(len(hidden)):
        misses[row] = -(pulls[hidden[row]] + dot(misses[:row], factor[row])) / factor[row, row]
    return factor, misses


@subkernel
def _turn_both_sides(matrix: Array, cos: float, sin: float) -> None:
    """From the heading's frame back to the level one."""
    turn(matrix.ravel(), cos, sin)
    for row in range(0, len(matrix), 3):
        for column in range(COORDINATES):
            x, y = matrix[row, column], matrix[row + 1, column]
            matrix[row, column], matrix[row + 1, column] = cos * x - sin * y, sin * x + cos * y
