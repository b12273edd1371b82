"""The floor and the walls of one depth image, by RANSAC."""

import math
from typing import NamedTuple

import numpy as np

from ..common.arrays import Array
from ..common.jit import kernel
from .frame import DepthFrame
from .view import NO_READING, View, point_at, roll_of, rolled, view_of

_GRID_POINTS, _TRIALS, _MAX_WALLS = 1200, 160, 3
_MIN_FLOOR_COSINE = math.cos(math.radians(52))  # Between its normal and the supposed up.
_MAX_ROLL_SINE = math.sin(math.radians(25))
_LOWEST_CAMERA_M, _HIGHEST_CAMERA_M = 0.3, 3.5
# As projected towards the camera. A row of people covers less than a wall.
_MIN_FLOOR_M2, _MIN_WALL_M2 = 0.3, 2.5
_MAX_SHARE_BEHIND = 0.08  # The share of a plane's area that may lie behind it.

_DRAWS = np.random.default_rng(0).random((_TRIALS, 5))


class Planes(NamedTuple):
    """Rows are a unit normal towards the camera, and the camera's distance. The floor is first."""

    equations: Array
    has_floor: bool

    def up(self, supposed: Array) -> Array:
        return self.equations[0, :3] if self.has_floor else supposed


def planes_of(view: View, up: Array, max_walls: int = _MAX_WALLS) -> Planes:
    """`up` is rough, and in the view's frame."""
    step = max(int(math.sqrt(view.depth.size / _GRID_POINTS)), 1)
    points, trials = _trials(view, step)
    areas = (points[2] * step / view.focal) ** 2
    facing, heights = trials[:, :3] @ up, trials[:, 3]
    sideways = np.abs(trials[:, 0] - up[0])
    level = (facing > _MIN_FLOOR_COSINE) & (sideways < _MAX_ROLL_SINE)
    level &= (heights > _LOWEST_CAMERA_M) & (heights < _HIGHEST_CAMERA_M)
    floor = _largest(points, areas, trials[level], _MIN_FLOOR_M2, 1)
    walls = _largest(points, areas, trials[facing < _MIN_FLOOR_COSINE], _MIN_WALL_M2, max_walls)
    return Planes(np.concatenate([floor, walls]), len(floor) > 0)


def floor_in(view: View, up: Array) -> Array | None:
    """The floor's normal and distance, if in view. It and `up` are in the view's frame."""
    return next(iter(planes_of(view, up, max_walls=0).equations), None)


def floor_of(frame: DepthFrame, up: Array) -> Array | None:
    """The same, in the optical frame."""
    roll = roll_of(up)
    floor = floor_in(view_of(frame, roll), rolled(roll) @ up)
    return None if floor is None else np.append(floor[:3] @ rolled(roll), floor[3])


@kernel
def thickness(depth: float) -> float:
    """Metres by which a noisy camera's points stray from their plane."""
    return 0.02 + 0.0035 * depth * depth


def _largest(points: Array, areas: Array, trials: Array, least: float, count: int) -> Array:
    """Up to `count` planes that bound the scene. Their points' `areas` become zero."""
    planes: list[Array] = []
    while len(trials) and len(planes) < count:
        supports = _supports(points, areas, trials)
        if supports.max() < least:
            break
        plane = trials[supports.argmax()]
        for _ in range(2):
            on = _is_on(points, plane) & (areas > 0)
            centre = points[:, on].mean(axis=1)
            offsets = points[:, on] - centre[:, None]
            normal = np.linalg.eigh(offsets @ offsets.T)[1][:, 0]
            plane = np.append(normal, -normal @ centre) * -np.sign(normal @ centre)
        planes.append(plane)
        areas[_is_on(points, plane)] = 0
        trials = trials[supports >= least]
    return np.reshape(planes, (-1, 4))


@kernel
def _trials(view: View, step: int) -> tuple[Array, Array]:
    """A grid of points (3, n), and planes n = (b - a) x (c - a) through some and two neighbours."""
    rows, columns = view.depth.shape[0] // step, view.depth.shape[1] // step
    points, found = np.empty((3, rows * columns)), 0
    cells = np.empty((rows * columns, 2), np.int64)
    numbers = np.full((rows, columns), -1)
    for row in range(rows):
        for column in range(columns):
            r, c = row * step + step // 2, column * step + step // 2
            if view.depth[r, c] < NO_READING:
                point = point_at(view, r, c, view.depth[r, c])
                points[0, found], points[1, found], points[2, found] = point
                numbers[row, column], cells[found, 0], cells[found, 1] = found, row, column
                found += 1
    trials, made = np.empty((_TRIALS, 4)), 0
    if not found:
        return points[:, :0].copy(), trials[:0]
    for pick, left_or_right, across, up_or_down, along in _DRAWS:
        a = int(pick * found)
        row, column = cells[a, 0], cells[a, 1]
        b = numbers[row, _nearby(column, left_or_right, across, columns)]
        c = numbers[_nearby(row, up_or_down, along, rows), column]
        if min(b, c) < 0 or a in (b, c):
            continue
        ax, ay, az = points[0, a], points[1, a], points[2, a]
        ux, uy, uz = points[0, b] - ax, points[1, b] - ay, points[2, b] - az
        vx, vy, vz = points[0, c] - ax, points[1, c] - ay, points[2, c] - az
        x, y, z = uy * vz - uz * vy, uz * vx - ux * vz, ux * vy - uy * vx
        distance = -(x * ax + y * ay + z * az)
        scale = math.copysign(1 / math.sqrt(x * x + y * y + z * z + 1e-30), distance)
        trials[made, 0], trials[made, 1], trials[made, 2] = scale * x, scale * y, scale * z
        trials[made, 3] = scale * distance
        made += 1
    return points[:, :found].copy(), trials[:made]


@kernel
def _nearby(index: int, side: float, reach: float, size: int) -> int:
    steps = 2 + int(7 * reach)
    return min(max(index + (steps if side < 0.5 else -steps), 0), size - 1)


@kernel
def _supports(points: Array, areas: Array, trials: Array) -> Array:
    """The area with |n . p + d| < thickness for each plane; zero if too much lies behind it."""
    supports = np.zeros(len(trials))
    for trial in range(len(trials)):
        x, y, z, distance = trials[trial, 0], trials[trial, 1], trials[trial, 2], trials[trial, 3]
        on = beyond = 0.0
        for p in range(len(areas)):
            gap = x * points[0, p] + y * points[1, p] + z * points[2, p] + distance
            on += areas[p] * (abs(gap) < thickness(points[2, p]))
            beyond += areas[p] * (gap < -0.1 - 3 * thickness(points[2, p]))
        supports[trial] = on if beyond < _MAX_SHARE_BEHIND * on + 0.05 else 0.0
    return supports


@kernel
def _is_on(points: Array, plane: Array) -> Array:
    result = np.empty(points.shape[1], np.bool_)
    for p in range(len(result)):
        gap = plane[0] * points[0, p] + plane[1] * points[1, p] + plane[2] * points[2, p] + plane[3]
        result[p] = abs(gap) < thickness(points[2, p])
    return result
