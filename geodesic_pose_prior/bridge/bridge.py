"""The first stage: checks a driver's skeletons against depth, or finds people in the depth."""

import math
from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..body import bones
from ..body.joints import LINKS, Skeleton
from ..body.level import OPTICAL_UP, Vertical, level_rotation
from ..common.arrays import Array
from ..depth.camera import Camera, pinhole
from ..depth.frame import DepthFrame
from ..depth.planes import floor_up
from ..depth.verification import verify

if TYPE_CHECKING:
    from ..detection.detector import Detector
    from ..detection.stream import DetectorStream

_FLOOR_PERIOD_S = 0.48  # No whole number of frames, so that rounding cannot decide which.


class Observation(NamedTuple):
    """`floor` is the floor's normal in the optical frame, twice a second while one is seen."""

    skeletons: list[Skeleton]
    floor: Array | None


class Bridge:
    """`up` is rough, and in the camera's frame. With no `detector`, the shipped one is used."""

    def __init__(self, up: ArrayLike = OPTICAL_UP, detector: "Detector | None" = None) -> None:
        self.vertical, self._detector = Vertical(up), detector
        self._stream: DetectorStream | None = None
        self._floor_stamp = -math.inf

    def update(
        self, stamp: float, skeletons: Iterable[Skeleton] | None, depth: DepthFrame | None
    ) -> Observation:
        """With `skeletons` None, people are found in the depth."""
        self.vertical.settle()
        if depth is None:
            if skeletons is None:
                raise ValueError("a frame needs skeletons or depth; an empty room has skeletons=[]")
            return Observation(list(skeletons), None)
        found = self._detect(stamp, depth) if skeletons is None else skeletons
        return Observation([verify(body, depth) for body in found], self._floor(stamp, depth))

    def _detect(self, stamp: float, depth: DepthFrame) -> list[Skeleton]:
        if self._stream is None:
            from ..detection.stream import DetectorStream

            self._stream = DetectorStream(self._detector)
        self._stream.detector.up = self.vertical.up
        return self._stream.update(stamp, depth)

    def _floor(self, stamp: float, depth: DepthFrame) -> Array | None:
        if abs(stamp - self._floor_stamp) < _FLOOR_PERIOD_S:
            return None
        self._floor_stamp = stamp
        return floor_up(depth, self.vertical.up)


def warm_up(detector: "Detector | None" = None) -> None:
    """Run every kernel once, and any `detector`'s, on a stick figure that stands on a floor."""
    joints = bones.posed(bones.AT_EASE) @ level_rotation(OPTICAL_UP) * (-1, 1, -1) + (0, 0, 3)
    rays = (camera := Camera(pinhole(100, 100, 40, 40))).rays(80, 80)
    axes = np.linspace(joints[LINKS[:, 0]], joints[LINKS[:, 1]], 8).reshape(-1, 3)
    gaps = np.linalg.norm(3 * rays[:, :, None] - axes, axis=-1).min(axis=-1)
    metres = np.where(gaps < 0.09, 2.9 + gaps, 0.9 / rays[..., 1].clip(0.15))
    bridge, depth = Bridge(detector=detector), DepthFrame(metres, camera.matrix)
    for stamp in (0.0, 0.1):
        bridge.update(stamp, None if detector else [Skeleton(1, joints)], depth)
