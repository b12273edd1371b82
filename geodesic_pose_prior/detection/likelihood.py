"""A geodesic mixture over whole poses, by which a detector judges the bodies that it assembles."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..body import bones
from ..common.arrays import Array
from ..mixture import Components
from ..mixture.distribution import log_totals

_WITH_TRUNK = [[bones.SPINE, bones.SHOULDER_LINE, *limb] for limb in bones.LIMB_BONES.tolist()]


@dataclass(frozen=True, eq=False)
class PoseLikelihood:
    """The first half of the mixture's components face the camera, and the second half away."""

    mixture: Components

    def score(self, poses: Array, n_bones: int) -> Array:
        """Log densities of the first bones of `poses` (n, 12, 3)."""
        return self._marginals[n_bones - 1].score(poses[:, :n_bones].reshape(len(poses), -1))

    def by_limb(self, poses: Array) -> Array:
        """(n, 4) log densities of each limb together with the spine and the shoulders."""
        limbs = zip(self._limb_marginals, _WITH_TRUNK, strict=True)
        return np.column_stack(
            [own.score(poses[:, kept].reshape(len(poses), -1)) for own, kept in limbs]
        )

    def by_facing(self, pose: Array) -> tuple[float, float]:
        """One pose's log density if it faces the camera, and if it faces away."""
        logs, half = self.mixture.log_densities(pose.reshape(1, -1)), len(self.mixture) // 2
        weights = self.mixture.log_weights
        [towards] = log_totals(logs[:half], weights[:half])
        [away] = log_totals(logs[half:], weights[half:])
        return towards, away

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array]) -> "PoseLikelihood":
        return cls(Components.from_arrays(bones.POSE_SPACE, arrays))

    @cached_property
    def _limb_marginals(self) -> list[Components]:
        return [self.mixture.marginal(kept) for kept in _WITH_TRUNK]

    @cached_property
    def _marginals(self) -> list[Components]:
        return [self.mixture.marginal(range(count + 1)) for count in range(bones.N_BONES)]


def poses_of(joints: Array) -> Array:
    """Of bodies (n, 15, 3) in a level frame. A bone of no length counts as hanging down."""
    poses = bones.pose_directions(joints)
    poses[np.isnan(poses[..., 0])] = 0, 0, -1
    return poses
