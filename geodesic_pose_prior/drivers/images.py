"""Depth images and calibrations, as `sensor_msgs` carries them (REP 118)."""

from typing import Any

import numpy as np

from ..arrays import Array
from ..depth.frame import DepthFrame

MAX_PIXELS = 1920 * 1200

# Each encoding's number type, and its metres per unit.
_ENCODINGS = {"16UC1": ("u2", 0.001), "mono16": ("u2", 0.001), "32FC1": ("f4", 1.0)}


def stamp_seconds(header: Any) -> float:
    return float(header.stamp.sec + header.stamp.nanosec * 1e-9)


def info_topic(image_topic: str) -> str:
    """By image_transport's rule, an image's calibration is published beside it."""
    return image_topic[: image_topic.rfind("/") + 1] + "camera_info"


def depth_metres(image: Any) -> Array:
    """An Image's pixels as (H, W) float32 metres."""
    if image.encoding not in _ENCODINGS:
        raise ValueError(
            f"depth has the unknown encoding {image.encoding!r}; use {', '.join(_ENCODINGS)}"
        )
    code, scale = _ENCODINGS[image.encoding]
    kind = np.dtype((">" if image.is_bigendian else "<") + code)
    if not 0 < image.width * image.height <= MAX_PIXELS:
        raise ValueError(f"depth is {image.width}x{image.height}; the limit is 1920x1200")
    if image.step < image.width * kind.itemsize or len(image.data) != image.step * image.height:
        raise ValueError("depth has a data length or step that does not fit its width and height")
    shape, strides = (image.height, image.width), (image.step, kind.itemsize)
    pixels: Array = np.ndarray(shape, kind, image.data, strides=strides)
    with np.errstate(invalid="ignore"):
        return np.multiply(pixels, scale, dtype=np.float32)


def depth_frame(image: Any, info: Any) -> DepthFrame:
    """An Image and its CameraInfo together."""
    metres = depth_metres(image)
    if (info.height, info.width) != metres.shape:
        raise ValueError(
            f"camera_info is for {info.width}x{info.height}, "
            f"but depth is {image.width}x{image.height}"
        )
    # Some drivers call eight coefficients plumb_bob, so their number chooses the formula.
    if info.distortion_model == "equidistant":
        raise ValueError("the equidistant lens model is not supported; use rectified depth")
    # ROS 1 spells these fields in capitals.
    matrix, distortion = (info.k, info.d) if hasattr(info, "k") else (info.K, info.D)
    return DepthFrame(metres, np.reshape(matrix, (3, 3)), distortion)
