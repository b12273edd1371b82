"""Limb segments, from pairs of depth edges that mirror each other (Ioffe and Forsyth, 1999).

All lengths are a crop's pixels.
"""

import math

import numpy as np

from ...common.arrays import Array
from ...common.jit import kernel
from ...depth.view import View, point_at
from .crop import PIXEL_M

_EDGE_MM = 70
_MAX_WIDTH_PX = 10
_MAX_SEGMENTS, _SWEEPS = 20, 3
_MIN_SYMMETRIES, _OPPOSED_COSINE = 3.0, -0.75
_UNEXPLAINED_NATS, _NEGLIGIBLE_NATS = 5, 8
# Deviations of a symmetry from its segment: off the axis, in width, in angle and in depth.
_ACROSS_PX, _WIDTH_PX, _ANGLE_RAD, _DEPTH_PX = 1.0, 1.5, 0.35, 3.0
_ALONG_PX = 4.5  # And along it, which makes a segment about as long as a bone.
_STRAY_DENSITY = math.exp(-4.0)  # Of symmetries that belong to no limb.

# The columns of a symmetry, which a segment has too, followed by its own.
_ROW, _COLUMN, _DISTANCE, _BREADTH, _DOWN, _RIGHT, _SLOPE, _HALF_LENGTH, _MASS = range(9)


@kernel
def segment_ends(view: View, pixels: Array) -> Array:
    """(n, 3): both ends of each limb-like stretch of the body's `pixels`, in metres."""
    symmetries = _symmetries(view.depth, pixels)
    segments = _seeded(symmetries)
    for _ in range(_SWEEPS):
        _refit(segments, symmetries)
    ends, count = np.empty((2 * len(segments), 3)), 0
    for own in segments:
        for reach in (-own[_HALF_LENGTH], own[_HALF_LENGTH]):
            row, column = own[_ROW] + reach * own[_DOWN], own[_COLUMN] + reach * own[_RIGHT]
            depth = 1000 * PIXEL_M * (own[_DISTANCE] + reach * own[_SLOPE] + own[_BREADTH] / 2)
            ends[count, 0], ends[count, 1], ends[count, 2] = point_at(view, row, column, depth)
            count += own[_MASS] >= _MIN_SYMMETRIES
    return ends[:count]


@kernel
def _outward(depth: Array, row: int, column: int) -> tuple[float, float]:
    """The unit normal of the edge at a pixel, towards the farther side; zero if there is none."""
    down = right = 0.0
    for r in range(max(row - 2, 0), min(row + 3, depth.shape[0])):
        for c in range(max(column - 2, 0), min(column + 3, depth.shape[1])):
            if depth[r, c] > depth[row, column] + _EDGE_MM:
                down, right = down + r - row, right + c - column
    length = math.hypot(down, right)
    return (down / length, right / length) if length > 8 else (0.0, 0.0)


@kernel
def _symmetries(depth: Array, pixels: Array) -> Array:
    """From each edge, cross the surface to the far edge, and keep the pair if they are opposed."""
    result, count = np.empty((len(pixels), _SLOPE)), 0
    for index in range(len(pixels)):
        row, column = pixels[index, 0], pixels[index, 1]
        farthest = max(depth[row - 1, column], depth[row + 1, column], depth[row, column - 1])
        if max(farthest, depth[row, column + 1]) <= depth[row, column] + _EDGE_MM:
            continue
        down, right = _outward(depth, row, column)
        r, c = row, column
        for width in range(1, _MAX_WIDTH_PX + 1):
            # The crop's border is an edge, so this never leaves it.
            next_r, next_c = round(row - width * down), round(column - width * right)
            if abs(depth[next_r, next_c] - depth[r, c]) > _EDGE_MM:
                other_down, other_right = _outward(depth, r, c)
                if width > 1 and down * other_down + right * other_right < _OPPOSED_COSINE:
                    own, length = result[count], math.hypot(down - other_down, right - other_right)
                    own[_ROW], own[_COLUMN], own[_BREADTH] = (row + r) / 2, (column + c) / 2, width
                    edges = (depth[row, column] + depth[r, c]) / (2000 * PIXEL_M)
                    own[_DISTANCE] = edges - width / 4
                    own[_DOWN] = (right - other_right) / length
                    own[_RIGHT] = (other_down - down) / length
                    count += 1
                break
            r, c = next_r, next_c
    return result[:count]


