"""The level frame, in which z is up."""

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Array, unit
from .joints import as_joints

OPTICAL_UP = (0.0, -1.0, 0.0)

_TILT_DEVIATION = 0.14  # Radians. A real camera is often 15 degrees off what `up` says.


def level_rotation(up: ArrayLike) -> Array:
    """The rotation into the level frame: `points @ rotation.T` goes there.

    For an optical frame the level x is the viewing direction. A z-up frame stays as it is.
    """
    vertical = np.asarray(up, dtype=float)
    if vertical.shape != (3,) or not np.isfinite(vertical).all() or np.isnan(unit(vertical)).any():
        raise ValueError(f"up must be three finite numbers, not all zero; got {up!r}")
    vertical = unit(vertical)
    ahead = np.array([0.0, 0, 1] if abs(vertical[2]) < 0.95 else [1.0, 0, 0])
    left = unit(np.cross(vertical, ahead))
    return np.array([np.cross(left, vertical), left, vertical])


def levelled(joints: ArrayLike, up: ArrayLike) -> Array:
    """A checked copy of poses (T, 15, 3), in the level frame."""
    return as_joints(joints, ndim=3) @ level_rotation(up).T


def random_tilts(count: int, rng: np.random.Generator) -> Array:
    """(count, 3, 3) small rotations, which teach a model that `up` is only rough."""
    from scipy.spatial.transform import Rotation

    return Rotation.from_rotvec(rng.normal(0, _TILT_DEVIATION, (count, 3))).as_matrix()
