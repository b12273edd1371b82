"""Key poses found without labels."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import Array, unit
from ..body import bones
from ..body.orientation import cross, direction, set_frame
from ..compiled import kernel
from ..mixture import Components
from ..storage import checked
from .cells import Cells
from .parts import LEGS, SPINE
from .prototypes import Closeness, fit_prototypes

_CELL_WIDTH = 1.2
_VARIANCE = 0.08**2
# The short bones of the head, shoulders and hips tell more of the person than of the pose.
_BONE_WEIGHTS = np.array([1, 0.4, 0.6, 0.4, *[1] * 8])

# The body's long axis, mostly along the spine, and its sideways one, as sums of bones.
_AXES = np.zeros((2, bones.N_BONES))
_AXES[0, SPINE], _AXES[0, LEGS] = 1, -0.17
_AXES[1, [bones.SHOULDER_LINE - 1, bones.HIP_LINE - 1]] = 2, 1


@kernel
def in_own_frame(poses: Array) -> Array:
    """Poses (T, 12, 3) along the body's own axes, where the camera's tilt cannot matter."""
    result, frame = np.empty(poses.shape), np.empty((3, 3))
    for index in range(len(poses)):
        up, left = _AXES @ poses[index]
        set_frame(frame, cross(left, up), direction(up))
        np.dot(poses[index], frame, result[index])
        if np.isnan(up[0]):
            result[index] = np.nan
    return result


@dataclass(frozen=True, eq=False)
class TwoLevelClusters:
    """`metric` (12, cells, 3) ties the second level's covariances, so distances follow angles."""

    cells: Cells
    metric: Array
    prototypes: Array

    @classmethod
    def fit(
        cls, poses: Array, size: int | None, rng: np.random.Generator, progress: str | None,
        n_cells: int | None,
    ) -> "TwoLevelClusters":  # fmt: skip
        cells = Cells.fit(poses, n_cells, _CELL_WIDTH, rng)
        anywhere = unit(rng.normal(size=(len(poses) // 20 + 50, *poses.shape[1:])))
        examples = np.concatenate([poses, anywhere]).swapaxes(0, 1)
        codes = cells.encode(examples.swapaxes(0, 1)).swapaxes(0, 1)
        columns = codes.swapaxes(1, 2)
        metric = np.linalg.pinv(columns @ codes, 1e-6) @ (columns @ examples)
        metric *= _BONE_WEIGHTS[:, None, None]
        points = _points(cells, metric, poses)
        return cls(cells, metric, fit_prototypes(points, size, _VARIANCE, rng, progress=progress))

    def __len__(self) -> int:
        return len(self.prototypes)

    def nearest(self, poses: Array) -> Array:
        return self._closeness(_points(self.cells, self.metric, poses)).argmax(axis=1)

    @cached_property
    def _closeness(self) -> Closeness:
        return Closeness(self.prototypes)

    def to_arrays(self) -> dict[str, Array]:
        return {"metric": self.metric, "prototypes": self.prototypes, **self.cells.to_arrays()}


@dataclass(frozen=True, eq=False)
class OneLevelClusters:
    """One full-covariance mixture over whole poses."""

    mixture: Components

    @classmethod
    def fit(
        cls, poses: Array, size: int | None, rng: np.random.Generator, progress: str | None
    ) -> "OneLevelClusters":
        from ..mixture.estimators import GeodesicMixture

        mixture = GeodesicMixture(
            bones.POSE_SPACE, size, max_iter=15, tol=0.02, random_state=rng, shrinkage="oas",
            progress=progress,
        )  # fmt: skip
        return cls(mixture.fit(poses.reshape(len(poses), -1)[:8000]).components_)

    def __len__(self) -> int:
        return len(self.mixture)

    def nearest(self, poses: Array) -> Array:
        return self.mixture.likeliest(poses.reshape(len(poses), -1))

    def to_arrays(self) -> dict[str, Array]:
        return self.mixture.to_arrays()


Clusters = TwoLevelClusters | OneLevelClusters


def clusters_from_arrays(arrays: Mapping[str, Array]) -> Clusters:
    if "metric" not in arrays:
        return OneLevelClusters(Components.from_arrays(bones.POSE_SPACE, arrays))
    cells = Cells.from_arrays(arrays, bones.N_BONES)
    prototypes = checked(arrays, "prototypes", (-1, 3 * bones.N_BONES))
    return TwoLevelClusters(cells, checked(arrays, "metric", cells.centres.shape), prototypes)


def _points(cells: Cells, metric: Array, poses: Array) -> Array:
    return (cells.encode(poses)[:, :, None] @ metric).reshape(len(poses), -1)
