"""What the networks are shown of a depth image, and what their answers mean.

Training and detection both go through this file, so the two cannot drift apart.
"""

import math
from typing import NamedTuple

import numpy as np

from ...body.bones import SKIN_DEPTHS_M
from ...common.arrays import Array
from ...common.jit import kernel, subkernel
from ...depth.frame import DepthFrame
from ...depth.planes import floor_in
from ...depth.view import (
    NO_READING,
    OUTSIDE,
    View,
    axes_towards,
    depth_towards,
    place_towards,
    roll_of,
    rolled,
    view_of,
)
from ..voting import DENSITY, modes

N_CHANNELS, POSER_PX, STRIDE_PX = 6, 96, 4
POSER_PIXEL_M = 0.025  # Of a crop, at the torso's distance.
NO_FLOOR = np.zeros(4)

_VIEW_PIXELS, _VIEW_FOCALS_PX, _SIZE_STEP_PX = 18_000, (70.0, 145.0), 16
_NEAREST_M = 0.45
_PROBE_M, _SAME_SURFACE_M = 0.015, 0.1
_TRUST = np.array([0.5, 0, 0, *[0.4, 0.6, 0.8] * 2, *[0.3, 0.6, 0.6] * 2])
_VOTE_RADIUS_M, _VOTE_SEEDS = 0.25, 60


class GroundedView(NamedTuple):
    """`axes` has the view's as rows, in the optical frame. `up` and `floor` are in the view's."""

    view: View
    axes: Array
    up: Array
    floor: Array


class Sampled(NamedTuple):
    """A network's input (H, W, channels), and each pixel's place in the flattened view."""

    channels: Array
    places: Array


class Window(NamedTuple):
    """Pixel (row, column) looks along (left + column across, top + row down, 1)."""

    left: float
    across: float
    top: float
    down: float
    height: int
    width: int


def grounded(frame: DepthFrame, up: Array, floor: Array | None = None) -> GroundedView:
    """`floor` is a plane in the optical frame, if known. Otherwise one is looked for."""
    roll = roll_of(up)
    view, axes = view_of(frame, roll), rolled(roll)
    plane = floor_in(view, axes @ up) if floor is None else np.append(axes @ floor[:3], floor[3])
    return (
        GroundedView(view, axes, axes @ up, NO_FLOOR)
        if plane is None
        else GroundedView(view, axes, plane[:3], plane)
    )


def whole_window(view: View) -> Window:
    """All of the view, in about the same number of pixels whatever the lens."""
    spans = [(size - 3) / view.focal for size in view.depth.shape]
    fitting = math.sqrt(_VIEW_PIXELS / max(spans[0] * spans[1], 1e-6))
    focal = min(max(fitting, _VIEW_FOCALS_PX[0]), _VIEW_FOCALS_PX[1])
    height, width = (_SIZE_STEP_PX * max(round(s * focal / _SIZE_STEP_PX), 1) for s in spans)
    left, top = (1 - view.column) / view.focal, (1 - view.row) / view.focal
    return Window(left, spans[1] / (width - 1), top, spans[0] / (height - 1), height, width)


def whole(scene: GroundedView, window: Window) -> Sampled:
    return Sampled(*_sampled(scene.view, np.eye(3), window, scene.floor, 0.0))


class PoserCrop:
    """An upright look at a torso, whose pixels have the same size there at any distance."""

    def __init__(self, torso: Array, up: Array, is_mirrored: bool = False) -> None:
        self.axes, self.distance = axes_towards(torso, up), max(math.hypot(*torso), _NEAREST_M)
        self.axes[0] *= -1 if is_mirrored else 1
        self.is_mirrored = is_mirrored

    def channels(self, scene: GroundedView) -> Array:
        step = POSER_PIXEL_M / self.distance
        edge = -step * (POSER_PX - 1) / 2
        window = Window(edge, step, edge, step, POSER_PX, POSER_PX)
        return _sampled(scene.view, self.axes, window, scene.floor, self.distance)[0]

    def encoded(self, points: Array) -> Array:
        """Points of the view as metres across and down the crop, and behind its middle."""
        x, y, z = (points @ self.axes.T).T
        scale = self.distance / np.maximum(z, 0.2)
        return np.column_stack([scale * x, scale * y, z - self.distance])

    def decoded(self, places: Array) -> Array:
        z = places[:, 2:] + self.distance
        return np.hstack([places[:, :2] * np.maximum(z, 0.2) / self.distance, z]) @ self.axes


