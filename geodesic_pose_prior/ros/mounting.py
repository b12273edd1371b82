"""How the camera is mounted: the frame that people are tracked in, and which way is up there."""

import math
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from builtin_interfaces.msg import Time
from geometry_msgs.msg import TransformStamped
from std_msgs.msg import Header

from ..arrays import Array, unit
from ..body.joints import MAX_COORDINATE, Skeleton
from ..body.level import OPTICAL_UP, level_rotation
from ..body.orientation import rotation_of
from ..settings import Settings, setting

ODOM, BASE = "odom", "base_link"

_Z = np.array([0.0, 0, 1])
_FLOORS_AGREE = math.cos(math.radians(6))

# From a target frame, a source frame and a stamp, or None for the latest.
Lookup = Callable[[str, str, Time | None], TransformStamped | None]


@dataclass(frozen=True)
class MountSettings(Settings):
    fixed_frame: str = setting(
        "", "The frame to track in, with z up. Empty is odom if TF has it, and else the input's."
    )
    up: tuple[float, ...] = setting(
        OPTICAL_UP, "Roughly against gravity, in the input's frame, for when TF does not say."
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        level_rotation(self.up)


class Placement(NamedTuple):
    """A camera's axes, as columns, and its position."""

    rotation: Array
    position: Array

    def moved(self, own: Skeleton) -> Skeleton:
        if self is IN_PLACE:
            return own
        return Skeleton(
            own.id, own.joints @ self.rotation.T + self.position, own.confidence, own.evidence
        )


IN_PLACE = Placement(np.eye(3), np.zeros(3))


class Mounting:
    """`frame` is empty until the first input settles it, and then never changes."""

    def __init__(self, settings: MountSettings, lookup: Lookup | None) -> None:
        self.frame, self._settings, self._lookup = "", settings, lookup
        self._is_level = False
        self._floor = np.array(OPTICAL_UP)
        self._floors: deque[Array] = deque(maxlen=3)

    def place(self, header: Header, may_wait: bool = False) -> Placement | None:
        """None while TF lacks the transform. With `may_wait`, odom is given time to appear."""
        source = header.frame_id.lstrip("/")
        if not source:
            return IN_PLACE
        if not self.frame:
            wanted = self._settings.fixed_frame.lstrip("/") or (
                ODOM if self._from_tf(ODOM, source) else ""
            )
            if not wanted and may_wait and self._lookup:
                return None
            self.frame, self._is_level = wanted or source, wanted not in ("", source)
        return IN_PLACE if source == self.frame else self._from_tf(self.frame, source, header.stamp)

    def up(self) -> tuple[Array, str]:
        """In `frame`, and where that comes from."""
        return (_Z, "TF") if self._is_level else self.camera_up(self.frame)

    def camera_up(self, camera: str) -> tuple[Array, str]:
        for level in filter(None, (self._settings.fixed_frame, ODOM, BASE)):
            if level != camera and (placement := self._from_tf(level, camera)):
                return placement.rotation[2], "TF"
        if self._settings.up != OPTICAL_UP:
            return unit(np.array(self._settings.up)), "the parameter"
        return self._floor, "the floor" if self._floors else "the default"

    def note_floor(self, frame: str, up: Array) -> None:
        if self.frame in ("", frame.lstrip("/")) and abs(np.linalg.norm(up) - 1) < 0.01:
            self._floors.append(up)
            # One plane could be a ramp or a sofa, so a change needs several that agree.
            if min(floor @ up for floor in self._floors) > _FLOORS_AGREE:
                self._floor = unit(np.mean(self._floors, axis=0))

    def missed_odom(self) -> bool:
        """Whether odom has appeared too late to be chosen."""
        is_chosen = self._is_level or self._settings.fixed_frame or self.frame in ("", ODOM)
        return not is_chosen and self._from_tf(ODOM, self.frame) is not None

    def _from_tf(self, target: str, source: str, stamp: Time | None = None) -> Placement | None:
        if not (found := self._lookup and source and self._lookup(target, source, stamp)):
            return None
        shift, turn = found.transform.translation, found.transform.rotation
        position = np.array([shift.x, shift.y, shift.z])
        quaternion = np.array([turn.x, turn.y, turn.z, turn.w])
        is_sound = np.abs(position).max() < MAX_COORDINATE and 0.5 < np.abs(quaternion).sum() < 3
        return Placement(rotation_of(quaternion), position) if is_sound else None
