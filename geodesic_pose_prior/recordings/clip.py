"""One person's recording, as an `.npz` file."""

from collections.abc import Iterable
from dataclasses import dataclass, fields, replace

import numpy as np

from ..body.joints import SDK_SEEN, as_joints
from ..body.level import level_rotation
from ..common.arrays import Array
from ..common.storage import Format, PathLike
from ..depth.camera import Camera
from ..depth.frame import DepthFrame

_FORMAT = Format("clip", version=1, tag_optional=True)
_DEPTH = "depth", "camera_matrix"


@dataclass(eq=False)
class Clip:
    """`time` (T,) in seconds, `joints` and `truth` (T, 15, 3), `depth` (T, H, W) in millimetres.

    `state` (T, 15) is a Microsoft SDK's word on each joint.
    """

    time: Array
    joints: Array
    up: Array
    truth: Array | None = None
    depth: Array | None = None
    camera_matrix: Array | None = None
    subject: str = ""
    label: str = ""
    state: Array | None = None

    def __post_init__(self) -> None:
        self.time, self.up = np.asarray(self.time, float), np.asarray(self.up, float)
        self.joints = as_joints(self.joints, ndim=3)
        self.subject, self.label = str(self.subject), str(self.label)
        level_rotation(self.up)
        frames = len(self.joints)
        if not frames:
            raise ValueError("it has no frames")
        if self.time.shape != (frames,) or not np.isfinite(self.time).all():
            raise ValueError(f"time must be one finite number for each of the {frames} frames")
        if self.truth is not None:
            self.truth = as_joints(self.truth, ndim=3)
            if len(self.truth) != frames:
                raise ValueError(f"truth has {len(self.truth)} frames, and joints {frames}")
        if self.state is not None and np.shape(self.state) != (frames, 15):
            raise ValueError(f"state must have shape ({frames}, 15)")
        if self.depth is not None:
            if self.depth.ndim != 3 or len(self.depth) != frames or self.depth.dtype != np.uint16:
                raise ValueError(f"depth must be uint16 millimetres of shape ({frames}, H, W)")
            if np.shape(self.camera_matrix) != (3, 3):  # type: ignore[arg-type]
                raise ValueError("depth needs a camera_matrix of shape (3, 3)")

    @classmethod
    def load(cls, path: PathLike, with_depth: bool = True) -> "Clip":
        with _FORMAT.reading(path, without=() if with_depth else _DEPTH) as arrays:
            names = ["truth", "subject", "label", "state", *_DEPTH]
            optional: dict = {name: arrays[name] for name in names if name in arrays}
            return cls(arrays["time"], arrays["joints"], arrays["up"], **optional)

    def save(self, path: PathLike) -> None:
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        arrays = {name: value for name, value in values.items() if value is not None}
        _FORMAT.write(path, arrays, compress=self.depth is not None)  # Joints hardly shrink.

    @property
    def n_whole_frames(self) -> int:
        return int(np.isfinite(self.joints).all(axis=(1, 2)).sum())

    def without_guesses(self) -> "Clip":
        if self.state is None:
            return self
        joints = np.where(self.state[..., None] < SDK_SEEN, np.nan, self.joints)
        return replace(self, joints=joints, state=None)

    def depth_frame(self, index: int) -> DepthFrame | None:
        if self.depth is None or self.camera_matrix is None:
            return None
        return DepthFrame.of_pixels(self.depth[index], 0.001, Camera(self.camera_matrix))

    def level_joints(self) -> Array:
        return self.joints @ level_rotation(self.up).T


def longest(clips: Iterable[Clip]) -> Clip:
    return max(clips, key=lambda clip: len(clip.time))
