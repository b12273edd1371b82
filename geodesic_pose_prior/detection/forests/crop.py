"""One candidate as an upright camera would see them, at a fixed scale."""

from typing import NamedTuple

import numpy as np

from ...common.arrays import Array
from ...common.jit import kernel
from ...depth.view import NO_READING, OUTSIDE, View, axes_towards, place_towards

CROP_PX, PIXEL_M = 136, 0.02  # A side, and a pixel's width at the torso.
CELL_PX = 4
_MIDDLE_PX = (CROP_PX - 1) / 2
_DEPTH_RANGE_M = 0.95  # Before and behind the torso within which the body must lie.

_RADIUS_PX = 1.35 / PIXEL_M


class Crop(NamedTuple):
    """The torso is at (0, 0, `distance`). `axes` has the crop's as rows, in the source's frame."""

    view: View
    axes: Array
    distance: float


def cut_out(view: View, torso: Array, up: Array) -> Crop:
    distance = max(float(np.sqrt(torso @ torso)), 0.5)
    axes = axes_towards(torso, up)
    depth = _resampled(view, axes, distance)
    return Crop(View(depth, distance / PIXEL_M, _MIDDLE_PX, _MIDDLE_PX), axes, distance)


@kernel
def coarse_pixels(depth: Array, distance: float) -> Array:
    """(n, 2) rows and columns that could be on the body, one for each cell of a grid."""
    pixels, count = np.empty((depth.size, 2), np.int32), 0
    for row in range(CELL_PX // 2, CROP_PX, CELL_PX):
        for column in range(CELL_PX // 2, CROP_PX, CELL_PX):
            pixels[count, 0], pixels[count, 1] = row, column
            count += _is_in_reach(depth[row, column], row, column, distance)
    return pixels[:count]


@kernel
def fine_pixels(depth: Array, distance: float, around: Array) -> Array:
    """A checkerboard of such pixels, in and beside the cells of the pixels `around`."""
    is_near = np.zeros((CROP_PX // CELL_PX + 2, CROP_PX // CELL_PX + 2), np.bool_)
    for index in range(len(around)):
        row, column = around[index, 0] // CELL_PX, around[index, 1] // CELL_PX
        is_near[row : row + 3, column : column + 3] = True
    pixels, count = np.empty((depth.size, 2), np.int32), 0
    for row in range(CROP_PX):
        for column in range(row % 2, CROP_PX, 2):
            pixels[count, 0], pixels[count, 1] = row, column
            is_in_reach = _is_in_reach(depth[row, column], row, column, distance)
            count += is_near[row // CELL_PX + 1, column // CELL_PX + 1] & is_in_reach
    return pixels[:count]


@kernel
def _is_in_reach(depth: int, row: int, column: int, distance: float) -> bool:
    is_central = (row - _MIDDLE_PX) ** 2 + (column - _MIDDLE_PX) ** 2 < _RADIUS_PX**2
    return is_central & (abs(0.001 * depth - distance) < _DEPTH_RANGE_M)


@kernel
def _resampled(view: View, axes: Array, distance: float) -> Array:
    """For each pixel's ray r, the source's depth towards r over r_z: that along the crop's axis."""
    depth = np.full((CROP_PX, CROP_PX), OUTSIDE, np.int16)
    farthest, step = 1000 * (distance + _DEPTH_RANGE_M), PIXEL_M / distance
    source, places, stretches = view.depth.ravel(), np.empty(CROP_PX, np.uint32), np.empty(CROP_PX)
    right_x, right_y, right_z = axes[0, 0], axes[0, 1], axes[0, 2]
    for row in range(1, CROP_PX - 1):
        down = (row - _MIDDLE_PX) * step
        x = down * axes[1, 0] + axes[2, 0]
        y = down * axes[1, 1] + axes[2, 1]
        z = down * axes[1, 2] + axes[2, 2]
        for column in range(CROP_PX):
            right = (column - _MIDDLE_PX) * step
            stretches[column] = 1 / max(z + right * right_z, 0.01)
            places[column] = place_towards(
                view, x + right * right_x, y + right * right_y, z + right * right_z
            )
        for column in range(1, CROP_PX - 1):
            reading = source[places[column]]
            along = reading * stretches[column]
            depth[row, column] = along if along < farthest else max(reading, NO_READING)
    return depth
