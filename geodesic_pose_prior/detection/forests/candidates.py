"""From one depth frame to the crops that may hold a person, each with its joints' proposals."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ...body.level import level_rotation
from ...common.arrays import Array
from ...common.jit import kernel
from ...depth.frame import DepthFrame
from ...depth.planes import planes_of, thickness
from ...depth.view import NO_READING, View, point_at, roll_of, rolled, view_of
from ..body import MAX_CANDIDATES, NO_HINTS
from ..voting import DENSITY, modes, shifted
from .crop import Crop, cut_out
from .forest import Forest, gathered
from .proposals import Proposals, propose

_AREA_AT_UNIT_DENSITY_PX = 190.0


_TORSO_RADIUS_M, _TORSO_SEEDS = 0.22, 120
_MIN_BODY_SHARE = 0.15
_MIN_DENSITY, _FARTHEST_VOTE_M = 0.35, 2.0

_SPACING_M = 0.06  # Between the pixels that are examined.

_REGION_STRIDE_PX = 2  # Regions are found on every second row and column.
_MIN_REGION_M2 = 0.025  # A head.
_EDGE_MM, _EDGE_RATIO = 40, 40  # A step in depth that parts two surfaces, and its growth.
_MAX_PIXELS, _DITHER_PX = 6000, 32


class Foreground(NamedTuple):
    """`axes` has the view's as rows, in the optical frame. `up` is in the view's frame."""

    view: View
    axes: Array
    up: Array
    pixels: Array


class Candidate(NamedTuple):
    """Points of the crop times `to_optical` or `to_level` are in that frame."""

    crop: Crop
    to_optical: Array
    to_level: Array
    density: float
    proposals: Proposals


def foreground_of(frame: DepthFrame, up: Array, use_planes: bool = True) -> Foreground:
    """`up` is a unit vector. The floor corrects it, if there is one."""
    roll = roll_of(up)
    view, axes = view_of(frame, roll), rolled(roll)
    if not use_planes:
        return Foreground(view, axes, axes @ up, candidate_pixels(view, None))
    planes = planes_of(view, axes @ up)
    return Foreground(view, axes, planes.up(axes @ up), candidate_pixels(view, planes.equations))


def candidates_in(
    foreground: Foreground,
    torso_forest: Forest,
    joint_forest: Forest,
    use_segments: bool = True,
    hints: Array = NO_HINTS,
) -> Iterator[Candidate]:
    """The likeliest first. `hints` are places in the optical frame that are tried in any case."""
    level = level_rotation(foreground.up).T
    hints = hints @ foreground.axes.T
    for *centre, density in find_torsos(torso_forest, foreground.view, foreground.pixels, hints):
        # The fewer votes a torso has, the more of a body must show to earn the full treatment.
        is_hint = (hints == centre).all(axis=1).any()
        least = 0.0 if is_hint else _AREA_AT_UNIT_DENSITY_PX / np.sqrt(density)
        crop = cut_out(foreground.view, np.array(centre), foreground.up)
        if proposals := propose(joint_forest, crop, use_segments, least):
            yield Candidate(
                crop, crop.axes @ foreground.axes, crop.axes @ level, density, proposals
            )


def find_torsos(torso_forest: Forest, view: View, pixels: Array, hints: Array) -> Array:
    """Rows of x, y, z and the density of votes, densest first. `hints` (n, 3) are always tried."""
    answers = torso_forest.ask(view, pixels)
    [votes], [size] = gathered(
        answers, torso_forest.votes, _FARTHEST_VOTE_M, _MIN_BODY_SHARE, False
    )
    peaks = modes(votes, int(size), _TORSO_RADIUS_M, MAX_CANDIDATES, _TORSO_SEEDS)
    peaks = peaks[peaks[:, DENSITY] > _MIN_DENSITY]
    for x, y, z in hints:
        peaks = peaks[np.linalg.norm(peaks[:, :3] - (x, y, z), axis=1) > _TORSO_RADIUS_M]
        peaks = np.vstack(
            [peaks, (x, y, z, shifted(votes, int(size), x, y, z, _TORSO_RADIUS_M)[DENSITY])]
        )
    return peaks[np.argsort(-peaks[:, DENSITY])]


def _dither(size: int) -> Array:
    """Bayer's matrix: the cells below any threshold are evenly spread."""
    if size == 1:
        return np.zeros((1, 1))
    half = _dither(size // 2)
    return np.block([[half, half + 2 / size**2], [half + 3 / size**2, half + 1 / size**2]])


_THRESHOLDS = _dither(_DITHER_PX)


def candidate_pixels(view: View, planes: Array | None) -> Array:
    """(n, 2) rows and columns, evenly spaced. With no `planes`, all of the image is a region."""
    depth = np.ascontiguousarray(view.depth[::_REGION_STRIDE_PX, ::_REGION_STRIDE_PX])
    if planes is not None:
        _clear_planes(view, depth, planes)
        _clear_specks(depth, view.focal / _REGION_STRIDE_PX)
    pixels = _spaced(depth, view.focal / _REGION_STRIDE_PX)
    return _REGION_STRIDE_PX * pixels[:: len(pixels) // _MAX_PIXELS + 1]


@kernel
def _clear_planes(view: View, depth: Array, planes: Array) -> None:
    """Clear each pixel with |n . p + d| < thickness."""
    for plane in range(len(planes)):
        a, b, c, distance = planes[plane, 0], planes[plane, 1], planes[plane, 2], planes[plane, 3]
        for row in range(depth.shape[0]):
            for column in range(depth.shape[1]):
                x, y, z = point_at(
                    view, _REGION_STRIDE_PX * row, _REGION_STRIDE_PX * column, depth[row, column]
                )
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
                is_new = 0 <= there < len(flat) and not met[there]
                if is_new and abs(flat[there] - flat[here]) < _EDGE_MM + flat[here] // _EDGE_RATIO:
                    met[there], queue[size] = True, there
                    size += 1
        if size * (0.001 * flat[start] / focal) ** 2 < _MIN_REGION_M2:
            for index in range(size):
                flat[queue[index]] = NO_READING


@kernel
def _spaced(depth: Array, focal: float) -> Array:
    """Keep each pixel with the chance (its width / spacing)^2, by ordered dithering."""
    pixels, count = np.empty((depth.size + 1, 2), np.int32), 0
    for row in range(depth.shape[0]):
        for column in range(depth.shape[1]):
            share = (0.001 * depth[row, column] / (focal * _SPACING_M)) ** 2
            pixels[count, 0], pixels[count, 1] = row, column
            is_due = _THRESHOLDS[row % _DITHER_PX, column % _DITHER_PX] < share
            count += (depth[row, column] < NO_READING) & is_due
    return pixels[:count]
