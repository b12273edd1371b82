"""Tells when a camera's view cannot be trusted. Each fault is a sentence with its remedy."""

import math

import numpy as np

from ..body import joints as j
from ..common.arrays import Array
from ..common.jit import kernel
from ..common.linalg import distance
from ..depth.frame import DepthFrame
from ..depth.planes import floor_of

GRID = 24, 32  # The rows and columns of an image that are looked at.
BLIND = "the camera is blind: its depth has next to no readings; uncover it, or restart its driver"
COVERED = "the camera is covered: all that it sees is within 0.2 m; uncover it, or set depth_unit"
FROZEN = "the camera is frozen: it repeats one noisy image; restart its driver"
CROWDED = "the detector has found as many people as it can, and there may be more"
NOT_OPTICAL = "depth's frame has z up, so it is no optical frame; give the driver its optical one"

_COVERED_M, _SPARSE_SHARE = 0.2, 0.1
_FROZEN_S, _FROZEN_FRAMES = 0.4, 3
_RECOVERY_S, _RECOVERY_FRAMES = 0.15, 3
_EDGE_M = 0.1
# Real sensors zigzag at 0.5% of pixels or more. A clean image does so only at its outlines.
_NOISY_SHARE, _COARSE_WIDTH = 0.0015, 320
_USUAL_RANGE_M, _ABSURD_RANGE_M = 3.5, 40.0
_FAR_NEAREST_M, _FAR_FARTHEST_M = 2.5, 9.5  # Tenths of an image, beyond which a room is suspect.
_HIGHEST_CAMERA_M, _SCALE_PERIOD_S = 2.8, 0.48
_DEPTH_FACTORS = 4, 10, 100, 1000
_SKIN_SHARE = 0.12  # Of its range, by which a joint may lie behind the surface.
_BODY_UNITS_M = {"inches": 0.0254, "centimetres": 0.01, "millimetres": 0.001}
_USUAL_BODY_M, _ABSURD_BODY_M = 0.4, 5.0  # The median distance between neighbouring joints.
_CENTRED = 0.35, 0.7  # Shares of the image between which the optical axis lies.


