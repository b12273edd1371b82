"""Depth images and calibrations, as `sensor_msgs` (REP 118) and image_transport carry them."""

import io
import struct
import zlib
from functools import lru_cache
from importlib import import_module
from types import SimpleNamespace
from typing import Any

import numpy as np

from ..common.arrays import Array
from ..common.jit import kernel
from ..depth.camera import Camera
from ..depth.frame import DepthFrame

_TRANSPORTS = "/compressedDepth", "/compressed", "/zstd"

# Each encoding's number type, and its metres per unit.
_ENCODINGS = {
    "16UC1": ("u2", 0.001),
    "mono16": ("u2", 0.001),
    "32FC1": ("f4", 1.0),
    "64FC1": ("f8", 1.0),
}

_Row = tuple[float, ...]


_MAX_PIXELS = 1920 * 1200

_PREFIX = struct.Struct("<iff")
_ZSTD_PREFIX = struct.Struct("<IIBII")
_RVL_SIZE = struct.Struct("<II")


def stamp_seconds(header: Any) -> float:
    return float(header.stamp.sec + header.stamp.nanosec * 1e-9)


def is_compressed(image_topic: str) -> bool:
    return image_topic.endswith(_TRANSPORTS)


def _untransported(image_topic: str) -> str:
    return image_topic.rpartition("/")[0] if is_compressed(image_topic) else image_topic


def info_topic(image_topic: str) -> str:
    """By image_transport's rule, an image's calibration is published beside it."""
    image_topic = _untransported(image_topic)
    return image_topic[: image_topic.rfind("/") + 1] + "camera_info"


def depth_pixels(image: Any) -> tuple[Array, float]:
    """An Image's or a CompressedImage's numbers (H, W), and the metres in one."""
    if hasattr(image, "format"):
        return _decompressed(image)
    if image.encoding not in _ENCODINGS:
        raise ValueError(
            f"depth has the unknown encoding {image.encoding!r}; use {', '.join(_ENCODINGS)}"
        )
    code, scale = _ENCODINGS[image.encoding]
    kind = np.dtype((">" if image.is_bigendian else "<") + code)
    check_size(image.width, image.height)
    if image.step < image.width * kind.itemsize or len(image.data) != image.step * image.height:
        raise ValueError("depth has a data length or step that does not fit its width and height")
    shape, strides = (image.height, image.width), (image.step, kind.itemsize)
    return np.ndarray(shape, kind, image.data, strides=strides), scale


def depth_frame(image: Any, info: Any, topic: str = "") -> DepthFrame:
    """An image of `topic` and its CameraInfo together."""
    pixels, unit = depth_pixels(image)
    height, width = pixels.shape
    if (size := size_of(info)) != (width, height):
        raise ValueError(f"camera_info is for {size[0]}x{size[1]}, but depth is {width}x{height}")
    return DepthFrame.of_pixels(pixels, unit, camera_of(info, topic))


def camera_of(info: Any, topic: str = "") -> Camera:
    """For the images of `topic`."""
    # ROS 1 spells these fields in capitals.
    fields = (tuple(getattr(info, n)) for n in ("kdp" if hasattr(info, "k") else "KDP"))
    window = info.roi.x_offset, info.roi.y_offset, info.binning_x or 1, info.binning_y or 1
    return _camera(topic, info.distortion_model, window, *fields)


def size_of(info: Any) -> tuple[int, int]:
    """The images' width and height. A calibration is from before cropping and binning."""
    width, height = info.roi.width or info.width, info.roi.height or info.height
    return width // (info.binning_x or 1), height // (info.binning_y or 1)


