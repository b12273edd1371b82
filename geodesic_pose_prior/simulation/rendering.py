"""Depth images of solids, by casting one ray a pixel."""

import math

import numpy as np

from ..arrays import Array
from ..compiled import kernel
from ..depth.camera import Camera
from .flesh import flesh
from .scene import Scene
from .solids import BALL, BLOCK, blocks, moved

_CORNERS = np.array(list(np.ndindex(2, 2, 2))) * 2.0 - 1
_NOTHING = 100.0  # Metres.


class Canvas:
    """What one camera sees of solids in its optical frame."""

    def __init__(self, camera: Camera, shape: tuple[int, int]) -> None:
        self._camera, self._rays = camera, camera.rays(*shape)

    def drawn(self, solids: Array, behind: Array | None = None) -> tuple[Array, Array]:
        """The depth, in front of any that is given, and each pixel's tag."""
        size = self._rays.shape[1::-1]
        depth = np.full(size[::-1], _NOTHING, np.float32) if behind is None else behind.copy()
        tags = np.zeros(depth.shape, np.int8)
        widths = 1 + np.abs(solids[:, 4, 1, None, None]) * (1, 1, 0)
        corners = solids[:, :1] + (_CORNERS * widths) @ solids[:, 1:4]
        ahead = corners[..., 2].max(axis=1) > 0
        solids, pixels = solids[ahead], self._camera.project(corners[ahead])
        lows = np.nan_to_num(pixels.min(axis=1), nan=0).clip(0, size).astype(int)
        highs = np.nan_to_num(pixels.max(axis=1) + 2, nan=max(size)).clip(0, size).astype(int)
        _draw(depth, tags, self._rays, solids, np.linalg.inv(solids[:, 1:4]), lows, highs)
        return depth, tags


class Renderer:
    """A scripted scene, whose room is drawn once."""

    def __init__(self, scene: Scene, camera: Camera, shape: tuple[int, int]) -> None:
        self._canvas = Canvas(camera, shape)
        lows, highs = np.swapaxes([scene.room, *scene.furniture], 0, 1)
        boxes = blocks((lows + highs) / 2 - scene.camera_position, (highs - lows) / 2)
        self.empty_room, _ = self._canvas.drawn(moved(boxes, scene.camera_axes.T))

    def with_body(self, depth: Array, joints: Array) -> Array:
        """A copy of `depth` with a body drawn in. `joints` are in the optical frame."""
        return self._canvas.drawn(flesh(joints), depth)[0]


@kernel
def _draw(
    depth: Array, tags: Array, rays: Array, solids: Array, inverses: Array, lows: Array,
    highs: Array,
) -> None:  # fmt: skip
    """In a solid's own frame it has unit size, and the camera is at `eye`."""
    for index in range(len(solids)):
        (shape, taper, tag), (cx, cy, cz) = solids[index, 4], solids[index, 0]
        (a, b, c), (d, e, f), (g, h, i) = inverses[index, 0], inverses[index, 1], inverses[index, 2]
        eye = -cx * a - cy * d - cz * g, -cx * b - cy * e - cz * h, -cx * c - cy * f - cz * i
        for row in range(lows[index, 1], highs[index, 1]):
            for column in range(lows[index, 0], highs[index, 0]):
                x, y = rays[row, column, 0], rays[row, column, 1]
                ray = x * a + y * d + g, x * b + y * e + h, x * c + y * f + i
                enter, leave = _crossings(shape, taper, eye, ray)
                hit = enter if enter > 0 else leave  # A room is seen from inside.
                if enter < leave and 0 < hit < depth[row, column]:
                    depth[row, column], tags[row, column] = hit, tag


_Vector = tuple[float, float, float]


@kernel
def _crossings(shape: float, taper: float, eye: _Vector, ray: _Vector) -> tuple[float, float]:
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
    inverse = 1 / (rate + 1e-12)
    return -start * inverse - abs(inverse), -start * inverse + abs(inverse)


@kernel
def _roots(a: float, half_b: float, c: float) -> tuple[float, float]:
    room = half_b * half_b - a * c
    if room < 0:
        return _NOTHING, -_NOTHING
    return (-half_b - math.sqrt(room)) / a, (-half_b + math.sqrt(room)) / a
