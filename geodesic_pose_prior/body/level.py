"""Which way is up, and the level frame, in which that is z."""

import math
from collections import deque

import numpy as np
from numpy.typing import ArrayLike

from ..common.arrays import Array, crossed, unit
from .joints import as_joints

OPTICAL_UP = (0.0, -1.0, 0.0)
Z_UP = (0.0, 0.0, 1.0)

_TILT_SIGMA_RAD = 0.14  # A real camera is often 15 degrees off what `up` says.
_FLOORS_AGREE_RAD, _FLOORS_AGREE_M = math.radians(6), 0.1
_SMALL_TURN_RAD, _LARGE_TURN_RAD = math.radians(2), math.radians(20)


class Vertical:
    """Up in one frame: from TF, else the parameter, else the floor, else a level camera's.

    `rotation` leads into the level frame, and `source` says where that comes from. Both change
    only in `settle`. `floor` is the plane that was last seen steadily: its normal and its offset.
    """

    def __init__(self, up: ArrayLike = OPTICAL_UP) -> None:
        self.rotation = level_rotation(up)
        self.from_tf: Array | None = None
        self.source = "the default" if np.allclose(self.up, OPTICAL_UP) else "the parameter"
        self._best = self.up, self.source
        self._taken: Array | None = self._best[0]
        self._floors: deque[Array] = deque(maxlen=3)
        self.floor: Array | None = None

    @property
    def up(self) -> Array:
        return self.rotation[2]

    def note_floor(self, plane: Array | None) -> None:
        if plane is None or not abs(np.linalg.norm(plane[:3]) - 1) < 0.01:
            return
        self._floors.append(plane)
        planes = np.array(self._floors)
        # One plane could be a ramp or a sofa, so a change needs several that agree.
        if (planes[:, :3] @ plane[:3]).min() > math.cos(_FLOORS_AGREE_RAD):
            normal = unit(planes[:, :3].mean(axis=0))
            if self._best[1] != "the parameter":
                self._best = normal, "the floor"
            if np.ptp(planes[:, 3]) < _FLOORS_AGREE_M:
                self.floor = np.append(normal, planes[:, 3].mean())

    def settle(self, is_in_use: bool = False) -> bool:
        """Take the best that is known, and say if up has turned. In use, small errors stay."""
        up, source = self._best if self.from_tf is None else (self.from_tf, "TF")
        if up is self._taken and source == self.source:
            return False
        least = _LARGE_TURN_RAD if is_in_use else _SMALL_TURN_RAD * (source == self.source)
        if has_turned := bool(up @ self.up < math.cos(least) - 1e-12):
            self.rotation, self._taken = level_rotation(up), up
        self.source = source
        return has_turned


def level_rotation(up: ArrayLike) -> Array:
    """The rotation into the level frame: `points @ rotation.T` goes there.

    For an optical frame the level x is the viewing direction. A z-up frame stays as it is.
    """
    vertical = np.asarray(up, dtype=float)
    if vertical.shape != (3,) or not np.isfinite(vertical).all() or np.isnan(unit(vertical)).any():
        raise ValueError(f"up must be three finite numbers, not all zero; got {up!r}")
    vertical = unit(vertical)
    ahead = np.array([0.0, 0, 1] if abs(vertical[2]) < 0.95 else [1.0, 0, 0])
    left = unit(crossed(vertical, ahead))
    return np.array([crossed(left, vertical), left, vertical])


def levelled(joints: ArrayLike, up: ArrayLike) -> Array:
    """A checked copy of poses (T, 15, 3), in the level frame."""
    return (as_joints(joints, ndim=3).reshape(-1, 3) @ level_rotation(up).T).reshape(-1, 15, 3)


def rotations(vectors: ArrayLike) -> Array:
    """The matrices of rotation vectors (..., 3)."""
    from scipy.spatial.transform import Rotation  # Most programs never need it.

    return Rotation.from_rotvec(vectors).as_matrix()


def turns(angles: Array | float) -> Array:
    """Rotations about the vertical. `points @ turn` undoes a heading of that angle."""
    return rotations(np.multiply.outer(angles, Z_UP))


def random_tilts(count: int, rng: np.random.Generator) -> Array:
    """(count, 3, 3) small rotations, which teach a model that `up` is only rough."""
    return rotations(rng.normal(0, _TILT_SIGMA_RAD, (count, 3)))
