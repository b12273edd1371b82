"""image_transport's `compressedDepth`: a 12-byte prefix, then a PNG or an RVL stream."""

import io
import struct
from typing import Any

import numpy as np
from PIL import Image

from ..arrays import Array
from ..compiled import kernel
from .limits import check_size

_PREFIX = struct.Struct("<iff")
_RVL_SIZE = struct.Struct("<II")


def decompressed(message: Any) -> Array:
    """A CompressedImage's pixels as (H, W) float32 metres."""
    encoding, _, transport = (part.strip() for part in message.format.partition(";"))
    name, _, codec = transport.partition(" ")
    if encoding not in ("16UC1", "32FC1") or name != "compressedDepth" or codec not in _CODECS:
        raise ValueError(
            f"depth has the format {message.format!r}; use compressedDepth, png or rvl"
        )
    data = bytes(message.data)
    try:
        _, numerator, offset = _PREFIX.unpack_from(data)
        values = _CODECS[codec](data[_PREFIX.size :]).astype(np.float32)
    except (OSError, SyntaxError, struct.error, Image.DecompressionBombError) as error:
        raise ValueError(f"depth's compressed data is damaged: {error}") from error
    if encoding == "16UC1":
        return values * np.float32(0.001)
    with np.errstate(all="ignore"):  # Floats are sent as inverse depth.
        return np.where(values > 0, numerator / (values - offset), 0).astype(np.float32)


def warm_up() -> None:
    """Compile now, so that no frame waits for it."""
    _rvl(_RVL_SIZE.pack(1, 1) + bytes([0, 0, 0, 0x10]))


def _png(data: bytes) -> Array:
    with Image.open(io.BytesIO(data), formats=["PNG"]) as image:
        check_size(*image.size)
        if not image.mode.startswith("I"):
            raise ValueError("depth's PNG is not 16-bit grey")
        return np.array(image)


def _rvl(data: bytes) -> Array:
    """Wilson's (2017) code: runs of holes and of readings, and the readings' differences."""
    width, height = _RVL_SIZE.unpack_from(data)
    check_size(width, height)
    words = np.frombuffer(data, "<u4", (len(data) - _RVL_SIZE.size) // 4, _RVL_SIZE.size)
    pixels = np.zeros(width * height, np.uint16)
    if not _fill(pixels, words.astype(np.int64)):
        raise ValueError(
            "depth's compressed data is damaged: the RVL stream does not fill the image"
        )
    return pixels.reshape(height, width)


@kernel
def _fill(pixels: Array, words: Array) -> bool:
    """A number is nibbles of three bits, lowest first, whose fourth says that another follows."""
    filled = readings_left = depth = number = shift = 0
    counts_holes = True
    for nibble in range(8 * len(words)):
        bits = words[nibble // 8] >> (28 - 4 * (nibble % 8))
        number |= (bits & 7) << min(shift, 30)
        shift += 3
        if bits & 8:
            continue
        if readings_left:
            depth += -(number + 1) // 2 if number % 2 else number // 2
            pixels[filled] = depth
            filled, readings_left = filled + 1, readings_left - 1
        elif counts_holes:
            filled, counts_holes = filled + number, False
        else:
            readings_left, counts_holes = number, True
        if filled + readings_left >= len(pixels) + (readings_left > 0):
            return filled == len(pixels) and not readings_left
        number = shift = 0
    return False


_CODECS = {"": _png, "png": _png, "rvl": _rvl}
