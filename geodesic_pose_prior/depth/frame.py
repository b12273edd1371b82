"""One depth image with its camera."""

from functools import cached_property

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
        self._pixels, self.unit = metres, 1.0
        self.camera = Camera(camera_matrix, distortion, is_fisheye)

    @classmethod
    def of_pixels(cls, pixels: Array, unit: float, camera: Camera) -> "DepthFrame":
        """From numbers of `unit` metres. Checking a skeleton converts only the few it needs."""
        frame = cls.__new__(cls)
        frame._pixels, frame.unit, frame.camera = pixels, unit, camera
        return frame

    @cached_property
    def metres(self) -> Array:
        with np.errstate(all="ignore"):
            return (
                self._pixels if self.unit == 1 else np.multiply(self._pixels, self.unit, dtype="f4")
            )

    def in_unit(self, unit: float) -> "DepthFrame":
        """The same numbers, each taken as `unit` metres."""
        return self.of_pixels(self._pixels, unit, self.camera)

    def mirrored(self) -> "DepthFrame":
        """With left and right exchanged, in the image and in its calibration."""
        matrix, distortion = self.camera.matrix.copy(), self.camera.distortion.copy()
        matrix[0, 2] = self.shape[1] - 1 - matrix[0, 2]
        distortion[3] *= 1 if self.camera.is_fisheye else -1  # The tangential term along x.
        pixels, unit = self._current()
        return self.of_pixels(
            pixels[:, ::-1], unit, Camera(matrix, distortion, self.camera.is_fisheye)
        )

    def copy(self) -> "DepthFrame":
        pixels, unit = self._current()
        return self.of_pixels(pixels.copy(), unit, self.camera)

    def thinned(self, rows: int, columns: int) -> Array:
        """Metres at about so many evenly spread pixels, with NaN for no reading."""
        down, across = max(self.shape[0] // rows, 1), max(self.shape[1] // columns, 1)
        pixels, unit = self._current()
        with np.errstate(all="ignore"):
            some = np.multiply(
                pixels[down // 2 :: down, across // 2 :: across], unit, dtype=float, order="C"
            )
        _without_holes(some.ravel())
        return some

    @property
    def shape(self) -> tuple[int, ...]:
        return self._pixels.shape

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
        (height, width), (pixels, unit) = self.shape, self._current()
        rows, columns, units = _pixels_at(places, height, width, unit)
        with np.errstate(invalid="ignore"):  # A signalling NaN is just another NaN.
            depths = pixels[rows, columns] * units
        return _without_holes(depths).reshape(points.shape[:-1])

    def _current(self) -> tuple[Array, float]:
        """Numbers and their unit. Whoever was given `metres` may have edited them."""
        return (self.metres, 1.0) if "metres" in vars(self) else (self._pixels, self.unit)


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
