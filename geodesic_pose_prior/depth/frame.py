"""One depth image with its camera."""

import numpy as np
from numpy.typing import ArrayLike

from ..common.arrays import Array
from ..common.jit import kernel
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
        metres = np.asarray(metres)
        if metres.ndim != 2 or not metres.size:
            raise ValueError(f"depth must have shape (H, W), not {metres.shape}")
        if metres.dtype.kind != "f":
            raise ValueError(
                f"depth must be float metres, not {metres.dtype}; divide millimetres by 1000"
            )
        self._pixels, self._unit = metres, 1.0
        self.camera = Camera(camera_matrix, distortion, is_fisheye)

    @classmethod
    def of_pixels(cls, pixels: Array, unit: float, camera: Camera) -> "DepthFrame":
        """From numbers of `unit` metres. Checking a skeleton converts only the few it needs."""
        frame = cls.__new__(cls)
        frame._pixels, frame._unit, frame.camera = pixels, unit, camera
        return frame

    @property
    def metres(self) -> Array:
        if self._unit != 1:
            with np.errstate(all="ignore"):
                self._pixels, self._unit = np.multiply(self._pixels, self._unit, dtype="f4"), 1.0
        return self._pixels

    @property
    def nbytes(self) -> int:
        return self._pixels.nbytes

    @property
    def camera_matrix(self) -> Array:
        return self.camera.matrix

    @property
    def distortion(self) -> Array:
        return self.camera.distortion

    def readings_at(self, points: Array) -> Array:
        """The depth in the direction of each point; NaN at holes and outside the image."""
        places = self.camera.project(points).reshape(-1, 2)
        height, width = self._pixels.shape
        rows, columns, units = _pixels_at(places, height, width, self._unit)
        with np.errstate(invalid="ignore"):  # A signalling NaN is just another NaN.
            depths = self._pixels[rows, columns] * units
        return _without_holes(depths).reshape(points.shape[:-1])


@kernel
def _pixels_at(places: Array, height: int, width: int, unit: float) -> tuple[Array, Array, Array]:
    """Each place's row, column and `unit`, which is NaN outside the image."""
    rows, columns = np.zeros(len(places), np.int64), np.zeros(len(places), np.int64)
    units = np.full(len(places), np.nan)
    for index in range(len(places)):
        column, row = np.rint(places[index, 0]), np.rint(places[index, 1])
        if 0 <= row < height and 0 <= column < width:
            rows[index], columns[index], units[index] = row, column, unit
    return rows, columns, units


@kernel
def _without_holes(depths: Array) -> Array:
    for index in range(len(depths)):
        if not 0 < depths[index] < np.inf:
            depths[index] = np.nan
    return depths
