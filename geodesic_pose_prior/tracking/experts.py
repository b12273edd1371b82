"""The prior's components as experts: each says how well it knows a state, and what comes next."""

import math
from typing import NamedTuple

import numpy as np

from ..arrays import Array
from ..body.bones import N_BONES
from ..compiled import kernel
from ..geometry import Sphere
from ..mixture import Components
from .layout import COORDINATES, GIVEN, HORIZON, POSE, STATE
from .linear import add_scaled, cholesky, dot, solve_lower, submatrix
from .stance import Stance, deviation, pose_slopes, stance_of, turn

# Real motion has heavier tails than a Gaussian, so experts are compared as Student densities.
_DEGREES_OF_FREEDOM = 20.0
_TEMPERATURE = 4.5  # Softens their contest, whose 63 coordinates are far from independent.
_DOUBT = 0.8  # Hidden coordinates are marginalised only this far, since their estimate still tells.


class Experts(NamedTuple):
    """The last four fields follow from `covariances`, by `condition`."""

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
        *(np.empty((len(weights), *shape)) for shape in shapes),
    )
    for index in range(len(weights)):
        condition(experts, index)
    return experts


@kernel
def condition(experts: Experts, index: int) -> None:
    """Derive one expert's regression from its covariance."""
    factor = cholesky(experts.covariances[index])
    whitener = np.eye(GIVEN)
    solve_lower(factor[:GIVEN, :GIVEN].copy(), whitener)
    cross, rest = factor[GIVEN:, :GIVEN].copy(), factor[GIVEN:, GIVEN:].copy()
    np.dot(whitener.T, whitener, experts.precisions[index])
    np.dot(whitener.T, cross.T, experts.gains[index])
    np.dot(rest, rest.T, experts.residuals[index])
    experts.log_volumes[index] = 0.0
    for axis in range(GIVEN):
        experts.log_volumes[index] += math.log(factor[axis, axis])


@kernel
def responsibilities(experts: Experts, state: Array, hidden: Array, asked: Array) -> Array:
    """Each `asked` expert's share of a state, whose `hidden` coordinates are marginalised."""
    stance, shares = stance_of(state), np.full(len(asked), -np.inf)
    for index in np.flatnonzero(asked):
        offset = deviation(stance, experts.frames[index], experts.centres[index])
        squared, volume = (
            dot(offset, experts.precisions[index] @ offset),
            experts.log_volumes[index],
        )
        if len(hidden):
            factor, misses = _hidden_misses(experts.precisions[index], offset, hidden)
            squared -= _DOUBT * dot(misses, misses)
            for axis in range(len(hidden)):
                volume += _DOUBT * math.log(factor[axis, axis])
        tail = (GIVEN + _DEGREES_OF_FREEDOM) / 2 * math.log1p(max(squared, 0) / _DEGREES_OF_FREEDOM)
        shares[index] = math.log(experts.weights[index] + 1e-30) - (volume + tail) / _TEMPERATURE
    shares = np.exp(shares - shares.max())
    return shares / shares.sum()


@kernel
def dynamics(experts: Experts, state: Array, shares: Array) -> tuple[Array, Array, Array]:
    """The expected acceleration (39,), its Jacobian (39, 78) and its noise's spectral density."""
    stance = stance_of(state)
    acceleration, slopes = np.zeros(COORDINATES), np.zeros((STATE, COORDINATES))
    noise = np.zeros((COORDINATES, COORDINATES))
    for index in np.flatnonzero(shares):
        # A steady acceleration a changes the mean velocity over the horizon by a * HORIZON / 2.
        gains, rate = experts.gains[index], shares[index] * 2 / HORIZON
        offset = deviation(stance, experts.frames[index], experts.centres[index])
        add_scaled(acceleration, rate, experts.centres[index, GIVEN:])
        add_scaled(acceleration, rate, offset @ gains)
        by_position = pose_slopes(stance, experts.frames[index]).T @ gains[:POSE]
        add_scaled(slopes[:COORDINATES].reshape(-1), rate, by_position.reshape(-1))
        add_scaled(slopes[COORDINATES:].reshape(-1), rate, gains[POSE:].reshape(-1))
        add_scaled(noise.reshape(-1), 1.5 * rate, experts.residuals[index].reshape(-1))
    turn(acceleration, stance.cos, stance.sin)
    return acceleration, _turned_transpose(slopes, stance), _turned_transpose(noise, stance)


@kernel
def expectation(experts: Experts, index: int, state: Array, hidden: Array) -> tuple[Array, Array]:
    """Where one expert expects the `hidden` coordinates, as a measurement for `kalman.observe`."""
    stance = stance_of(state)
    offset = deviation(stance, experts.frames[index], experts.centres[index])
    factor, misses = _hidden_misses(experts.precisions[index], offset, hidden)
    by_position = pose_slopes(stance, experts.frames[index])
    slopes = np.zeros((len(hidden), STATE))
    for row, axis in enumerate(hidden):
        if axis < POSE:
            add_scaled(slopes[row, :COORDINATES], 1.0, by_position[axis])
        else:
            slopes[row, COORDINATES + axis - POSE] = 1.0
    turn(slopes.reshape(-1), stance.cos, stance.sin)
    return factor.T @ slopes, misses


@kernel
def _hidden_misses(precision: Array, offset: Array, hidden: Array) -> tuple[Array, Array]:
    """The factor of the hidden coordinates' conditional precision, and their whitened miss."""
    factor, misses = cholesky(submatrix(precision, hidden)), np.empty((len(hidden), 1))
    for row, axis in enumerate(hidden):
        misses[row, 0] = -dot(precision[axis], offset)
    solve_lower(factor, misses)
    return factor, misses.reshape(-1)


@kernel
def _turned_transpose(matrix: Array, stance: Stance) -> Array:
    """Transpose, and turn both sides from the heading's frame back to the level one."""
    turn(matrix.reshape(-1), stance.cos, stance.sin)
    result = matrix.T.copy()
    turn(result.reshape(-1), stance.cos, stance.sin)
    return result
