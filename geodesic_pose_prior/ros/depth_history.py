"""Recent depth images, for skeletons that arrive after them."""

from collections import deque
from typing import Any

from ..drivers.images import stamp_seconds

_MAX_BYTES = 64 << 20
_SAME_CAPTURE = 0.012  # Seconds by which the driver's stamps for one capture can differ.


class DepthHistory:
    """Holds the messages as they came, since most are never looked at."""

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._images: deque[tuple[float, Any]] = deque(maxlen=256)

    def add(self, image: Any) -> None:
        images, stamp = self._images, stamp_seconds(image.header)
        images.append((stamp, image))
        while len(images) > 1 and (
            abs(stamp - images[0][0]) > self._seconds or len(images) * len(image.data) > _MAX_BYTES
        ):
            images.popleft()

    def nearest(self, stamp: float, tolerance: float) -> Any | None:
        gap, image = min(
            ((abs(when - stamp), image) for when, image in self._images),
            key=lambda pair: pair[0],
            default=(tolerance, None),
        )
        return image if gap <= tolerance else None

    def is_about_to_have(self, stamp: float) -> bool:
        """Whether depth is flowing, and the image for `stamp` is still on its way."""
        return bool(self._images) and _SAME_CAPTURE < stamp - self._images[-1][0] < 0.1
