"""Depth images and calibrations, as `sensor_msgs` carries them (REP 118)."""

from functools import lru_cache
from typing import Any

import numpy as np

from ..arrays import Array
from ..depth.camera import Camera
from ..depth.frame import DepthFrame
from .limits import check_size

COMPRESSED = "/compressedDepth"

# Each encoding's number type, and its metres per unit.
_ENCODINGS = {"16UC1": ("u2", 0.001), "mono16": ("u2", 0.001), "32FC1": ("f4", 1.0)}

_Row = tuple[float, ...]


def stamp_seconds(header: Any) -> float:
    return float(header.stamp.sec + header.stamp.nanosec * 1e-9)


def info_topic(image_topic: str) -> str:
    """By image_transport's rule, an image's calibration is published beside it."""
    image_topic = image_topic.removesuffix(COMPRESSED)
    return image_topic[: image_topic.rfind("/") + 1] + "camera_info"


def depth_pixels(image: Any) -> tuple[Array, float]:
    """An Image's or a CompressedImage's numbers (H, W), and the metres in one."""
    if hasattr(image, "format"):
        from .compressed import decompressed

        return decompressed(image), 1.0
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
    if (info.height, info.width) != (height, width):
        raise ValueError(
            f"camera_info is for {info.width}x{info.height}, but depth is {width}x{height}"
        )
    # ROS 1 spells these fields in capitals.
    fields = (tuple(getattr(info, n)) for n in ("kdp" if hasattr(info, "k") else "KDP"))
    return DepthFrame.of_pixels(pixels, unit, _camera(topic, info.distortion_model, *fields))


@lru_cache(maxsize=8)
def _camera(topic: str, model: str, matrix: _Row, distortion: _Row, projection: _Row) -> Camera:
    if "_rect" in topic.removesuffix(COMPRESSED).rpartition("/")[2]:
        # A rectified image shares the raw one's camera_info, but not its distortion.
        rectified = np.reshape(projection, (3, 4))[:, :3]
        return Camera(rectified if rectified.any() else np.reshape(matrix, (3, 3)))
    # Some drivers call eight coefficients plumb_bob, so otherwise their number chooses the formula.
    return Camera(np.reshape(matrix, (3, 3)), distortion, model == "equidistant")