class DepthCheck:
    """Finds a camera that is covered, frozen or in another unit. `is_unit_known` ends guessing."""

    def __init__(self, is_unit_known: bool) -> None:
        self._is_unit_known, self._grid = is_unit_known, b""
        self._changed_at, self._repeats, self._is_noisy = 0.0, 0, False
        self._scaled_at, self._scale_fault = -math.inf, ""

    def fault(self, stamp: float, depth: DepthFrame, grid: Array, up: Array) -> str:
        readings = np.sort(grid, axis=None)[: np.count_nonzero(grid > 0)]
        if not len(readings):
            return "" if (depth.metres > 0).any() else BLIND
        nearest, median, farthest = readings[[len(readings) * n // 10 for n in (1, 5, 9)]].tolist()
        if farthest < _COVERED_M:
            return COVERED
        if median > _ABSURD_RANGE_M:
            return _unit_fault(median, depth.unit)
        if not self._is_unit_known and nearest > _FAR_NEAREST_M and farthest > _FAR_FARTHEST_M:
            if abs(stamp - self._scaled_at) > _SCALE_PERIOD_S:
                floor = floor_of(depth, up)
                is_hall = floor is not None and floor[3] < _HIGHEST_CAMERA_M
                self._scaled_at = stamp
                self._scale_fault = "" if is_hall else _unit_fault(median, depth.unit)
            if self._scale_fault:
                return f"{self._scale_fault}, or to {depth.unit:g} if the room is really that large"
        return FROZEN if self._is_frozen(stamp, depth, grid) else ""

    def _is_frozen(self, stamp: float, depth: DepthFrame, grid: Array) -> bool:
        """No real camera repeats its noise. A simulator's clean image may really be still."""
        if (content := grid.tobytes()) != self._grid or stamp < self._changed_at:
            self._grid, self._changed_at, self._repeats = content, stamp, 0
        self._repeats += 1
        if self._repeats == _FROZEN_FRAMES:
            metres = np.ascontiguousarray(depth.metres, np.float32)
            coarseness = max(_COARSE_WIDTH / depth.shape[1], 1)
            self._is_noisy = zigzag_share(metres) > _NOISY_SHARE * coarseness**2
        is_stuck = self._repeats >= _FROZEN_FRAMES and stamp - self._changed_at >= _FROZEN_S
        return is_stuck and self._is_noisy


class Recovery:
    """Lets a lasting fault outlive its cause until the tracker can have confirmed who is there."""

    def __init__(self) -> None:
        self._fault, self._lasted, self._clear_for, self._clear_frames = "", 0.0, 0.0, 0

    def fault(self, fault: str, dt: float) -> str:
        if fault:
            self._fault, self._clear_for, self._clear_frames = fault, 0.0, 0
            self._lasted += dt
        elif self._fault:
            self._clear_for, self._clear_frames = self._clear_for + dt, self._clear_frames + 1
            has_recovered = self._clear_for > _RECOVERY_S and self._clear_frames >= _RECOVERY_FRAMES
            if has_recovered or self._lasted < _RECOVERY_S:
                self._fault, self._lasted = "", 0.0
        return self._fault


def is_sparse(grid: Array) -> bool:
    """Whether it shows so little that only finding somebody proves the camera to work."""
    return bool(np.mean(grid > _COVERED_M) < _SPARSE_SHARE)


def mismatch_fault(body: j.Skeleton, depth: DepthFrame) -> str:
    """For a body that depth contradicts: whether depth shows just that body, in another unit."""
    with np.errstate(all="ignore"):
        ratios = (depth.readings_at(body.joints) / body.joints[:, 2])[j.TRUNK]
    for factor in _DEPTH_FACTORS:
        if np.count_nonzero(np.abs(ratios / factor - 1) < _SKIN_SHARE) >= len(j.TRUNK) - 1:
            return _unit_fault(factor * _USUAL_RANGE_M, depth.unit)
    return ""


def calibration_fault(depth: DepthFrame) -> str:
    (height, width), matrix = depth.shape, depth.camera_matrix
    across, down = matrix[0, 2] / width, matrix[1, 2] / height
    if max(across, down) < _CENTRED[0] or min(across, down) > _CENTRED[1]:
        return f"the camera matrix is for another size of image than {width}x{height}; calibrate"
    return ""


def body_unit_fault(span: float) -> str:
    """`span` is from `survey`."""
    if not span > _ABSURD_BODY_M:
        return ""
    name = min(_BODY_UNITS_M, key=lambda n: abs(math.log(span * _BODY_UNITS_M[n] / _USUAL_BODY_M)))
    return f"skeletons seem to be in {name}; set skeleton_unit to {_BODY_UNITS_M[name]:g}"


def _unit_fault(median: float, unit: float) -> str:
    factor = min(_DEPTH_FACTORS, key=lambda own: abs(math.log(median / own / _USUAL_RANGE_M)))
    name = f"units of {1000 * unit / factor:g} mm" if unit / factor != 0.001 else "millimetres"
    return f"depth seems to be in {name}; set depth_unit to {unit / factor:g}"


@kernel
def survey(joints: Array, confidence: Array) -> tuple[float, float]:
    """A body's span, the median |p_i - p_(i-1)|, and the range of its trusted trunk if in view."""
    steps, count, last = np.zeros(len(joints)), 0, -1
    for joint in range(len(joints)):
        if not np.isnan(joints[joint, 0]):
            if last >= 0:
                steps[count], count = distance(joints[joint], joints[last]), count + 1
            last = joint
    x = z = seen = 0.0
    for joint in j.TRUNK:
        if confidence[joint] >= j.TRUSTED:
            x, z, seen = x + joints[joint, 0], z + joints[joint, 2], seen + 1
    span = 0.0
    for step in steps[:count]:
        shorter = 0
        for other in steps[:count]:
            shorter += other < step
        span = max(span, step) if 2 * shorter < count else span
    return span, z / seen if seen >= 2 and 2 * z > abs(x) else np.inf


@kernel
def zigzag_share(metres: Array) -> float:
    """The share of surface pixels at which depth turns back within two pixels of its last turn."""
    zigzags = pixels = 0
    for row in range(0, len(metres), 3):
        way, turned_at = 0.0, -9
        for column in range(1, metres.shape[1]):
            step = metres[row, column] - metres[row, column - 1]
            if not (metres[row, column] > 0 and abs(step) < _EDGE_M):
                way, turned_at = 0.0, -9
                continue
            pixels += 1
            if step * way < 0:
                zigzags, turned_at = zigzags + (column - turned_at <= 2), column
            way = step if step else way
    return zigzags / max(pixels, 1)
