"""A pinhole camera with lens distortion."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Array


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
        self.is_fisheye = is_fisheye
        self.matrix, given = np.array(matrix, dtype=float), np.ravel(distortion)
        if self.matrix.shape != (3, 3) or not np.isfinite(self.matrix).all():
            raise ValueError("the camera matrix must be 3 x 3 finite numbers")
        if self.matrix.diagonal()[:2].min() < 1 or np.abs(self.matrix).max() > 1e6:
            raise ValueError(
                "the camera matrix has no focal length in pixels; calibrate the camera"
            )
        if len(given) not in (0, 4, 5, 8) or not np.isfinite(given).all():
            raise ValueError(f"distortion must be 0, 4, 5 or 8 finite numbers, not {given}")
        self.distortion = np.concatenate([given, np.zeros(8 - len(given))])

    def project(self, points: Array) -> Array:
        """Pixel (column, row) of points in the optical frame; NaN where the lens cannot see."""
        with np.errstate(all="ignore"):
            ideal = points[..., :2] / np.where(points[..., 2:] > 0, points[..., 2:], np.nan)
            real = self._distorted(ideal)
            # Far off axis the polynomial folds back, and would put such points in the image.
            outwards = ((self._distorted(1.01 * ideal) - real) * ideal).sum(axis=-1) >= 0
            outwards &= (real * ideal).sum(axis=-1) >= 0
            pixels = real * self.matrix.diagonal()[:2] + self.matrix[:2, 2]
        return np.where(outwards[..., None], pixels, np.nan)

    def rays(self, height: int, width: int) -> Array:
        """(H, W, 3): the point at depth 1 that each pixel sees."""
        return self.directions(np.stack(np.meshgrid(np.arange(width), np.arange(height)), axis=-1))

    def directions(self, pixels: Array) -> Array:
        """The points at depth 1 that pixels (column, row) see."""
        real = (pixels - self.matrix[:2, 2]) / self.matrix.diagonal()[:2]
        ideal = real.copy()
        for _ in range(15 * (self.distortion.any() or self.is_fisheye)):
            # A fisheye squeezes the edge so much that plain steps would be far too short.
            gain = (
                1
                + np.minimum(ideal * ideal, 25).sum(axis=-1, keepdims=True) * 0.7 * self.is_fisheye
            )
            ideal += gain * (real - self._distorted(ideal))
        return np.concatenate([ideal, np.ones_like(ideal[..., :1])], axis=-1)

    def _distorted(self, ideal: Array) -> Array:
        k1, k2, p1, p2, k3, k4, k5, k6 = self.distortion
        x, y = ideal[..., 0], ideal[..., 1]
        r2 = x * x + y * y
        if self.is_fisheye:
            radius = np.sqrt(r2) + 1e-12
            angle = np.arctan(radius)
            return ideal * (angle * np.polyval([p2, p1, k2, k1, 1], angle**2) / radius)[..., None]
        radial = (1 + r2 * (k1 + r2 * (k2 + r2 * k3))) / (1 + r2 * (k4 + r2 * (k5 + r2 * k6)))
        # The tangential terms, arranged to share a factor with the radial one.
        scale = radial + 2 * (p1 * y + p2 * x)
        return ideal * scale[..., None] + r2[..., None] * (p2, p1)
