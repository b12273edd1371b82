"""The first stage: checks a driver's skeletons against depth, or finds people in the depth."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..body import bones
from ..body.capsules import NO_CAPSULES
from ..body.joints import LINKS, NECK, TRUSTED, Skeleton
from ..body.level import OPTICAL_UP, Vertical, level_rotation
from ..body.placement import IN_PLACE
from ..common import assignment
from ..common.arrays import Array
from ..common.clock import FrameClock
from ..common.settings import Settings, setting
from ..depth.camera import Camera, pinhole
from ..depth.frame import DepthFrame
from ..depth.planes import floor_of
from ..depth.verification import verify
from . import faults
from .nearby import NearField

if TYPE_CHECKING:
    from ..detection.detector import Detector
    from ..detection.stream import DetectorStream

_FLOOR_PERIOD_S = 0.48  # No whole number of frames, so that rounding cannot decide which.
_STEEPEST_LOOK_UP_SINE = 0.7


@dataclass(frozen=True)
class CameraSettings(Settings):
    depth_unit: float = setting(
        0.0, "Metres in one of depth's numbers. 0 is what its encoding says.", (0, 10)
    )
    skeleton_unit: float = setting(1.0, "Metres in one unit of a driver's joints.", (1e-6, 10))
    lost_nearby_time: float = setting(
        10.0, "Seconds that somebody lost within 1.3 m stops the robot. 0 is never.", (0, 3600)
    )
    mirror_depth: bool = setting(False, "Whether the driver sends depth as a mirror image.")

    def corrected(self, depth: DepthFrame) -> DepthFrame:
        """As these settings say that it is meant."""
        depth = depth.in_unit(self.depth_unit) if self.depth_unit else depth
        return depth.mirrored() if self.mirror_depth else depth


class Observation(NamedTuple):
    """What one frame shows.

    Attributes:
        skeletons: None if nothing can be told. With a fault, it is never an empty room.
        floor: Its normal in the optical frame and its distance, twice a second while one is seen.
        fault: Why the view cannot be trusted, with the remedy; empty if it can.
        warning: What is amiss, but can be done without.
    """

    skeletons: list[Skeleton] | None
    floor: Array | None = None
    fault: str = ""
    warning: str = ""


class Bridge:
    """`up` is rough, and in the camera's frame. With no `detector`, the shipped one is used.

    Attributes:
        camera: Where the camera now is in a frame that does not move.
        robot: The robot's own capsules in the optical frame, in which nobody is looked for.
    """

    def __init__(
        self,
        up: ArrayLike = OPTICAL_UP,
        detector: "Detector | None" = None,
        settings: CameraSettings | None = None,
    ) -> None:
        self.vertical, self._detector = Vertical(up), detector
        self._settings = settings or CameraSettings()
        self.camera, self.robot = IN_PLACE, NO_CAPSULES
        self._stream: DetectorStream | None = None
        self._clock, self._floor_stamp = FrameClock(math.inf), -math.inf
        self._check = faults.DepthCheck(is_unit_known=self._settings.depth_unit > 0)
        self._near_field = NearField(self._settings.lost_nearby_time)
        self._recovery = faults.Recovery()

    def update(
        self, stamp: float, skeletons: Iterable[Skeleton] | None, depth: DepthFrame | None
    ) -> Observation:
        """With `skeletons` None, people are found in the depth."""
        self.vertical.settle()
        if (dt := self._clock.step(stamp)) is None:
            self._near_field = NearField(self._settings.lost_nearby_time)
        seen = self._observe(stamp, dt or 0.0, skeletons, depth)
        fault = self._recovery.fault(seen.fault, dt or 0.0)
        return seen._replace(skeletons=seen.skeletons or None, fault=fault) if fault else seen

    def _observe(
        self,
        stamp: float,
        dt: float,
        skeletons: Iterable[Skeleton] | None,
        depth: DepthFrame | None,
    ) -> Observation:
        grid, warning = None, ""
        if depth is not None:
            depth = self._settings.corrected(depth)
            grid = depth.thinned(*faults.GRID)
            if fault := self._check.fault(stamp, depth, grid, self.vertical.up):
                return Observation(None, fault=fault)
            if warning := faults.calibration_fault(depth):
                depth = None
        if skeletons is not None:
            bodies = [self._in_metres(body) for body in skeletons]
        elif depth is None:
            return Observation(None, fault=warning or "a frame has neither skeletons nor depth")
        elif self.vertical.up[2] > _STEEPEST_LOOK_UP_SINE:
            return Observation(None, fault=faults.NOT_OPTICAL)
        else:
            bodies = self._detect(stamp, depth)
        if depth is not None:
            bodies = [verify(body, depth) for body in bodies]
            for ghost in (own for own in bodies if own.confidence[NECK] < TRUSTED):
                if not self._settings.depth_unit and (fault := faults.mismatch_fault(ghost, depth)):
                    return Observation(None, fault=fault)
        fault = self._fault(bodies, grid, dt, is_detected=skeletons is None)
        return Observation(bodies, self._floor(stamp, depth), fault, warning)

    def _in_metres(self, body: Skeleton) -> Skeleton:
        unit = self._settings.skeleton_unit
        return body if unit == 1 else replace(body, joints=unit * body.joints)

    def _detect(self, stamp: float, depth: DepthFrame) -> list[Skeleton]:
        if self._stream is None:
            from ..detection.stream import DetectorStream  # Large, and often not needed.

            self._stream = DetectorStream(self._detector)
        self._stream.detector.up = self.vertical.up
        return self._stream.update(stamp, depth, self.camera, robot=self.robot)

    def _fault(
        self, bodies: list[Skeleton], grid: Array | None, dt: float, is_detected: bool
    ) -> str:
        surveys = [faults.survey(body.joints, body.confidence) for body in bodies]
        if fault := faults.body_unit_fault(max((span for span, _ in surveys), default=0.0)):
            return fault
        if grid is not None and not bodies and faults.is_sparse(grid):
            return faults.BLIND
        if is_detected and self._stream and self._stream.detector.is_full(len(bodies)):
            return faults.CROWDED
        if self.vertical.up[2] > _STEEPEST_LOOK_UP_SINE:
            return ""  # This is no camera's frame, so nobody knows what is near the camera.
        return self._near_field.fault(dt, [far for _, far in surveys], grid)

    def _floor(self, stamp: float, depth: DepthFrame | None) -> Array | None:
        if depth is None or abs(stamp - self._floor_stamp) < _FLOOR_PERIOD_S:
            return None
        self._floor_stamp = stamp
        return floor_of(depth, self.vertical.up)


def warm_up(detector: "Detector | None" = None) -> None:
    """Run every kernel once, and any `detector`'s, on a stick figure that stands on a floor."""
    joints = bones.posed(bones.AT_EASE) @ level_rotation(OPTICAL_UP) * (-1, 1, -1) + (0, 0, 3)
    rays = (camera := Camera(pinhole(100, 100, 40, 40))).rays(80, 80)
    axes = np.linspace(joints[LINKS[:, 0]], joints[LINKS[:, 1]], 8).reshape(-1, 3)
    gaps = np.array([np.linalg.norm(3 * row[:, None] - axes, axis=-1).min(axis=-1) for row in rays])
    metres = np.where(gaps < 0.09, 2.9 + gaps, 0.9 / rays[..., 1].clip(0.15))
    bridge, depth = Bridge(detector=detector), DepthFrame(metres, camera.matrix)
    if detector:
        assignment.warm_up()
    bridge.robot = np.array([(0, 1, 0, 0, 1, 0.1, 0.1)])
    for stamp in (0.0, 0.1, 0.2):
        bridge.update(stamp, None if detector else [Skeleton(1, joints)], depth)
