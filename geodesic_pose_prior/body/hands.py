"""How high a hand is, from its wrist and any sign of where the trunk is."""

import math

import numpy as np

from ..common.arrays import Array
from ..common.jit import kernel, subkernel
from ..common.linalg import distance
from . import joints as j
from .bones import AT_EASE, posed

WAVES, OVERHEAD, BESIDE_HEAD, UNCLEAR, LOWERED, UNSEEN = range(6)  # One frame shows no wave.
UPRIGHT_ADULT = posed(AT_EASE) - posed(AT_EASE)[j.NECK]

# Of an adult, from the shoulder up. Lower than this, a hand near the head drinks or phones.
_OVERHEAD_M, _OVER_CROWN_M = 0.38, 0.1
_BESIDE_LIFT_M, _BESIDE_DISTANCE_M, _BESIDE_FOREARM_SINE = 0.05, 0.31, 0.7
_TOUCHING_M, _BENT, _OUTSIDE_SHOULDER_M = 0.25, 0.88, 0.04
_HANGING_ELBOW_M, _MAX_REACH_M = 0.2, 1.5
_UNKNOWN_SIZE, _SIZES = 0.7, (0.5, 1.15)  # In doubt, a child's.
_SIGNS = np.array([j.NECK, *j.SHOULDERS, j.HEAD, j.TORSO, *j.HIPS])  # The best first.
_RULERS = np.array([(j.NECK, j.TORSO), j.SHOULDERS, j.LEFT_ARM[:2], j.RIGHT_ARM[:2]])
_RULERS_M = np.linalg.norm(np.diff(UPRIGHT_ADULT[_RULERS], axis=1)[:, 0], axis=1)


@kernel
def hand_states(joints: Array) -> tuple[int, int]:
    """Of the left hand and the right, for joints in a level frame with NaN where unseen."""
    size, neck = body_size(joints), np.full(3, np.nan)
    for sign in _SIGNS[::-1]:
        if not np.isnan(joints[sign, 0]):
            neck[:] = joints[sign]
            neck[2] -= size * UPRIGHT_ADULT[sign, 2]
    return _state(joints, 0, neck, size), _state(joints, 1, neck, size)


@kernel
def body_size(joints: Array) -> float:
    """The seen lengths' sum over an adult's."""
    seen = adult = 0.0
    for ruler in range(len(_RULERS)):
        length = distance(joints[_RULERS[ruler, 0]], joints[_RULERS[ruler, 1]])
        if length > 0:
            seen, adult = seen + length, adult + _RULERS_M[ruler]
    return min(max(seen / adult, _SIZES[0]), _SIZES[1]) if adult else _UNKNOWN_SIZE


@subkernel
def _state(joints: Array, side: int, neck: Array, size: float) -> int:
    shoulder, elbow = joints[j.LIMBS[side, 0]], joints[j.LIMBS[side, 1]]
    wrist, head = joints[j.LIMBS[side, 2]], joints[j.HEAD]
    level = neck[2] if np.isnan(shoulder[2]) else shoulder[2]
    lift = (wrist[2] - level) / size
    if np.isnan(lift) or distance(wrist, neck) > _MAX_REACH_M:
        return UNCLEAR if level - elbow[2] > _HANGING_ELBOW_M * size else UNSEEN
    if lift < 0:
        return LOWERED
    is_bent = distance(wrist, shoulder) < _BENT * (
        distance(wrist, elbow) + distance(elbow, shoulder)
    )
    if is_bent and distance(wrist, head) < _TOUCHING_M * size:
        return UNCLEAR
    is_over_crown = wrist[2] - head[2] > _OVER_CROWN_M * size and head[2] > level
    if lift > _OVERHEAD_M or is_over_crown or (np.isnan(head[2]) and lift > _BESIDE_DISTANCE_M):
        return OVERHEAD
    centre = neck if np.isnan(head[0]) else head
    is_apart = math.hypot(wrist[0] - centre[0], wrist[1] - centre[1]) > _BESIDE_DISTANCE_M * size
    is_flat = wrist[2] - elbow[2] < _BESIDE_FOREARM_SINE * distance(wrist, elbow)
    is_ahead = _outwards(joints, side) < _OUTSIDE_SHOULDER_M * size
    is_doubtful = np.isnan(elbow[2]) or is_flat or is_ahead
    is_high = lift > (_BESIDE_DISTANCE_M if is_doubtful else _BESIDE_LIFT_M)
    return BESIDE_HEAD if is_apart and is_high else UNCLEAR


@subkernel
def _outwards(joints: Array, side: int) -> float:
    """(wrist - shoulder) . the unit line from the other shoulder."""
    own, other, wrist = j.LIMBS[side, 0], j.LIMBS[1 - side, 0], j.LIMBS[side, 2]
    total = 0.0
    for axis in range(3):
        total += (joints[wrist, axis] - joints[own, axis]) * (
            joints[own, axis] - joints[other, axis]
        )
    return total / distance(joints[own], joints[other])
