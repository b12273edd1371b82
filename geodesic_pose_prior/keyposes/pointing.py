"""Pointing as an act: it starts when an arm is held out on purpose, and has one steadied ray."""

import math
from typing import NamedTuple

import numpy as np

from ..body.bones import ANKLE_HEIGHT_M, SPINE
from ..body.floor import Floor
from ..body.joints import LIMBS
from ..common.arrays import Array, unit

# Sines of the arm's elevation.
_LOWEST, _LOW, _LEVEL, _HIGHEST = (math.sin(math.radians(d)) for d in (-56, -25, -13, 36))
_HANGING, _IDLE, _LOWER_BY = -0.8, -0.7, 0.6
# The wrist's distance from the shoulder, in arm lengths. Towards the camera, an elbow is guessed.
_REACH, _FULL_REACH, _ENDING_REACH = 0.87, 0.95, 0.78
_UPRIGHT_COSINE = math.cos(math.radians(32))
_APART_M, _TOGETHER_M = 0.3, 0.2
_HOLD_S, _LOW_HOLD_S, _MEMORY_S = 0.3, 0.6, 0.6
_LAPSE_S, _UNSEEN_S = 0.05, 0.4
_TREMOR, _STILL, _STRAYED = (math.radians(degrees) for degrees in (0.7, 9, 12))
_STEP_M = 0.12
_FARTHEST_TARGET_M = 15.0


class Pointing(NamedTuple):
    """A ray from the wrist, along the line from the shoulder, and where it meets the floor."""

    origin: Array
    direction: Array
    floor_target: Array | None


class Pointer:
    """One person's. A working arm is seldom straight and still while the other one is idle."""

    def __init__(self, floor: Floor) -> None:
        self._floor, self._side, self._is_active = floor, -1, False
        self._origin = self._direction = self._first = self._shoulder = np.zeros(3)
        self._held_for = self._lapsed_for = 0.0

    def update(self, joints: Array, pose: Array, ends: Array, dt: float) -> Pointing | None:
        """`joints` are level, with NaN where unseen, and `ends` are the two arms'."""
        arms = ends.tolist()
        side, hold = (self._side, 0.0) if self._is_active else _candidate(joints, pose, arms)
        if side < 0:
            self._side = -1
            return None
        shoulder, wrist = joints[LIMBS[side, 0]], joints[LIMBS[side, 2]]
        direction = (wrist - shoulder) / math.dist(wrist, shoulder)
        if self._is_active:
            is_bent = math.hypot(*arms[side]) < _ENDING_REACH
            if is_bent or not math.dist(direction, self._first) < _STRAYED:
                self._lapsed_for += dt
                if self._lapsed_for > (_UNSEEN_S if math.isnan(wrist[0]) else _LAPSE_S):
                    self._side, self._is_active = -1, False
                return self._pointing(joints)
        elif side != self._side or self._has_moved(shoulder, direction):
            self._side, self._held_for, self._first, self._shoulder = side, -dt, direction, shoulder
        self._held_for, self._lapsed_for = self._held_for + dt, 0.0
        # A tremor is averaged away, and a correction of the aim is followed.
        correction = (math.dist(direction, self._direction) / _TREMOR) ** 2
        gain = dt / (min(self._held_for, _MEMORY_S) / (1 + correction) + dt) if dt else 1.0
        self._origin = self._origin + gain * (wrist - self._origin)
        self._direction = unit(self._direction + gain * (direction - self._direction))
        if not self._is_active and self._held_for >= hold - 1e-3:
            self._is_active, self._first = True, self._direction
        return self._pointing(joints)

    def _has_moved(self, shoulder: Array, direction: Array) -> bool:
        has_turned = math.dist(direction, self._first) > _STILL
        return has_turned or math.dist(shoulder, self._shoulder) > _STEP_M

    def _pointing(self, joints: Array) -> Pointing | None:
        if not self._is_active:
            return None
        origin, direction = self._origin, self._direction
        drop, ahead = (self._floor.height(point)[0] for point in (origin, origin + direction))
        descent = drop - ahead
        if math.isnan(drop):
            sole = np.fmin(*joints[LIMBS[2:, 2], 2]) - ANKLE_HEIGHT_M
            drop, descent = origin[2] - sole, -direction[2]
        reaches = 0 < drop < _FARTHEST_TARGET_M * descent
        return Pointing(origin, direction, origin + drop / descent * direction if reaches else None)


def _candidate(joints: Array, pose: Array, arms: list[list[float]]) -> tuple[int, float]:
    """The side that may be pointing, or -1; and for how long it must be still."""
    reaches = [math.hypot(*arm) for arm in arms]
    for side in (0, 1):
        height, other = arms[side][2] / reaches[side], arms[1 - side][2]
        if not (reaches[side] > _REACH and _LOWEST < height < _HIGHEST):
            continue
        if pose[SPINE, 2] < _UPRIGHT_COSINE:
            break
        gap = math.dist(joints[LIMBS[0, 2]], joints[LIMBS[1, 2]])
        if height > _LEVEL and gap < _TOGETHER_M and min(reaches) > _FULL_REACH:
            return 1, _HOLD_S  # With both hands.
        is_busy = other > max(_IDLE, height - _LOWER_BY) or gap < _APART_M
        if height < _LOW:
            is_busy |= other > _HANGING or reaches[side] < _FULL_REACH
        if not is_busy:
            return side, _HOLD_S if height > _LEVEL else _LOW_HOLD_S
    return -1, 0.0
