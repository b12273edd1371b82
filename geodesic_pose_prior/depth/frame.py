"""One depth image with its camera."""

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Array
from .camera import Camera


class DepthFrame:
    """`metres` is (H, W), along the optical axis. Zero, NaN and infinity are no reading."""

    def __init__(
        self,
        metres: ArrayLike,
        camera_matrix: ArrayLike,
        distortion: ArrayLike = (),
        is_fisheye: bool = False,
    ) -> None:
        self.metres: Array = np.asarray(metres)
        if self.metres.ndim != 2 or not self.metres.size:
            raise ValueError(f"depth must have shape (H, W), not {self.metres.shape}")
        if self.metres.dtype.kind != "f":
            raise ValueError(
                f"depth must be float metres, not {self.metres.dtype}; divide millimetres by 1000"
            )
        self.camera = Camera(camera_matrix, distortion, is_fisheye)

    @property
    def camera_matrix(self) -> Array:
        return self.camera.matrix

    @property
    def distortion(self) -> Array:
        return self.camera.distortion

    def readings_at(self, points: Array) -> Array:
        """The depth in the direction of each point; NaN at holes and outside the image."""
        pixels = np.rint(self.camera.project(points))
        inside = np.asarray(((pixels >= 0) & (pixels < self.metres.shape[::-1])).all(axis=-1))
        pixels = np.where(inside[..., None], pixels, 0).astype(int)
        depth = self.metres[pixels[..., 1], pixels[..., 0]]
        return np.where(inside & (depth > 0) & (depth < np.inf), depth, np.nan)
