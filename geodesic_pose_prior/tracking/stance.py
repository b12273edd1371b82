"""A state as the prior sees it: bone directions and velocities, turned to face along x."""

import math
from typing import NamedTuple

import numpy as np

from ..arrays import Array
from ..body.bones import N_BONES, heading
from ..compiled import subkernel
from ..geometry.sphere import angle_per_sine
from ..linear import dot
from .layout import N_JOINTS, POSE, TO_BONES

_SHORTEST_BONE = 0.05  # Metres. Bounds how fast a collapsed bone seems to turn.


class Stance(NamedTuple):
    cos: float
    sin: float
    directions: Array  # (12, 3)
    lengths: Array  # (12,)
    rates: Array  # Whatever follows the positions in the state or sample.


@subkernel
def stance_of(state: Array) -> Stance:
    bones = np.zeros((1 + N_BONES, 3))
    for bone in range(1 + N_BONES):
        for joint in range(N_JOINTS):
            for axis in range(3):
                bones[bone, axis] += TO_BONES[bone, joint] * state[3 * joint + axis]
    angle = heading(bones)
    cos, sin = math.cos(angle), math.sin(angle)
    directions, lengths, rates = bones[1:], np.empty(N_BONES), state[3 * N_JOINTS :].copy()
    for bone in range(N_BONES):
        directions[bone, 2] += 1e-12  # Gives even a bone of no length a direction.
        lengths[bone] = math.sqrt(dot(directions[bone], directions[bone]))
        for axis in range(3):
            directions[bone, axis] /= lengths[bone]
    turn(directions.ravel(), cos, -sin)
    turn(rates, cos, -sin)
    return Stance(cos, sin, directions, lengths, rates)


@subkernel
def turn(vectors: Array, cos: float, sin: float) -> None:
    """Rotate a flat run of 3-vectors about the vertical, in place."""
    for start in range(0, len(vectors), 3):
        x, y = vectors[start], vectors[start + 1]
        vectors[start], vectors[start + 1] = cos * x - sin * y, sin * x + cos * y


@subkernel
def deviation(stance: Stance, frames: Array, centre: Array) -> Array:
    """The stance's Log in one component's tangent space, less that component's centre."""
    result = np.empty(POSE + len(stance.rates), np.float32)
    for bone in range(N_BONES):
        cosine, first, second = _local(frames, stance.directions, bone)
        scale = angle_per_sine(cosine, first * first + second * second)
        result[2 * bone] = scale * first - centre[2 * bone]
        result[2 * bone + 1] = scale * second - centre[2 * bone + 1]
    for index in range(len(stance.rates)):
        result[POSE + index] = stance.rates[index] - centre[POSE + index]
    return result


@subkernel
def pose_slopes(stance: Stance, frames: Array) -> Array:
    """(24, 39): how the pose's tangent coordinates change with the turned joint positions.

    A bone's sideways motion is parallel-transported from its direction to the component's mean.
    """
    slopes = np.empty((POSE, 3 * N_JOINTS), np.float32)
    for bone in range(N_BONES):
        local = _local(frames, stance.directions, bone)
        length = max(stance.lengths[bone], _SHORTEST_BONE)
        for axis in range(3):
            halfway = (stance.directions[bone, axis] + frames[bone, 0, axis]) / max(
                1 + local[0], 0.05
            )
            for way in range(2):
                carried = (frames[bone, 1 + way, axis] - local[1 + way] * halfway) / length
                for joint in range(N_JOINTS):
                    slopes[2 * bone + way, 3 * joint + axis] = carried * TO_BONES[1 + bone, joint]
    return slopes


@subkernel
def _local(frames: Array, directions: Array, bone: int) -> tuple[float, float, float]:
    x, y, z = directions[bone, 0], directions[bone, 1], directions[bone, 2]
    return (
        frames[bone, 0, 0] * x + frames[bone, 0, 1] * y + frames[bone, 0, 2] * z,
        frames[bone, 1, 0] * x + frames[bone, 1, 1] * y + frames[bone, 1, 2] * z,
        frames[bone, 2, 0] * x + frames[bone, 2, 1] * y + frames[bone, 2, 2] * z,
    )
