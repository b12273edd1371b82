"""Depth as an ideal pinhole camera would see it, whatever the real one's size and lens."""

import math
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np

from ..common.arrays import Array, crossed, unit
from ..common.jit import kernel
from .camera import Camera, pinhole
from .frame import DepthFrame

# In place of a depth. Both lie beyond any real one.
NO_READING, OUTSIDE = 30_000, 30_001

_NEAREST_M, _FARTHEST_M = 0.25, 9.0
_MAX_FOCAL_PX, _MAX_PIXELS, _MAX_TANGENT = 290.0, 130_000, 1.8


class View(NamedTuple):
    """`depth` is int16 millimetres, with a border of `OUTSIDE` so that look-ups can be clamped.

    The optical axis meets the image at `row` and `column`.
    """

    depth: Array
    focal: float
    row: float
    column: float


def view_of(frame: DepthFrame, roll: int = 0) -> View:
    """The whole frame, at no more detail than people need, turned by `roll` quarter turns."""
    sources, focal, row, column = _sources(frame.camera.lens, frame.shape, roll)
    metres = np.ascontiguousarray(frame.metres, np.float32).ravel()
    return View(_resampled(metres, sources), focal, row, column)


def roll_of(up: Array) -> int:
    """The quarter turns that bring a view nearest to upright."""
    return round(math.atan2(up[0], -up[1]) / (math.pi / 2)) % 4


@cache
def rolled(roll: int) -> Array:
    """A view's axes as rows, in the optical frame."""
    return np.linalg.matrix_power([(0, 1.0, 0), (-1, 0, 0), (0, 0, 1)], roll)


@kernel
def point_at(view: View, row: float, column: float, depth: float) -> tuple[float, float, float]:
    """z K^-1 (column, row, 1) in metres, for a `depth` in millimetres."""
    z = 0.001 * depth
    return (column - view.column) * z / view.focal, (row - view.row) * z / view.focal, z


@kernel
def place_towards(view: View, x: float, y: float, z: float) -> np.int32:
    """The pixel in the direction of a point, as a place in the flattened image."""
    (height, width), scale = view.depth.shape, view.focal / max(z, 0.01)
    row = min(max(view.row + y * scale + 0.5, 0.0), height - 1.0)
    column = min(max(view.column + x * scale + 0.5, 0.0), width - 1.0)
    return np.int32(row) * np.int32(width) + np.int32(column)


@kernel
def depth_towards(view: View, x: float, y: float, z: float) -> int:
    return view.depth.flat[place_towards(view, x, y, z)]


@lru_cache(maxsize=16)
def _sources(lens: tuple, shape: tuple[int, int], roll: int) -> tuple[Array, float, float, float]:
    """The frame's pixel for each of the view's, or -1; and the view's focal length and centre."""
    camera, axes = Camera.of_lens(lens), rolled(roll)
    with np.errstate(all="ignore"):
        middles = camera.directions(
            np.array([(0, 1), (2, 1), (1, 0), (1, 2)]) * np.subtract(shape[::-1], 1) / 2
        )
    tangents = np.nan_to_num((middles @ axes.T)[:, :2]).clip(-_MAX_TANGENT, _MAX_TANGENT)
    low, span = tangents.min(axis=0), np.ptp(tangents, axis=0) + 1e-9
    focal = min(camera.matrix[0, 0], _MAX_FOCAL_PX, math.sqrt(_MAX_PIXELS / span.prod()))
    (column, row) = -low * focal
    (width, height) = np.maximum(np.rint(span * focal) + 1, 3).astype(int)
    rays = Camera(pinhole(focal, focal, column, row)).rays(height, width)
    pixels = np.rint(camera.project(rays @ axes))
    inside = np.asarray(((pixels >= 0) & (pixels < shape[::-1])).all(axis=-1))
    inside[[0, -1]] = inside[:, [0, -1]] = False
    sources = np.where(inside, pixels[..., 1] * shape[1] + pixels[..., 0], -1).astype(np.int32)
    return sources, float(focal), float(row), float(column)


@kernel
def _resampled(metres: Array, sources: Array) -> Array:
    depth = np.full(sources.shape, OUTSIDE, np.int16)
    for row in range(sources.shape[0]):
        for column in range(sources.shape[1]):
            if sources[row, column] >= 0:
                z = metres[np.uint32(sources[row, column])]
                depth[row, column] = 1000 * z + 0.5 if _NEAREST_M < z < _FARTHEST_M else NO_READING
    return depth


def axes_towards(point: Array, up: Array) -> Array:
    """As rows, those of an upright camera that looks at `point`."""
    ahead = unit(point)
    right = unit(crossed(ahead, up) + 1e-6)
    return np.array([right, crossed(ahead, right), ahead])
