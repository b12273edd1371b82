"""How much the depth between two joints looks like that part of a body (Ronfard and others, 2002).

A part is cut out at its own position, scale and angle, and described by gradients.
"""

import math

import numpy as np

from ..arrays import Array
from ..body.joints import LINKS
from ..compiled import kernel
from ..depth.view import View, depth_towards
from .proposals import SLOTS, Proposals

_ALONG, _ACROSS = 9, 8
_CELLS = _ALONG * _ACROSS
N_FEATURES = 4 * _CELLS + 1

_OVERHANG, _SHORTEST = 0.1, 0.12  # Metres shown beyond each joint, and between them at least.
_RELIEF = 0.2  # Metres before or behind the part, beyond which depth makes no difference.
# Half the width that is shown of each link, in metres.
_HALF_WIDTHS = np.array([0.2, 0.32, *[0.2, 0.13, 0.12] * 2, *[0.25, 0.18, 0.14] * 2])
_LONGEST = 0.8


@kernel
def describe(view: View, link: int, start: Array, end: Array, features: Array) -> None:
    """Fill `features`: relief, closeness, the sizes of both gradients, and a constant."""
    x, y, z = end[0] - start[0], end[1] - start[1], end[2] - start[2]
    length = math.sqrt(x * x + y * y) + 1e-9
    axis_x, axis_y = (x + 1e-9) / length, y / length
    span = max(length, _SHORTEST) + 2 * _OVERHANG
    for row in range(_ALONG):
        along = span * (row / (_ALONG - 1) - 0.5)
        depth = start[2] + z * min(max(along / length + 0.5, 0.0), 1.0)
        for column in range(_ACROSS):
            across = _HALF_WIDTHS[link] * (2 * column / (_ACROSS - 1) - 1)
            at_x = start[0] + x / 2 + along * axis_x - across * axis_y
            at_y = start[1] + y / 2 + along * axis_y + across * axis_x
            gap = (0.001 * depth_towards(view, at_x, at_y, depth) - depth + 0.04) / _RELIEF
            features[row * _ACROSS + column] = min(max(gap, -1.0), 1.0)
    for cell in range(_CELLS):
        features[_CELLS + cell] = 1 - abs(features[cell])
        onward = cell + _ACROSS if cell + _ACROSS < _CELLS else cell
        beside = cell + 1 if (cell + 1) % _ACROSS else cell
        features[2 * _CELLS + cell] = abs(features[onward] - features[cell])
        features[3 * _CELLS + cell] = abs(features[beside] - features[cell])
    features[-1] = 1.0


@kernel
def part_scores(view: View, proposals: Proposals, weights: Array) -> Array:
    """(14, SLOTS, SLOTS): for each link, and each slot of its parent and of its child."""
    scores, features = np.zeros((len(LINKS), SLOTS, SLOTS)), np.empty(N_FEATURES)
    for link in range(len(LINKS)):
        parent, child = LINKS[link, 0], LINKS[link, 1]
        for first in range(proposals.counts[parent]):
            for second in range(proposals.counts[child]):
                start, end = proposals.places[parent, first], proposals.places[child, second]
                if (end[0] - start[0]) ** 2 + (end[1] - start[1]) ** 2 + (
                    end[2] - start[2]
                ) ** 2 > _LONGEST**2:
                    continue  # Its length rules it out.
                describe(view, link, start, end, features)
                score = 0.0
                for index in range(N_FEATURES):
                    score += weights[link, index] * features[index]
                scores[link, first, second] = score
    return scores
