"""Where a person points."""

import math
from typing import NamedTuple

import numpy as np

from ..body.bones import ANKLE_HEIGHT_M
from ..body.joints import LIMBS
from ..common.arrays import Array, unit

_MIN_ELBOW_COSINE = math.cos(math.radians(40))
_ELEVATION_SINES = math.sin(math.radians(-55)), math.sin(math.radians(35))
_MAX_SPEED_M_S = 0.6  # Of the wrist about the shoulder. A swinging arm is faster.
_FARTHEST_TARGET_M = 15.0


class Ray(NamedTuple):
    """From the wrist, along the line from the shoulder."""

    origin: Array
    direction: Array

    def floor_target(self, joints: Array, up: Array) -> Array | None:
        """Where it meets the level of the person's lower sole, if it does so nearby."""
        drop = self.origin @ up - (joints[LIMBS[2:, 2]] @ up).min() + ANKLE_HEIGHT_M
        descent = -self.direction @ up
        reaches = 0 < drop < _FARTHEST_TARGET_M * descent
        return self.origin + drop / descent * self.direction if reaches else None


def pointing_ray(joints: Array, up: Array, velocity: Array | None = None) -> Ray | None:
    """The ray of the one arm that is held out straight and still, if there is just one."""
    shoulders, elbows, wrists = joints[LIMBS[:2].T]
    directions = unit(wrists - shoulders)
    straight = (unit(elbows - shoulders) * unit(wrists - elbows)).sum(axis=1) > _MIN_ELBOW_COSINE
    heights = directions @ up
    arms = np.flatnonzero(
        straight & (heights > _ELEVATION_SINES[0]) & (heights < _ELEVATION_SINES[1])
    )
    if len(arms) != 1:
        return None
    shoulder, _, wrist = LIMBS[arms[0]]
    if velocity is not None and math.dist(velocity[wrist], velocity[shoulder]) > _MAX_SPEED_M_S:
        return None
    return Ray(joints[wrist], directions[arms[0]])
