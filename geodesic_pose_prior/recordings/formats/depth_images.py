"""Depth images in files of their own."""

from pathlib import Path

import numpy as np
from PIL import Image

from ...common.arrays import Array
from ...common.storage import FileError
from ...drivers.images import check_size

SUFFIXES = (".png", ".tif", ".tiff", ".pgm", ".npy")


def read_depth_image(path: Path) -> Array:
    """Metres, from 16-bit millimetres or from floats in metres."""
    try:
        pixels = _pixels(path)
    except (OSError, ValueError, EOFError, SyntaxError, Image.DecompressionBombError) as error:
        raise FileError(f"cannot read the depth image {path}: {error}") from error
    return pixels * np.float32(1 if pixels.dtype.kind == "f" else 0.001)


def _pixels(path: Path) -> Array:
    if path.suffix.lower() == ".npy":
        pixels = np.load(path, mmap_mode="r", allow_pickle=False)
        check_size(*(*pixels.shape, 1, 1)[1::-1])
    else:
        with Image.open(path) as image:
            check_size(*image.size)
            pixels = np.array(image)
    if pixels.ndim != 2 or pixels.dtype.kind not in "fiu" or pixels.dtype.itemsize == 1:
        raise ValueError("it is a picture; save depth as 16-bit millimetres, or floats in metres")
    readings = pixels[np.isfinite(pixels) & (pixels > 0)]
    if pixels.dtype.kind == "f" and len(readings) and np.median(readings) > 100:
        raise ValueError("its floats seem to be millimetres; divide them by 1000")
    return np.asarray(pixels)
