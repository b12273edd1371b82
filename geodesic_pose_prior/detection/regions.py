"""Where people could be: the surfaces that are left without the floor, the walls and specks."""

import numpy as np

from ..arrays import Array
from ..compiled import kernel
from ..depth.planes import thickness
from ..depth.view import NO_READING, View, point_at

SPACING = 0.06  # Metres between the pixels that are examined.

_STEP = 2  # Regions are found on every second row and column.
_LEAST_AREA = 0.025  # Square metres: a head.
_MAX_PIXELS = 6000


def _dither(size: int) -> Array:
    """Bayer's matrix: the cells below any threshold are evenly spread."""
    if size == 1:
        return np.zeros((1, 1))
    half = _dither(size // 2)
    return np.block([[half, half + 2 / size**2], [half + 3 / size**2, half + 1 / size**2]])


_THRESHOLDS = _dither(32)


def candidate_pixels(view: View, planes: Array | None) -> Array:
    """(n, 2) rows and columns, `SPACING` apart. With no `planes`, all of the image is a region."""
    depth = np.ascontiguousarray(view.depth[::_STEP, ::_STEP])
    if planes is not None:
        _clear_planes(view, depth, planes)
        _clear_specks(depth, view.focal / _STEP)
    pixels = _spaced(depth, view.focal / _STEP)
    return _STEP * pixels[:: len(pixels) // _MAX_PIXELS + 1]


@kernel
def _clear_planes(view: View, depth: Array, planes: Array) -> None:
    for plane in range(len(planes)):
        a, b, c, distance = planes[plane, 0], planes[plane, 1], planes[plane, 2], planes[plane, 3]
        for row in range(depth.shape[0]):
            for column in range(depth.shape[1]):
                x, y, z = point_at(view, _STEP * row, _STEP * column, depth[row, column])
                on = abs(a * x + b * y + c * z + distance) < thickness(z)
                depth[row, column] = NO_READING if on else depth[row, column]


@kernel
def _clear_specks(depth: Array, focal: float) -> None:
    """Flood each connected surface, and clear those that are smaller than a head."""
    width, flat = depth.shape[1], depth.ravel()
    met, queue = np.zeros(len(flat), np.bool_), np.empty(len(flat), np.int32)
    for start in range(len(flat)):
        if met[start] or flat[start] >= NO_READING:
            continue
        met[start], queue[0], done, size = True, start, 0, 1
        while done < size:
            here = queue[done]
            done += 1
            for there in (here - 1, here + 1, here - width, here + width):
                if (
                    0 <= there < len(flat)
                    and not met[there]
                    and abs(flat[there] - flat[here]) < 40 + flat[here] // 40
                ):
                    met[there], queue[size] = True, there
                    size += 1
        if size * (0.001 * flat[start] / focal) ** 2 < _LEAST_AREA:
            for index in range(size):
                flat[queue[index]] = NO_READING


@kernel
def _spaced(depth: Array, focal: float) -> Array:
    pixels, count = np.empty((depth.size + 1, 2), np.int32), 0
    for row in range(depth.shape[0]):
        for column in range(depth.shape[1]):
            share = (0.001 * depth[row, column] / (focal * SPACING)) ** 2
            pixels[count, 0], pixels[count, 1] = row, column
            count += (depth[row, column] < NO_READING) & (
                _THRESHOLDS[row % 32, column % 32] < share
            )
    return pixels[:count]
