"""The pose prior, for bodies whose sides are as seen."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import Array
from ..body import bones
from ..mixture import Components
from ..mixture.distribution import log_totals

TRUNK_BONES = 4


@dataclass(frozen=True, eq=False)
class PoseLikelihood:
    """The first half of the mixture's components face the camera, and the second half away."""

    mixture: Components

    def score(self, poses: Array, n_bones: int) -> Array:
        """Log densities of the first bones of `poses` (n, 12, 3)."""
        return self._marginals[n_bones - 1].score(poses[:, :n_bones].reshape(len(poses), -1))

    def by_facing(self, pose: Array) -> tuple[float, float]:
        """One pose's log density if it faces the camera, and if it faces away."""
        logs, half = self.mixture.log_densities(pose.reshape(1, -1)), len(self.mixture) // 2
        weights = self.mixture.log_weights
        return log_totals(logs[:half], weights[:half])[0], log_totals(logs[half:], weights[half:])[
            0
        ]

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array]) -> "PoseLikelihood":
        return cls(Components.from_arrays(bones.POSE_SPACE, arrays))

    @cached_property
    def _marginals(self) -> list[Components]:
        return [self.mixture.marginal(range(count + 1)) for count in range(bones.N_BONES)]


def poses_of(joints: Array) -> Array:
    """Of bodies (n, 15, 3) in a level frame. A bone of no length counts as hanging down."""
    poses = bones.pose_directions(joints)
    poses[np.isnan(poses[..., 0])] = 0, 0, -1
    return poses
