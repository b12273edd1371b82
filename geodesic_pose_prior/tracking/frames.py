"""The frame that people are tracked in, and where each camera is in it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..body.capsules import Link, links_in, placed
from ..body.level import OPTICAL_UP, Z_UP, level_rotation
from ..body.placement import IN_PLACE, Placement
from ..common.arrays import Array
from ..common.settings import Settings, setting

ODOM, BASE = "odom", "base_link"
_CAMERA_HEIGHTS_M = 0.25, 4.0


@dataclass(frozen=True)
class FrameSettings(Settings):
    fixed_frame: str = setting(
        "", "The frame to track in, with z up. Empty is odom if TF has it, and else the input's."
    )
    up: tuple[float, ...] = setting(
        OPTICAL_UP, "Roughly against gravity, in the input's frame, for when TF does not say."
    )

    robot_capsules: str = setting(
        "", "The robot's own body: two TF frames and a radius in metres, between commas."
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        level_rotation(self.up)
        links_in(self.robot_capsules)


# From a target frame, a source frame, and a message's stamp or None for the latest.
Lookup = Callable[[str, str, Any], Placement | None]


class FrameResolver:
    """`frame` is empty until the first input settles it, and then never changes."""

    def __init__(self, fixed_frame: str, lookup: Lookup | None) -> None:
        self.frame, self._wanted, self._lookup = "", fixed_frame.lstrip("/"), lookup
        self._is_level = False

    def place(self, header: Any, may_wait: bool = False) -> Placement | None:
        """None while TF lacks the transform. With `may_wait`, odom is given time to appear."""
        if not (source := header.frame_id.lstrip("/")):
            return IN_PLACE
        if not self.frame:
            wanted = self._wanted or (ODOM if self._from_tf(ODOM, source) else "")
            if not wanted and may_wait and self._lookup:
                return None
            self.frame, self._is_level = wanted or source, wanted not in ("", source)
        return IN_PLACE if source == self.frame else self._from_tf(self.frame, source, header.stamp)

    def up_in(self, frame: str) -> Array | None:
        """As TF has it."""
        frame = frame.lstrip("/")
        if self._is_level and frame == self.frame:
            return np.array(Z_UP)
        for level in filter(None, (self._wanted, ODOM, BASE)):
            if level != frame and (placement := self._from_tf(level, frame)):
                return placement.rotation[2]
        return None

    def floor_below(self, camera: Array) -> Array | None:
        """A level fixed frame's z = 0, as a plane, if a camera could be that high above a floor."""
        is_plausible = _CAMERA_HEIGHTS_M[0] < camera[2] < _CAMERA_HEIGHTS_M[1]
        return np.array([*Z_UP, 0]) if self._is_level and is_plausible else None

    def capsules_in(self, header: Any, links: Sequence[Link]) -> Array:
        """At the header's time, or else the latest. A frame that TF lacks is a `ValueError`."""

        def origin_of(frame: str) -> Array:
            if frame == (target := header.frame_id.lstrip("/")):
                return np.zeros(3)
            if found := self._from_tf(target, frame, header.stamp) or self._from_tf(target, frame):
                return found.position
            raise ValueError(f"no transform from {frame} to {target}; correct robot_capsules")

        return placed(links, origin_of)

    def camera_at(self, header: Any) -> Placement | None:
        """In the fixed frame or odom, without waiting: at the header's time, or else the latest."""
        frames = self._wanted or ODOM, header.frame_id.lstrip("/")
        return self._from_tf(*frames, header.stamp) or self._from_tf(*frames)

    def missed_odom(self) -> bool:
        """Whether odom has appeared too late to be chosen."""
        is_chosen = self._is_level or self._wanted or self.frame in ("", ODOM)
        return not is_chosen and self._from_tf(ODOM, self.frame) is not None

    def _from_tf(self, target: str, source: str, stamp: Any = None) -> Placement | None:
        return self._lookup(target, source, stamp) if self._lookup and source else None
