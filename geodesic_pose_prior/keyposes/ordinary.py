"""What people do when they mean nothing. Each taught pose and gesture must stand out from it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ..body.bones import N_BONES, pose_directions
from ..common.arrays import Array
from ..common.storage import checked
from .paths import N_WAYPOINT, path_of

_POSES, _WAYPOINTS = 400, 256
_RATE_HZ = 30.0


@dataclass(frozen=True, eq=False)
class Ordinary:
    """Random samples, of `poses` (N, 12, 3) and of the `waypoints` that movements pass."""

    poses: Array
    waypoints: Array

    @classmethod
    def fit(cls, clips: Sequence[Array], rng: np.random.Generator) -> "Ordinary":
        """From level joints."""
        takes = [pose_directions(joints) for joints in clips if len(joints)]
        poses = np.concatenate([np.empty((0, N_BONES, 3)), *takes])
        poses = poses[np.isfinite(poses).all(axis=(1, 2))]
        paths = [path_of(take, np.arange(len(take)) / _RATE_HZ) for take in takes]
        if len(poses) < _POSES or sum(map(len, paths)) < _WAYPOINTS:
            raise ValueError("there is too little ordinary activity; record a minute or more")
        return cls(rng.choice(poses, _POSES), rng.choice(np.concatenate(paths), _WAYPOINTS))

    def to_arrays(self) -> dict[str, Array]:
        return dict(vars(self))

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array]) -> "Ordinary":
        poses = checked(arrays, "poses", (-1, N_BONES, 3))
        return cls(poses, checked(arrays, "waypoints", (-1, N_WAYPOINT)))
