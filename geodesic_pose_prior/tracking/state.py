"""The filter's state and the prior's samples, and how the prior sees a state.

A state is the positions of the 13 independent joints and then their velocities, in the level
frame. A sample is a pose, the joints' velocities, and how much their mean velocity over the next
`HORIZON_S` differs from that, all in the frame of the person's heading.
"""

import math
from typing import NamedTuple

import numpy as np

from ..body import joints as j
from ..body.bones import (
    BONES_FROM_JOINTS,
    INDEPENDENT_JOINTS,
    JOINTS_FROM_BONES,
    N_BONES,
    facing,
    rotate_about_z,
)
from ..common.arrays import Array
from ..common.jit import subkernel
from ..common.linalg import dot
from ..geometry import Euclidean, Product, Sphere
from ..geometry.sphere import angle_per_sine

N_TRACKED = len(INDEPENDENT_JOINTS)
N_POSITION = 3 * N_TRACKED
N_STATE = 2 * N_POSITION
# A sample's tangent coordinates: the pose ends at N_POSE, and the velocities at N_GIVEN.
N_POSE = 2 * N_BONES
N_GIVEN = N_POSE + N_POSITION
N_SAMPLE = N_GIVEN + N_POSITION
SAMPLE_SPACE = Product([*[Sphere(2)] * N_BONES, Euclidean(N_POSITION), *[Euclidean(3)] * N_TRACKED])

BONES_FROM_STATE = np.ascontiguousarray(BONES_FROM_JOINTS[:, INDEPENDENT_JOINTS])
JOINTS_FROM_STATE = (JOINTS_FROM_BONES @ BONES_FROM_STATE).round(6)
# A state has no neck or torso, so it numbers the joints in its own way.
_IN_STATE = JOINTS_FROM_STATE.argmax(axis=1)
STATE_LIMBS, STATE_TRUNK = _IN_STATE[j.LIMBS], _IN_STATE[j.TRUNK]
STATE_OTHER_SIDE = _IN_STATE[j.OTHER_SIDE[INDEPENDENT_JOINTS]]

_SHORTEST_BONE_M = 0.05  # Bounds how fast a collapsed bone seems to turn.
_ANTIPODE_GUARD = 0.05  # The least 1 + cos t, since transport is undefined at t = pi.


class Canonical(NamedTuple):
    """A state or sample, turned to face along x. `cos` and `sin` are of the heading that it had."""

    cos: float
    sin: float
    directions: Array  # (12, 3)
    lengths: Array  # (12,)
    rates: Array  # Whatever follows the positions.


@subkernel
def canonical(state: Array) -> Canonical:
    """d = Rz(-heading) b / |b| for the bones b = B p, and Rz(-heading) v for the rates."""
    bones = np.zeros((N_BONES, 3))
    for bone in range(N_BONES):
        for joint in range(N_TRACKED):
            for axis in range(3):
                bones[bone, axis] += BONES_FROM_STATE[bone, joint] * state[3 * joint + axis]
    cos, sin = facing(bones)
    lengths, rates = np.empty(N_BONES), state[N_POSITION:].copy()
    for bone in range(N_BONES):
        bones[bone, 2] += 1e-12  # Gives even a bone of no length a direction.
        lengths[bone] = math.sqrt(dot(bones[bone], bones[bone]))
        for axis in range(3):
            bones[bone, axis] /= lengths[bone]
    rotate_about_z(bones.ravel(), cos, -sin)
    rotate_about_z(rates, cos, -sin)
    return Canonical(cos, sin, bones, lengths, rates)


@subkernel
def tangent_offset(body: Canonical, frames: Array, centre: Array) -> Array:
    """u = (Log_m(d), v) - c, for a component with the tangent `frames` at m and the `centre` c."""
    offset = np.empty(N_POSE + len(body.rates), np.float32)
    for bone in range(N_BONES):
        cosine, first, second = _in_frame(frames, body.directions, bone)
        scale = angle_per_sine(cosine, first * first + second * second)
        offset[2 * bone] = scale * first - centre[2 * bone]
        offset[2 * bone + 1] = scale * second - centre[2 * bone + 1]
    for index in range(len(body.rates)):
        offset[N_POSE + index] = body.rates[index] - centre[N_POSE + index]
    return offset


@subkernel
def pose_jacobian(body: Canonical, frames: Array) -> Array:
    """du/dp (24, 39), at a fixed heading, with parallel transport in place of Log's derivative.

    For a basis vector e at the mean m, du/db = (e - e.d / (1 + m.d) (m + d)) / |b|.
    """
    jacobian = np.empty((N_POSE, N_POSITION), np.float32)
    for bone in range(N_BONES):
        local = _in_frame(frames, body.directions, bone)
        length, rise = max(body.lengths[bone], _SHORTEST_BONE_M), max(1 + local[0], _ANTIPODE_GUARD)
        for axis in range(3):
            halfway = (body.directions[bone, axis] + frames[bone, 0, axis]) / rise
            for way in range(2):
                by_bone = (frames[bone, 1 + way, axis] - local[1 + way] * halfway) / length
                for joint in range(N_TRACKED):
                    share = BONES_FROM_STATE[bone, joint]
                    jacobian[2 * bone + way, 3 * joint + axis] = by_bone * share
    return jacobian


@subkernel
def _in_frame(frames: Array, directions: Array, bone: int) -> tuple[float, float, float]:
    """A bone's direction along the mean, and along the two tangents there."""
    x, y, z = directions[bone, 0], directions[bone, 1], directions[bone, 2]
    return (
        frames[bone, 0, 0] * x + frames[bone, 0, 1] * y + frames[bone, 0, 2] * z,
        frames[bone, 1, 0] * x + frames[bone, 1, 1] * y + frames[bone, 1, 2] * z,
        frames[bone, 2, 0] * x + frames[bone, 2, 1] * y + frames[bone, 2, 2] * z,
    )
