"""Depth images and calibrations, as `sensor_msgs` carries them (REP 118)."""

from typing import Any

import numpy as np

from ..arrays import Array
from ..depth.frame import DepthFrame
from .limits import check_size

COMPRESSED = "/compressedDepth"

# Each encoding's number type, and its metres per unit.
_ENCODINGS = {"16UC1": ("u2", 0.001), "mono16": ("u2", 0.001), "32FC1": ("f4", 1.0)}


def stamp_seconds(header: Any) -> float:
    return float(header.stamp.sec + header.stamp.nanosec * 1e-9)


def info_topic(image_topic: str) -> str:
    """By image_transport's rule, an image's calibration is published beside it."""
    image_topic = image_topic.removesuffix(COMPRESSED)
    return image_topic[: image_topic.rfind("/") + 1] + "camera_info"


def depth_metres(image: Any) -> Array:
    """An Image's or a CompressedImage's pixels as (H, W) float32 metres."""
    if hasattr(image, "format"):
        from .compressed import decompressed

        return decompressed(image)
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
    pixels: Array = np.ndarray(shape, kind, image.data, strides=strides)
    with np.errstate(all="ignore"):
        return np.multiply(pixels, scale, dtype=np.float32)


def depth_frame(image: Any, info: Any, topic: str = "") -> DepthFrame:
    """An image of `topic` and its CameraInfo together."""
    metres = depth_metres(image)
    if (info.height, info.width) != metres.shape:
        raise ValueError(
            f"camera_info is for {info.width}x{info.height}, "
            f"but depth is {image.width}x{image.height}"
        )
    # ROS 1 spells these fields in capitals.
    matrix, distortion, projection = (
        getattr(info, n) for n in ("kdp" if hasattr(info, "k") else "KDP")
    )
    if "_rect" in topic.removesuffix(COMPRESSED).rpartition("/")[2]:
        # A rectified image shares the raw one's camera_info, but not its distortion.
        rectified = np.reshape(projection, (3, 4))[:, :3]
        return DepthFrame(metres, rectified if rectified.any() else np.reshape(matrix, (3, 3)))
    # Some drivers call eight coefficients plumb_bob, so otherwise their number chooses the formula.
    return DepthFrame(
        metres, np.reshape(matrix, (3, 3)), distortion, info.distortion_model == "equidistant"
    )