def cell_places(sampled: Sampled) -> Array:
    """Each cell of the finder's answer speaks for one of its pixels."""
    return sampled.places[STRIDE_PX // 2 :: STRIDE_PX, STRIDE_PX // 2 :: STRIDE_PX].ravel()


@kernel
def cell_points(view: View, places: Array) -> Array:
    """(3, n): x / z, y / z and z, which is zero for no reading."""
    points = np.zeros((3, len(places)), np.float32)
    readings, width = view.depth.ravel(), view.depth.shape[1]
    for cell, place in enumerate(places):
        depth = readings[place]
        if depth < NO_READING:
            points[0, cell] = (place % width - view.column) / view.focal
            points[1, cell] = (place // width - view.row) / view.focal
            points[2, cell] = 0.001 * depth
    return points


def offsets_to(torsos: Array, points: Array) -> Array:
    """What cells at `points` (3, n) should answer for their `torsos` (3, n), in metres."""
    return np.vstack([torsos[:2] - points[:2] * torsos[2], torsos[2] - points[2]])


@kernel
def voted_torsos(answers: Array, points: Array, step: float, least: float, count: int) -> Array:
    """Rows of x, y, z, the area that voted in m^2, and the highest log-odds among its cells.

    `answers` (4, n) are each cell's offset to its torso, and its log-odds of being on somebody.
    Only those over `least` vote. `step` is the angle between the finder's pixels.
    """
    votes, odds, size = np.empty_like(answers), np.empty(answers.shape[1]), 0
    for cell in range(answers.shape[1]):
        if answers[3, cell] > least and points[2, cell] > 0:
            z = votes[2, size] = max(points[2, cell] + answers[2, cell], 0.2)
            for axis in range(2):
                votes[axis, size] = points[axis, cell] * z + answers[axis, cell]
            odds[size] = answers[3, cell]
            votes[DENSITY, size] = (STRIDE_PX * step * points[2, cell]) ** 2 / (
                1 + math.exp(-odds[size])
            )
            size += 1
    peaks = modes(votes, size, _VOTE_RADIUS_M, count, _VOTE_SEEDS)
    torsos = np.full((len(peaks), 5), least)
    for peak in range(len(peaks)):
        for vote in range(size):
            squares = 0.0
            for axis in range(3):
                squares += (votes[axis, vote] - peaks[peak, axis]) ** 2
            if squares < _VOTE_RADIUS_M**2:
                torsos[peak, 4] = max(torsos[peak, 4], odds[vote])
        for column in range(4):
            torsos[peak, column] = peaks[peak, column]
    return torsos


@kernel
def on_surface(view: View, joints: Array) -> Array:
    """Moves each joint along its ray, towards its usual depth behind the readings close to it."""
    result = joints.copy()
    for joint in range(len(joints)):
        x, y, z = joints[joint, 0], joints[joint, 1], joints[joint, 2]
        total = weight = 0.0
        for row, column in np.ndindex(5, 5):
            reading = depth_towards(view, x + _PROBE_M * (column - 2), y + _PROBE_M * (row - 2), z)
            gap = 0.001 * reading + SKIN_DEPTHS_M[joint] - z
            own = math.exp(-0.5 * (gap / _SAME_SURFACE_M) ** 2)
            total, weight = total + own * gap, weight + own
        for axis in range(3):
            result[joint, axis] *= 1 + _TRUST[joint] * total / (weight + 1) / max(z, 0.2)
    return result


@kernel
def _sampled(
    view: View, axes: Array, window: Window, floor: Array, distance: float
) -> tuple[Array, Array]:
    """Whether there is a reading, its depth, its two slopes, and its height in two scales.

    Depth is counted from `distance`. With none, it is the logarithm of a pixel's size.
    """
    (left, across, top, down, height, width), readings = window, view.depth.ravel()
    places, depths = (
        np.empty((height, width), np.int32),
        np.zeros((height + 1, width + 1), np.float32),
    )
    channels = np.zeros((height, width, N_CHANNELS), np.float32)
    for row in range(height):
        for column in range(width):
            a, b = left + across * column, top + down * row
            x = a * axes[0, 0] + b * axes[1, 0] + axes[2, 0]
            y = a * axes[0, 1] + b * axes[1, 1] + axes[2, 1]
            z = a * axes[0, 2] + b * axes[1, 2] + axes[2, 2]
            places[row, column] = place_towards(view, x, y, z)
            reading = readings[places[row, column]]
            if reading >= NO_READING:
                channels[row, column, 0] = -1.0 if reading == OUTSIDE else 0.0
                continue
            depth = depths[row, column] = 0.001 * reading / max(z, 0.01)
            channels[row, column, 0] = 1.0
            channels[row, column, 1] = (
                2 * _squashed((depth - distance) / 0.6)
                if distance
                else math.log(np.float32(depth * across / POSER_PIXEL_M))
            )
            if floor[3]:
                above = floor[3] + depth * (x * floor[0] + y * floor[1] + z * floor[2])
                channels[row, column, 4] = min(max(above, -0.3), 2.5) - 1
                channels[row, column, 5] = 1.5 * (1 - abs(_squashed(above / 0.15)))
            else:
                channels[row, column, 5] = -0.5
    for row in range(height):
        for column in range(width):
            own = depths[row, column]
            scale = np.float32(0.3 / across) / own if own else np.float32(0)
            beside, below = depths[row, column + 1], depths[row + 1, column]
            channels[row, column, 2] = 2 * _squashed(scale * (beside - own)) * (beside > 0)
            channels[row, column, 3] = 2 * _squashed(scale * (below - own)) * (below > 0)
    return channels, places


@subkernel
def _squashed(value: float) -> float:
    return value / (1 + abs(value))
