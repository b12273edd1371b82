"""A last, linear correction of each joint, from its part's depth and the rest of the body."""

import math

import numpy as np

from ..arrays import Array
from ..body.joints import LINKS
from ..compiled import kernel
from ..depth.view import View
from .parts import N_FEATURES, describe

N_CLUES = N_FEATURES + 3 * 15

_PER_METRE = 3.0  # Gives the joints' places about the spread of a part's features.


@kernel
def clues(view: View, joints: Array) -> tuple[Array, Array]:
    """For each link, what to correct its child by (14, N_CLUES), and its axes (14, 3, 3)."""
    result, axes = np.empty((len(LINKS), N_CLUES)), np.zeros((len(LINKS), 3, 3))
    for link in range(len(LINKS)):
        start, end = joints[LINKS[link, 0]], joints[LINKS[link, 1]]
        describe(view, link, start, end, result[link, :N_FEATURES])
        angle = math.atan2(end[1] - start[1], end[0] - start[0])
        cos, sin = math.cos(angle), math.sin(angle)
        axes[link, 0, 0] = axes[link, 1, 1] = cos
        axes[link, 0, 1], axes[link, 1, 0], axes[link, 2, 2] = sin, -sin, 1.0
        for joint in range(15):
            x, y, at = joints[joint, 0] - end[0], joints[joint, 1] - end[1], N_FEATURES + 3 * joint
            result[link, at] = _PER_METRE * (cos * x + sin * y)
            result[link, at + 1] = _PER_METRE * (cos * y - sin * x)
            result[link, at + 2] = _PER_METRE * (joints[joint, 2] - end[2])
    return result, axes


def refined(view: View, joints: Array, weights: Array) -> Array:
    """`weights` is (14, N_CLUES, 3)."""
    rows, axes = clues(view, joints)
    result = joints.copy()
    result[LINKS[:, 1]] += (rows[:, None] @ weights @ axes)[:, 0]
    return result
