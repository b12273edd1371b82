"""How much the depth between two joints looks like that part of a body (Ronfard and others, 2002).

A part is cut out at its own position, scale and angle, and described by gradients. The same
description gives each joint a last, linear correction.
"""

import math

import numpy as np

from ...body.joints import LINKS
from ...common.arrays import Array
from ...common.jit import kernel
from ...common.linalg import distance, dot
from ...depth.view import View, depth_towards
from .proposals import SLOTS, Proposals

_CELLS_ALONG, _CELLS_ACROSS = 9, 8
_CELLS = _CELLS_ALONG * _CELLS_ACROSS
N_PART_FEATURES = 4 * _CELLS + 1

_OVERHANG_M, _SHORTEST_M = 0.1, 0.12  # Shown beyond each joint, and between them at least.
_RELIEF_M = 0.2  # Before or behind the part, beyond which depth makes no difference.
# Half the width that is shown of each link.
_HALF_WIDTHS_M = np.array([0.2, 0.32, *[0.2, 0.13, 0.12] * 2, *[0.25, 0.18, 0.14] * 2])
_LONGEST_M, _FLESH_M = 0.8, 0.04

N_REFINEMENT_FEATURES = N_PART_FEATURES + 3 * 15

_FEATURES_PER_M = 3.0  # Gives the joints' places about the spread of a part's features.


@kernel
def describe(view: View, link: int, start: Array, end: Array, features: Array) -> None:
    """Fill `features`: relief, closeness, the sizes of both gradients, and a constant."""
    x, y, z = end[0] - start[0], end[1] - start[1], end[2] - start[2]
    length = math.sqrt(x * x + y * y) + 1e-9
    axis_x, axis_y = (x + 1e-9) / length, y / length
    span = max(length, _SHORTEST_M) + 2 * _OVERHANG_M
    for row in range(_CELLS_ALONG):
        along = span * (row / (_CELLS_ALONG - 1) - 0.5)
        depth = start[2] + z * min(max(along / length + 0.5, 0.0), 1.0)
        for column in range(_CELLS_ACROSS):
            across = _HALF_WIDTHS_M[link] * (2 * column / (_CELLS_ACROSS - 1) - 1)
            at_x = start[0] + x / 2 + along * axis_x - across * axis_y
            at_y = start[1] + y / 2 + along * axis_y + across * axis_x
            gap = (0.001 * depth_towards(view, at_x, at_y, depth) - depth + _FLESH_M) / _RELIEF_M
            features[row * _CELLS_ACROSS + column] = min(max(gap, -1.0), 1.0)
    for cell in range(_CELLS):
        features[_CELLS + cell] = 1 - abs(features[cell])
        onward = cell + _CELLS_ACROSS if cell + _CELLS_ACROSS < _CELLS else cell
        beside = cell + 1 if (cell + 1) % _CELLS_ACROSS else cell
        features[2 * _CELLS + cell] = abs(features[onward] - features[cell])
        features[3 * _CELLS + cell] = abs(features[beside] - features[cell])
    features[-1] = 1.0


@kernel
def part_scores(view: View, proposals: Proposals, weights: Array) -> Array:
    """(14, SLOTS, SLOTS): w . features, for each link and each slot of its parent and child."""
    scores, features = np.zeros((len(LINKS), SLOTS, SLOTS)), np.empty(N_PART_FEATURES)
    for link in range(len(LINKS)):
        parent, child = LINKS[link, 0], LINKS[link, 1]
        for first in range(proposals.counts[parent]):
            for second in range(proposals.counts[child]):
                start, end = proposals.places[parent, first], proposals.places[child, second]
                if distance(start, end) > _LONGEST_M:
                    continue  # Its length rules it out.
                describe(view, link, start, end, features)
                scores[link, first, second] = dot(weights[link], features)
    return scores


@kernel
def refinement_features(view: View, joints: Array) -> tuple[Array, Array]:
    """For each link, what to correct its child by, and its axes (14, 3, 3)."""
    result, axes = np.empty((len(LINKS), N_REFINEMENT_FEATURES)), np.zeros((len(LINKS), 3, 3))
    for link in range(len(LINKS)):
        start, end = joints[LINKS[link, 0]], joints[LINKS[link, 1]]
        describe(view, link, start, end, result[link, :N_PART_FEATURES])
        angle = math.atan2(end[1] - start[1], end[0] - start[0])
        cos, sin = math.cos(angle), math.sin(angle)
        axes[link, 0, 0] = axes[link, 1, 1] = cos
        axes[link, 0, 1], axes[link, 1, 0], axes[link, 2, 2] = sin, -sin, 1.0
        for joint in range(15):
            x, y, at = (
                joints[joint, 0] - end[0],
                joints[joint, 1] - end[1],
                N_PART_FEATURES + 3 * joint,
            )
            result[link, at] = _FEATURES_PER_M * (cos * x + sin * y)
            result[link, at + 1] = _FEATURES_PER_M * (cos * y - sin * x)
            result[link, at + 2] = _FEATURES_PER_M * (joints[joint, 2] - end[2])
    return result, axes


def refined(view: View, joints: Array, weights: Array) -> Array:
    """`weights` is (14, N_REFINEMENT_FEATURES, 3)."""
    rows, axes = refinement_features(view, joints)
    result = joints.copy()
    result[LINKS[:, 1]] += (rows[:, None] @ weights @ axes)[:, 0]
    return result
