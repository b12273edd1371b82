"""Where a person points."""

import numpy as np

from ..arrays import Array, unit
from ..body.joints import LIMBS

_MIN_STRAIGHTNESS = np.cos(np.radians(35))
_ELEVATIONS = np.sin(np.radians([-55, 35]))


def pointing_ray(joints: Array, up: Array) -> tuple[Array, Array] | None:
    """The wrist and the direction of the one arm that is held out straight, if there is one."""
    shoulders, elbows, wrists = joints[LIMBS[:2].T]
    directions = unit(wrists - shoulders)
    straight = (unit(elbows - shoulders) * unit(wrists - elbows)).sum(axis=1) > _MIN_STRAIGHTNESS
    heights = directions @ up
    arms = np.flatnonzero(straight & (heights > _ELEVATIONS[0]) & (heights < _ELEVATIONS[1]))
    return (wrists[arms[0]], directions[arms[0]]) if len(arms) == 1 else None
