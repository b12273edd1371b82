"""What a driver reports at one instant, and the matching of its skeletons with its depth."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from ..body.joints import Skeleton
from ..common.arrays import Array
from ..depth.frame import DepthFrame
from .azure import FRAME, read_skeletons

HISTORY_S, TOLERANCE_S = 1.5, 0.05  # By default: the depth kept, and how far its stamp may be off.
_MAX_IMAGES, _MAX_BYTES = 256, 64 << 20
_SAME_CAPTURE_S = 0.012  # By which the driver's stamps for one capture can differ.
_FLOWING_S = 0.1


class Frame(NamedTuple):
    """The arguments of `Pipeline.update`."""

    stamp: float
    skeletons: list[Skeleton] | None
    depth: DepthFrame | None


@dataclass(frozen=True)
class Capture:
    """`bodies` holds each body's marker rows, or is None when only depth is reported.

    `is_depth_only` says that no capture of this stream has bodies.
    """

    stamp: float
    bodies: dict[int, Array] | None = None
    depth: DepthFrame | None = None
    frame: str = FRAME
    truth: dict[int, Array] = field(default_factory=dict)
    is_depth_only: bool = False

    def scaled(self, factor: float) -> "Capture":
        """With the bodies in another unit."""
        return self if factor == 1 else self.moved(factor * np.eye(3), np.zeros(3))

    def mirrored(self) -> "Capture":
        flipped = self.moved(np.diag([-1.0, 1, 1]), np.zeros(3))
        return replace(flipped, depth=self.depth and self.depth.mirrored())

    def with_depth_unit(self, unit: float | None) -> "Capture":
        return replace(self, depth=self.depth.in_unit(unit)) if self.depth and unit else self

    def moved(self, matrix: Array, shift: Array) -> "Capture":
        """With each point of the bodies at `point @ matrix + shift`."""
        bodies = self.bodies and {
            id: np.column_stack([rows[:, 0], rows[:, 1:] @ matrix + shift])
            for id, rows in self.bodies.items()
        }
        return replace(self, bodies=bodies)


class Stamped(NamedTuple):
    """An image or some skeletons, in the form that they came in."""

    stamp: float
    frame: str
    content: Any


class Synchroniser:
    """Pairs skeletons with the image of their time and frame, or with None.

    Skeletons come late, so images are kept. An image is larger and can be overtaken too, so
    skeletons may be `waiting` until theirs comes, the next skeletons do, or `flush` is called.
    """

    def __init__(
        self,
        deliver: Callable[[Stamped, Any], object],
        complain: Callable[[str], object],
        history: float = HISTORY_S,
        tolerance: float = TOLERANCE_S,
    ) -> None:
        self._deliver, self._complain = deliver, complain
        self._history, self._tolerance = history, tolerance
        self._images: deque[Stamped] = deque(maxlen=_MAX_IMAGES)
        self.waiting: Stamped | None = None

    def add_image(self, image: Stamped, n_bytes: int) -> None:
        images = self._images
        images.append(image)
        while len(images) > 1 and (
            abs(image.stamp - images[0].stamp) > self._history or len(images) * n_bytes > _MAX_BYTES
        ):
            images.popleft()
        self._flush_unless_early()

    def add_skeletons(self, skeletons: Stamped) -> None:
        self.flush()
        self.waiting = skeletons
        self._flush_unless_early()

    def flush(self) -> None:
        if bodies := self.waiting:
            self.waiting = None
            self._deliver(bodies, self._image_for(bodies))

    def _flush_unless_early(self) -> None:
        lead = self.waiting.stamp - self._images[-1].stamp if self.waiting and self._images else 0
        if not _SAME_CAPTURE_S < lead < _FLOWING_S:
            self.flush()

    def _image_for(self, bodies: Stamped) -> Any:
        image = min(self._images, key=lambda own: abs(own.stamp - bodies.stamp), default=None)
        if image is None or abs(image.stamp - bodies.stamp) > self._tolerance:
            return None
        if bodies.frame in ("", image.frame):  # An empty room has no frame of its own.
            return image.content
        self._complain(f"depth is in the frame {image.frame!r}, and skeletons in {bodies.frame!r}")
        return None


def frames_of(
    captures: Iterable[Capture], complain: Callable[[str], object] = print
) -> Iterator[Frame]:
    """What the bridge node would make of these messages, before its stage."""
    ready: list[Frame] = []
    pairs = Synchroniser(
        lambda bodies, depth: ready.append(Frame(bodies.stamp, bodies.content, depth)), complain
    )
    for own in captures:
        if own.depth and own.is_depth_only:
            ready.append(Frame(own.stamp, None, own.depth))
        elif own.depth:
            pairs.add_image(Stamped(own.stamp, own.frame, own.depth), own.depth.nbytes)
        if own.bodies is not None and (bodies := read_skeletons(own.bodies, complain)) is not None:
            pairs.add_skeletons(Stamped(own.stamp, own.frame if bodies else "", bodies))
        yield from ready
        ready.clear()
    pairs.flush()
    yield from ready
