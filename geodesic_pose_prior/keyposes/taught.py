"""Poses that a user has named: each is one or more takes, matched within tolerances."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from ..arrays import Array
from ..body.bones import N_BONES, pose_directions
from ..body.joints import JOINTS
from ..storage import checked
from .matching import misfits, part_angles
from .names import UNKNOWN
from .parts import NEUTRAL

_MIN_FRAMES = 3
_MAX_WANDER = 0.15  # Metres. Real hands wander 10 cm while they are held still.

_STICKINESS = 1.15  # Widens the tolerances of the pose that is held, so that it cannot flicker.


def held_pose(joints: Array) -> Array:
    """The one pose (12, 3) of level joints (T, 15, 3); NaN for bones that are mostly unseen."""
    seen = np.isfinite(joints[..., 0]).sum(axis=0) >= max(_MIN_FRAMES, len(joints) / 2)
    middle = np.full((15, 3), np.nan)
    middle[seen] = np.nanmedian(joints[:, seen], axis=0) if seen.any() else np.nan
    pose = pose_directions(middle[None])[0]
    if np.isnan(part_angles(pose, NEUTRAL)[:4]).all():
        raise ValueError(f"a pose needs {_MIN_FRAMES} frames or more, with a whole limb in view")
    wander = np.nanpercentile(np.linalg.norm(joints - middle, axis=2)[:, seen], 90, axis=0)
    if wander.max() > _MAX_WANDER:
        joint = np.array(JOINTS)[seen][wander.argmax()]
        raise ValueError(f"the pose was not held still: {joint} strayed {wander.max():.2f} m")
    return pose


@dataclass(frozen=True, eq=False)
class TaughtPoses:
    """`poses` is (takes, 12, 3), with one name a take."""

    names: tuple[str, ...] = ()
    poses: Array = field(default_factory=lambda: np.empty((0, N_BONES, 3)))

    def with_take(self, name: str, pose: Array) -> "TaughtPoses":
        return TaughtPoses((*self.names, name), np.concatenate([self.poses, pose[None]]))

    def without(self, name: str) -> "TaughtPoses":
        kept = [index for index, other in enumerate(self.names) if other != name]
        return TaughtPoses(tuple(self.names[index] for index in kept), self.poses[kept])

    def read(self, pose: Array, held: str | None = None) -> tuple[str, float]:
        """The nearest take's name and a confidence; `unknown` if none is near enough."""
        if not self.names:
            return UNKNOWN, 0.0
        fits = []
        for name, worst, squares in zip(self.names, *misfits(self.poses, pose), strict=True):
            slack = _STICKINESS if name == held else 1.0
            if worst < slack:
                fits.append((squares / slack**2, name, float(1 - (worst / slack) ** 2 / 2)))
        return min(fits)[1:] if fits else (UNKNOWN, 0.0)

    def to_arrays(self) -> dict[str, Array]:
        return {"names": np.array(self.names, str), "poses": np.nan_to_num(self.poses)}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array]) -> "TaughtPoses":
        names = tuple(arrays["names"].astype(str).tolist())
        poses = checked(arrays, "poses", (len(names), N_BONES, 3))
        return cls(names, np.where(poses.any(axis=2, keepdims=True), poses, np.nan))