@kernel
def _fit(segments: Array, k: int, symmetries: Array, i: int) -> tuple[float, float]:
    """Half a symmetry's squared Mahalanobis distance from a segment, and its place along it."""
    down, right = segments[k, _DOWN], segments[k, _RIGHT]
    rows = symmetries[i, _ROW] - segments[k, _ROW]
    columns = symmetries[i, _COLUMN] - segments[k, _COLUMN]
    along = rows * down + columns * right
    rise = symmetries[i, _DISTANCE] - segments[k, _DISTANCE] - along * segments[k, _SLOPE]
    squared = ((rows * right - columns * down) / _ACROSS_PX) ** 2 + (along / _ALONG_PX) ** 2
    squared += ((symmetries[i, _BREADTH] - segments[k, _BREADTH]) / _WIDTH_PX) ** 2
    squared += ((symmetries[i, _DOWN] * right - symmetries[i, _RIGHT] * down) / _ANGLE_RAD) ** 2
    return (squared + (rise / _DEPTH_PX) ** 2) / 2, along


@kernel
def _seeded(symmetries: Array) -> Array:
    """A segment on each symmetry that no earlier one explains."""
    segments, count = np.zeros((_MAX_SEGMENTS, _MASS + 1)), 0
    for i in range(len(symmetries)):
        nearest = np.inf
        for k in range(count):
            nearest = min(nearest, _fit(segments, k, symmetries, i)[0])
        if nearest > _UNEXPLAINED_NATS and count < _MAX_SEGMENTS:
            for field in range(_SLOPE):
                segments[count, field] = symmetries[i, field]
            count += 1
    return segments[:count]


@kernel
def _refit(segments: Array, symmetries: Array) -> None:
    """One sweep of EM, in place: r ~ exp(-misfit), then weighted means, and length sqrt(12 var)."""
    shares, totals = (
        np.zeros((len(segments), len(symmetries))),
        np.full(len(symmetries), _STRAY_DENSITY),
    )
    for k in range(len(segments)):
        for i in range(len(symmetries)):
            misfit = _fit(segments, k, symmetries, i)[0]
            if misfit < _NEGLIGIBLE_NATS:
                shares[k, i] = math.exp(-misfit)
                totals[i] += shares[k, i]
    for k in range(len(segments)):
        own, sums = segments[k], np.zeros(_SLOPE)
        mass = first = second = cross = 1e-9
        for i in range(len(symmetries)):
            if shares[k, i]:
                share, along = shares[k, i] / totals[i], _fit(segments, k, symmetries, i)[1]
                # An axis has no sign, so turn each to agree with the segment's.
                sign = math.copysign(
                    1.0, symmetries[i, _DOWN] * own[_DOWN] + symmetries[i, _RIGHT] * own[_RIGHT]
                )
                for field in range(_SLOPE):
                    sums[field] += share * symmetries[i, field] * (sign if field >= _DOWN else 1.0)
                mass, first, second = mass + share, first + share * along, second + share * along**2
                cross += share * along * symmetries[i, _DISTANCE]
        variance = max(second / mass - (first / mass) ** 2, 0.0)
        length = math.hypot(sums[_DOWN], sums[_RIGHT]) + 1e-12
        for field in range(_SLOPE):
            own[field] = sums[field] / (length if field >= _DOWN else mass)
        own[_SLOPE] = (cross - first * own[_DISTANCE]) / mass / (variance + 1)
        own[_HALF_LENGTH], own[_MASS] = math.sqrt(3 * variance), mass
