"""A pinhole camera with lens distortion."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ..common.arrays import Array
from ..common.jit import kernel, subkernel

_UNDISTORTION_STEPS, _DIFFERENCE_STEP = 30, 1e-6


def pinhole(fx: float, fy: float, cx: float, cy: float) -> Array:
    """The camera matrix of those intrinsics."""
    return np.array([(fx, 0, cx), (0, fy, cy), (0, 0, 1)], float)


@dataclass(init=False, eq=False)
class Camera:
    """`distortion` is k1 k2 p1 p2 k3 k4 k5 k6, or the first four or five of those, or nothing.

    A fisheye has the four coefficients of the equidistant model instead.
    """

    matrix: Array
    distortion: Array
    is_fisheye: bool

    def __init__(
        self, matrix: ArrayLike, distortion: ArrayLike = (), is_fisheye: bool = False
    ) -> None:
        self.is_fisheye = bool(is_fisheye)
        self.matrix, given = np.array(matrix, float, order="C"), np.ravel(distortion)
        if self.matrix.shape != (3, 3) or not np.isfinite(self.matrix).all():
            raise ValueError("the camera matrix must be 3 x 3 finite numbers")
        if self.matrix.diagonal()[:2].min() < 1 or np.abs(self.matrix).max() > 1e6:
            raise ValueError(
                "the camera matrix has no focal length in pixels; calibrate the camera"
            )
        if len(given) not in (0, 4, 5, 8) or not np.isfinite(given).all():
            raise ValueError(f"distortion must be 0, 4, 5 or 8 finite numbers, not {given}")
        self.distortion = np.concatenate([given, np.zeros(8 - len(given))])

    @property
    def lens(self) -> tuple:
        """All of it in a form that can be a cache's key."""
        return self.matrix.tobytes(), self.distortion.tobytes(), self.is_fisheye

    @classmethod
    def of_lens(cls, lens: tuple) -> "Camera":
        return cls(np.frombuffer(lens[0]).reshape(3, 3), np.frombuffer(lens[1]), lens[2])

    def project(self, points: Array) -> Array:
        """Pixel (column, row) of points in the optical frame; NaN where the lens cannot see."""
        rows = np.array(points, float, order="C").reshape(-1, 3)
        pixels = _projected(rows, self.matrix, self.distortion, self.is_fisheye)
        return pixels.reshape(*points.shape[:-1], 2)

    def rays(self, height: int, width: int) -> Array:
        """(H, W, 3): the point at depth 1 that each pixel sees."""
        return self.directions(np.stack(np.meshgrid(np.arange(width), np.arange(height)), axis=-1))

    def directions(self, pixels: Array) -> Array:
        """The points at depth 1 that pixels (column, row) see."""
        real = (pixels - self.matrix[:2, 2]) / self.matrix.diagonal()[:2]
        points = _undistorted(real.reshape(-1, 2).copy(), self.distortion, self.is_fisheye)
        return points.reshape(*pixels.shape[:-1], 3)


@kernel
def _projected(points: Array, matrix: Array, lens: Array, is_fisheye: bool) -> Array:
    """K d(x / z, y / z), for the distortion d."""
    pixels = np.full((len(points), 2), np.nan)
    for index in range(len(points)):
        x, y = points[index, 0] / points[index, 2], points[index, 1] / points[index, 2]
        u, v = _distorted(x, y, lens, is_fisheye)
        # Far off axis the polynomial folds back, and would put such points in the image.
        further = _distorted(1.01 * x, 1.01 * y, lens, is_fisheye)
        if points[index, 2] > 0 and further[0] * x + further[1] * y >= u * x + v * y >= 0:
            pixels[index, 0] = u * matrix[0, 0] + matrix[0, 2]
            pixels[index, 1] = v * matrix[1, 1] + matrix[1, 2]
    return pixels


@kernel
def _undistorted(real: Array, lens: Array, is_fisheye: bool) -> Array:
    """Solve d(p) = real by Newton's method, p <- p + J^-1 (real - d(p)), with steps kept short."""
    points, is_ideal = np.ones((len(real), 3)), not is_fisheye
    for coefficient in lens:
        is_ideal &= coefficient == 0
    for index in range(len(real)):
        x, y = points[index, 0], points[index, 1] = real[index, 0], real[index, 1]
        if is_ideal:
            continue
        for _ in range(_UNDISTORTION_STEPS):
            u, v = _distorted(x, y, lens, is_fisheye)
            error_u, error_v = real[index, 0] - u, real[index, 1] - v
            if abs(error_u) + abs(error_v) < 1e-8:
                break
            (a, c), (b, d) = (
                _distorted(x + _DIFFERENCE_STEP, y, lens, is_fisheye),
                _distorted(x, y + _DIFFERENCE_STEP, lens, is_fisheye),
            )
            a, b, c, d = a - u, b - u, c - v, d - v
            if not a * d > b * c:
                break  # The lens folds back here, so no ray lies further out.
            dx = _DIFFERENCE_STEP * (d * error_u - b * error_v) / (a * d - b * c)
            dy = _DIFFERENCE_STEP * (a * error_v - c * error_u) / (a * d - b * c)
            share = min(1.0, (0.1 + math.hypot(x, y) / 3) / math.hypot(dx, dy))
            x, y = x + share * dx, y + share * dy
        points[index, 0], points[index, 1] = x, y
    return points


@subkernel
def _distorted(x: float, y: float, lens: Array, is_fisheye: bool) -> tuple[float, float]:
    """d(p): OpenCV's rational model, or t (1 + k1 t^2 + ... + k4 t^8) for a fisheye's angle t."""
    k1, k2, p1, p2, k3, k4, k5, k6 = lens
    r2 = x * x + y * y
    if is_fisheye:
        radius = math.sqrt(r2) + 1e-12
        angle = math.atan(radius)
        a2 = angle * angle
        scale = angle * (1 + a2 * (k1 + a2 * (k2 + a2 * (p1 + a2 * p2)))) / radius
        return scale * x, scale * y
    radial = (1 + r2 * (k1 + r2 * (k2 + r2 * k3))) / (1 + r2 * (k4 + r2 * (k5 + r2 * k6)))
    # The tangential terms, arranged to share a factor with the radial one.
    scale = radial + 2 * (p1 * y + p2 * x)
    return scale * x + r2 * p2, scale * y + r2 * p1
