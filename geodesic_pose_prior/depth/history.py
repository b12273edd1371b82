"""Recent depth images, for skeletons that arrive after them."""

from collections import deque
from typing import Generic, TypeVar

Image = TypeVar("Image")

SPAN = 1.5  # Seconds kept, by default.
TOLERANCE = 0.05  # Seconds by which a skeleton's stamp and its image's may differ, by default.

_MAX_BYTES = 64 << 20
_SAME_CAPTURE = 0.012  # Seconds by which the driver's stamps for one capture can differ.


class DepthHistory(Generic[Image]):
    """Holds images in the form that they came in, since many are never looked at."""

    def __init__(self, span: float = SPAN, tolerance: float = TOLERANCE) -> None:
        self._span, self._tolerance = span, tolerance
        self._images: deque[tuple[float, Image]] = deque(maxlen=256)

    def add(self, stamp: float, image: Image, n_bytes: int) -> None:
        images = self._images
        images.append((stamp, image))
        while len(images) > 1 and (
            abs(stamp - images[0][0]) > self._span or len(images) * n_bytes > _MAX_BYTES
        ):
            images.popleft()

    def nearest(self, stamp: float) -> Image | None:
        when, image = min(self._images, key=lambda pair: abs(pair[0] - stamp), default=(0, None))
        return image if abs(when - stamp) <= self._tolerance else None

    def is_about_to_have(self, stamp: float) -> bool:
        """Whether depth is flowing, and the image for `stamp` is still on its way."""
        return bool(self._images) and _SAME_CAPTURE < stamp - self._images[-1][0] < 0.1