@lru_cache(maxsize=8)
def _camera(
    topic: str, model: str, window: _Row, matrix: _Row, distortion: _Row, projection: _Row
) -> Camera:
    left, top, across, down = window
    into_window = np.array([(1, 0, -left), (0, 1, -top), (0, 0, 1)]) / [[across], [down], [1]]
    whole, rectified = np.reshape(matrix, (3, 3)), np.reshape(projection, (3, 4))[:, :3]
    if "_rect" in _untransported(topic).rpartition("/")[2]:
        # A rectified image shares the raw one's camera_info, but not its distortion.
        return Camera(into_window @ (rectified if rectified.any() else whole))
    is_fisheye = model.lower() in ("equidistant", "kannala brandt4")
    if is_fisheye and any(distortion[4:]):  # Orbbec keeps p1 and p2 in their usual places.
        distortion = (*distortion[:2], *distortion[4:6], 0)[:4]
    # Some drivers call eight coefficients plumb_bob, so otherwise their number chooses the formula.
    padded = distortion if any(distortion[8:]) else (*distortion, *[0.0] * 8)[:8]
    return Camera(into_window @ whole, padded, is_fisheye)


def check_size(width: int, height: int) -> None:
    if not 0 < width * height <= _MAX_PIXELS:
        raise ValueError(f"depth is {width}x{height}; the limit is 1920x1200")


def _decompressed(message: Any) -> tuple[Array, float]:
    """`compressedDepth` is a 12-byte prefix, then PNG or RVL. `compressed` is a picture file."""
    encoding, _, transport = (part.strip() for part in message.format.partition(";"))
    name, _, codec = transport.partition(" ")
    is_picture = name != "compressedDepth" and any(own in message.format for own in ("png", "tiff"))
    is_depth = encoding in _ENCODINGS and name == "compressedDepth" and codec in _CODECS
    if not (is_depth or is_picture or encoding == "zstd"):
        raise ValueError(
            f"depth has the format {message.format!r}; use compressedDepth, png or rvl"
        )
    data = bytes(message.data)
    try:
        if not is_depth:
            return (_picture(data), 0.001) if is_picture else depth_pixels(_inflated(data))
        _, numerator, offset = _PREFIX.unpack_from(data)
        values = _CODECS[codec](data[_PREFIX.size :]).astype(np.float32)
    except (OSError, SyntaxError, struct.error, zlib.error) as error:
        raise ValueError(f"depth's compressed data is damaged: {error}") from error
    if _ENCODINGS[encoding][1] != 1:
        return values, 0.001
    with np.errstate(all="ignore"):  # Floats are sent as inverse depth.
        return np.where(values > 0, numerator / (values - offset), 0).astype(np.float32), 1.0


def warm_up() -> None:
    """Make the codecs ready, so that no frame waits for one."""
    import_module("PIL.PngImagePlugin")
    import_module("PIL.TiffImagePlugin")
    _rvl(_RVL_SIZE.pack(1, 1) + bytes([0, 0, 0, 0x10]))


def _picture(data: bytes) -> Array:
    from PIL.PngImagePlugin import PngImageFile  # Few drivers need these.
    from PIL.TiffImagePlugin import TiffImageFile

    with (PngImageFile if data[1:4] == b"PNG" else TiffImageFile)(io.BytesIO(data)) as image:
        check_size(*image.size)
        if not image.mode.startswith("I"):
            raise ValueError("depth's picture is not 16-bit grey")
        return np.array(image)


def _inflated(data: bytes) -> SimpleNamespace:
    """The `zstd` transport has an Image's fields, and then, despite its name, a zlib stream."""
    height, width, is_bigendian, step, length = _ZSTD_PREFIX.unpack_from(data)
    check_size(width, height)
    encoding, packed = data[_ZSTD_PREFIX.size :][:length], data[_ZSTD_PREFIX.size + length :]
    pixels = zlib.decompressobj(zlib.MAX_WBITS | 32).decompress(packed, 9 * _MAX_PIXELS)
    fields = {"height": height, "width": width, "is_bigendian": is_bigendian, "step": step}
    return SimpleNamespace(encoding=encoding.decode(errors="replace"), data=pixels, **fields)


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


_CODECS = {"": _picture, "png": _picture, "rvl": _rvl}
