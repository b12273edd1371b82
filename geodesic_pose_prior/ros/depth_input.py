"""A driver's depth images and their calibration."""

import time
from collections.abc import Callable
from functools import lru_cache

from rclpy.node import Node
from rclpy.serialization import deserialize_message
from sensor_msgs.msg import CameraInfo, CompressedImage, Image

from ..depth.frame import DepthFrame
from ..drivers import images
from .topics import DriverInput

_SILENCE = 3.0  # Seconds.


class DepthInput:
    def __init__(self, node: Node, topic: str, on_image: Callable[[Image], None]) -> None:
        self._on_image, self._arrived = on_image, time.monotonic()
        self._info = b""
        is_compressed = topic.endswith(images.COMPRESSED)
        if is_compressed:
            from ..drivers.compressed import warm_up

            warm_up()
        self.images = DriverInput(
            node, CompressedImage if is_compressed else Image, topic, self._note
        )
        self._infos = DriverInput(node, CameraInfo, images.info_topic(topic), self._keep, raw=True)

    def frame(self, image: Image) -> DepthFrame:
        """Raises `ValueError` if the image or its calibration is unusable."""
        if not self._info:
            raise ValueError(f"no {self._infos.name} has arrived; publish or remap it")
        return images.depth_frame(image, _unpacked(self._info), self.images.name)

    def problem(self) -> str | None:
        if not self.images.has_publisher:
            self._arrived = time.monotonic()
        elif time.monotonic() - self._arrived > _SILENCE:
            return (
                f"{self.images.name} has a publisher but no image arrives; make the driver "
                "reliable, or give it the Fast DDS profile large_images.xml"
            )
        return None

    def _note(self, image: Image) -> None:
        self._arrived = time.monotonic()
        self._on_image(image)

    def _keep(self, info: bytes) -> None:
        self._info = info[:4] + bytes(8) + info[12:]  # Without its stamp, it seldom changes.


@lru_cache(maxsize=4)
def _unpacked(info: bytes) -> CameraInfo:
    return deserialize_message(info, CameraInfo)
