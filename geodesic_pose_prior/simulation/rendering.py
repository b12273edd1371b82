"""Balls, blocks and rods, of which bodies and furniture are made, and their depth images.

A solid is five rows: its centre, its three half axes, and then its shape, taper and tag. The tag's
size says whose it is, and a negative one is too dark for a depth camera to see well.
"""

import math

import numpy as np
from numpy.typing import ArrayLike

from ..common.arrays import Array, crossed
from ..common.jit import kernel
from ..depth.camera import Camera

ABOUT, (FORM, _TAPER, _TAG) = 4, range(3)  # The last row, and its columns.
BALL, BLOCK, ROD = range(3)
THING = 1  # The tag of whatever is not a person.

_ASKEW = np.array([0.31, 0.59, 0.75])  # No rod runs this way.

_CUBE_CORNERS = np.array(list(np.ndindex(2, 2, 2))) * 2.0 - 1
NOTHING_M = 100.0  # The depth of a pixel that shows nothing.


def balls(centres: ArrayLike, radii: ArrayLike, frames: ArrayLike | None = None) -> Array:
    """Ellipsoids, with `radii` (..., 3) along the rows of `frames`."""
    return _solids(BALL, centres, radii, frames)


def blocks(centres: ArrayLike, halves: ArrayLike, frames: ArrayLike | None = None) -> Array:
    return _solids(BLOCK, centres, halves, frames)


def rods(starts: ArrayLike, ends: ArrayLike, first: ArrayLike, last: ArrayLike) -> Array:
    """Cones that are cut off at both ends, where their radii are `first` and `last`."""
    starts, ends = np.broadcast_arrays(np.atleast_2d(starts), np.atleast_2d(ends))
    halves, radii = (ends - starts) / 2 + 1e-6, np.add(first, last) / 2
    across = crossed(halves, _ASKEW)
    sides = np.stack([across, crossed(halves, across)], axis=1)
    sides *= np.reshape(radii, (-1, 1, 1)) / np.linalg.norm(sides, axis=2, keepdims=True)
    solids = _solids(ROD, starts + halves, 1, np.concatenate([sides, halves[:, None]], axis=1))
    solids[:, ABOUT, _TAPER] = np.divide(last, radii) - 1
    return solids


def moved(solids: Array, rotation: Array, shift: ArrayLike = 0) -> Array:
    """With each point p at `p @ rotation + shift`."""
    result = solids.copy()
    result[:, :ABOUT] = solids[:, :ABOUT] @ rotation
    result[:, 0] += shift
    return result


def tagged(solids: Array, tag: ArrayLike) -> Array:
    """Multiplies the tags, in place."""
    solids[:, ABOUT, _TAG] *= tag
    return solids


def _solids(shape: int, centres: ArrayLike, sizes: ArrayLike, frames: ArrayLike | None) -> Array:
    centres = np.atleast_2d(centres)
    solids = np.empty((len(centres), 5, 3))
    solids[:, 0], solids[:, ABOUT] = centres, (shape, 0, THING)
    solids[:, 1:ABOUT] = np.asarray(sizes)[..., None] * (np.eye(3) if frames is None else frames)
    return solids


class Canvas:
    """What one camera sees of solids in its optical frame."""

    def __init__(self, camera: Camera, shape: tuple[int, int]) -> None:
        self._camera, self.rays = camera, camera.rays(*shape)

    def drawn(self, solids: Array, behind: Array | None = None) -> tuple[Array, Array]:
        """The depth, in front of any that is given, and each pixel's tag."""
        size = self.rays.shape[1::-1]
        depth = np.full(size[::-1], NOTHING_M, np.float32) if behind is None else behind.copy()
        tags = np.zeros(depth.shape, np.int8)
        widths = 1 + np.abs(solids[:, ABOUT, _TAPER, None, None]) * (1, 1, 0)
        corners = solids[:, :1] + (_CUBE_CORNERS * widths) @ solids[:, 1:ABOUT]
        ahead = corners[..., 2].max(axis=1) > 0
        solids, pixels = solids[ahead], self._camera.project(corners[ahead])
        lows = np.nan_to_num(pixels.min(axis=1), nan=0).clip(0, size).astype(int)
        highs = np.nan_to_num(pixels.max(axis=1) + 2, nan=max(size)).clip(0, size).astype(int)
        _draw(
            depth,
            tags,
            self.rays,
            solids,
            np.linalg.inv(solids[:, 1:ABOUT]),
            np.hstack([lows, highs]),
        )
        return depth, tags


