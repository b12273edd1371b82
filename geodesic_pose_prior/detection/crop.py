"""One candidate as an upright camera would see them, at a fixed scale."""

from typing import NamedTuple

import numpy as np

from ..arrays import Array, crossed, unit
from ..compiled import kernel
from ..depth.view import NO_READING, OUTSIDE, View, place_towards

SIZE, PIXEL = 136, 0.02  # Pixels a side, and metres a pixel at the torso.
CELL = 4
MIDDLE = (SIZE - 1) / 2
REACH = 0.95  # Metres before and behind the torso within which the body must lie.

_RADIUS = 1.35 / PIXEL


class Crop(NamedTuple):
    """The torso is at (0, 0, `distance`). `axes` has the crop's as rows, in the source's frame."""

    view: View
    axes: Array
    distance: float


def cut_out(view: View, torso: Array, up: Array) -> Crop:
    distance = max(float(np.sqrt(torso @ torso)), 0.5)
    ahead = unit(torso)
    right = unit(crossed(ahead, up) + 1e-6)
    axes = np.array([right, crossed(ahead, right), ahead])
    depth = _resampled(view, axes, distance)
    return Crop(View(depth, distance / PIXEL, MIDDLE, MIDDLE), axes, distance)


@kernel
def coarse_pixels(depth: Array, distance: float) -> Array:
    """(n, 2) rows and columns that could be on the body, one for each cell of a grid."""
    pixels, count = np.empty((depth.size, 2), np.int32), 0
    for row in range(CELL // 2, SIZE, CELL):
        for column in range(CELL // 2, SIZE, CELL):
            pixels[count, 0], pixels[count, 1] = row, column
            count += _is_in_reach(depth[row, column], row, column, distance)
    return pixels[:count]


@kernel
def fine_pixels(depth: Array, distance: float, around: Array) -> Array:
    """A checkerboard of such pixels, in and beside the cells of the pixels `around`."""
    is_near = np.zeros((SIZE // CELL + 2, SIZE // CELL + 2), np.bool_)
    for index in range(len(around)):
        row, column = around[index, 0] // CELL, around[index, 1] // CELL
        is_near[row : row + 3, column : column + 3] = True
    pixels, count = np.empty((depth.size, 2), np.int32), 0
    for row in range(SIZE):
        for column in range(row % 2, SIZE, 2):
            pixels[count, 0], pixels[count, 1] = row, column
            count += is_near[row // CELL + 1, column // CELL + 1] & _is_in_reach(
                depth[row, column], row, column, distance
            )
    return pixels[:count]


@kernel
def _is_in_reach(depth: int, row: int, column: int, distance: float) -> bool:
    is_central = (row - MIDDLE) ** 2 + (column - MIDDLE) ** 2 < _RADIUS**2
    return is_central & (abs(0.001 * depth - distance) < REACH)


@kernel
def _resampled(view: View, axes: Array, distance: float) -> Array:
    depth = np.full((SIZE, SIZE), OUTSIDE, np.int16)
    farthest, step = 1000 * (distance + REACH), PIXEL / distance
    source, places, stretches = view.depth.ravel(), np.empty(SIZE, np.uint32), np.empty(SIZE)
    right_x, right_y, right_z = axes[0, 0], axes[0, 1], axes[0, 2]
    for row in range(1, SIZE - 1):
        down = (row - MIDDLE) * step
        x = down * axes[1, 0] + axes[2, 0]
        y = down * axes[1, 1] + axes[2, 1]
        z = down * axes[1, 2] + axes[2, 2]
        for column in range(SIZE):
            right = (column - MIDDLE) * step
            stretches[column] = 1 / max(z + right * right_z, 0.01)
            places[column] = place_towards(
                view, x + right * right_x, y + right * right_y, z + right * right_z
            )
        for column in range(1, SIZE - 1):
            reading = source[places[column]]
            along = reading * stretches[column]
            depth[row, column] = along if along < farthest else max(reading, NO_READING)
    return depth