@kernel
def _draw(
    depth: Array, tags: Array, rays: Array, solids: Array, inverses: Array, boxes: Array
) -> None:
    """z = the least t at which eye + t ray meets a solid, in the frame where that has unit size."""
    for index in range(len(solids)):
        (shape, taper, tag), (cx, cy, cz) = solids[index, ABOUT], solids[index, 0]
        (a, b, c), (d, e, f), (g, h, i) = inverses[index, 0], inverses[index, 1], inverses[index, 2]
        eye = -cx * a - cy * d - cz * g, -cx * b - cy * e - cz * h, -cx * c - cy * f - cz * i
        left, top, right, bottom = boxes[index]
        for row in range(top, bottom):
            for column in range(left, right):
                x, y = rays[row, column, 0], rays[row, column, 1]
                ray = x * a + y * d + g, x * b + y * e + h, x * c + y * f + i
                enter, leave = _crossings(shape, taper, eye, ray)
                hit = enter if enter > 0 else leave  # A room is seen from inside.
                if enter < leave and 0 < hit < depth[row, column]:
                    depth[row, column], tags[row, column] = hit, tag


_Vector = tuple[float, float, float]


@kernel
def _crossings(shape: float, taper: float, eye: _Vector, ray: _Vector) -> tuple[float, float]:
    """The t at which eye + t ray enters and leaves |p| = 1, max |p_i| = 1, or a cut cone."""
    (ex, ey, ez), (x, y, z) = eye, ray
    if shape == BALL:
        return _roots(
            x * x + y * y + z * z, ex * x + ey * y + ez * z, ex * ex + ey * ey + ez * ez - 1
        )
    enter, leave = _slab(ez, z)
    if shape == BLOCK:
        (a, b), (c, d) = _slab(ex, x), _slab(ey, y)
        return max(enter, a, c), min(leave, b, d)
    radius, growth = 1 + taper * ez, taper * z
    bend = x * x + y * y - growth * growth
    a, b = _roots(bend, ex * x + ey * y - radius * growth, ex * ex + ey * ey - radius * radius)
    if bend < 0:  # Seen end on, the ray crosses the cone's side only once.
        return (max(enter, a), leave) if growth > 0 else (enter, min(leave, b))
    return max(enter, a), min(leave, b)


@kernel
def _slab(start: float, rate: float) -> tuple[float, float]:
    """Where |start + t rate| = 1."""
    inverse = 1 / (rate + 1e-12)
    return -start * inverse - abs(inverse), -start * inverse + abs(inverse)


@kernel
def _roots(a: float, half_b: float, c: float) -> tuple[float, float]:
    """Of a t^2 + b t + c; an empty interval if there are none."""
    room = half_b * half_b - a * c
    if room < 0:
        return NOTHING_M, -NOTHING_M
    return (-half_b - math.sqrt(room)) / a, (-half_b + math.sqrt(room)) / a


@kernel
def splatted(points: Array, size_m: float, matrix: Array, height: int, width: int) -> Array:
    """The depth image of points in the optical frame, each a square of `size_m` a side."""
    depth = np.full((height, width), NOTHING_M, np.float32)
    for index in range(len(points)):
        x, y, z = points[index, 0], points[index, 1], points[index, 2]
        if z < 0.2:
            continue
        column, row = matrix[0, 2] + matrix[0, 0] * x / z, matrix[1, 2] + matrix[1, 1] * y / z
        half = max(size_m * matrix[0, 0] / z / 2, 0.5)
        for r in range(max(math.ceil(row - half), 0), min(math.ceil(row + half), height)):
            for c in range(max(math.ceil(column - half), 0), min(math.ceil(column + half), width)):
                depth[r, c] = min(depth[r, c], z)
    return depth
