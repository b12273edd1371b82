"""Key poses found without labels."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..body import bones
from ..body.bones import LEG_BONES, N_BONES, SPINE
from ..common.arrays import Array, unit
from ..common.jit import kernel, subkernel
from ..common.storage import checked
from ..mixture import Components
from .codebook import Closeness, Codebook, fit_prototypes, roughly_fitted

_Vector = tuple[float, float, float]  # Unlike an array, it costs a kernel no allocation.

_CELL_WIDTH_RAD = 1.2
_CLUSTER_VARIANCE_RAD2 = 0.08**2
# The short bones of the head, shoulders and hips tell more of the person than of the pose.
_BONE_WEIGHTS = np.array([1, 0.4, 0.6, 0.4, *[1] * 8])

# The body's long axis, mostly along the spine, and its sideways one, as sums of bones.
_AXES = np.zeros((2, bones.N_BONES))
_AXES[0, SPINE], _AXES[0, LEG_BONES] = 1, -0.17
_AXES[1, [bones.SHOULDER_LINE, bones.HIP_LINE]] = 2, 1

_UPRIGHT_WEIGHT = 2.0
_NEARBY_FRAMES, _STILL_RAD = 3, 0.3
_DENSITY_PROBES, _NEIGHBOUR_RAD, _EVENING = 400, 1.6, 0.7

JUDGED_BONES = [SPINE, *bones.LIMB_BONES.ravel()]
_MAX_ONE_LEVEL_POSES = 8000


@kernel
def in_own_frame(poses: Array) -> Array:
    """R' d for poses (T, 12, 3), where R is the body's own axes, so that tilt cannot matter."""
    result = np.empty(poses.shape)
    for index in range(len(poses)):
        up = _unit(_axis(poses, index, 0))
        ahead = _unit(_cross(_axis(poses, index, 1), up))
        for axis, along in enumerate((ahead, _cross(up, ahead), up)):
            for bone in range(N_BONES):
                x, y, z = poses[index, bone, 0], poses[index, bone, 1], poses[index, bone, 2]
                result[index, bone, axis] = along[0] * x + along[1] * y + along[2] * z
    return result


@subkernel
def _axis(poses: Array, index: int, which: int) -> _Vector:
    x = y = z = 0.0
    for bone in range(N_BONES):
        share = _AXES[which, bone]
        x, y = x + share * poses[index, bone, 0], y + share * poses[index, bone, 1]
        z += share * poses[index, bone, 2]
    return x, y, z


@subkernel
def _unit(a: _Vector) -> _Vector:
    scale = 1 / math.sqrt(a[0] ** 2 + a[1] ** 2 + a[2] ** 2 + 1e-24)
    return scale * a[0], scale * a[1], scale * a[2]


@subkernel
def _cross(a: _Vector, b: _Vector) -> _Vector:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


def uprightness(poses: Array) -> Array:
    """The cosine of the long axis's tilt. A camera's hardly changes it, and lying down does."""
    return unit(_AXES[0] @ poses)[..., 2]


def telling_poses(clips: Sequence[Array], count: int, rng: np.random.Generator) -> Array:
    """Up to `count` of the clips' whole poses, shuffled, with a preference for two kinds.

    A pose that is held matters more than one on the way, and a rare one more than yet another of
    standing about.
    """
    steps = [np.arange(len(own))[:, None] + (-_NEARBY_FRAMES, _NEARBY_FRAMES) for own in clips]
    moves = [
        np.diff(own.take(rows, 0, mode="clip"), axis=1)
        for own, rows in zip(clips, steps, strict=True)
    ]
    poses = np.concatenate(clips)
    speeds = np.sqrt(np.nansum(np.concatenate(moves)[:, 0, JUDGED_BONES] ** 2, axis=(1, 2)))
    whole = rng.permutation(np.flatnonzero(np.isfinite(poses).all(axis=(1, 2))))[: 3 * count]
    poses, weights = poses[whole], 1 / (1 + (speeds[whole] / _STILL_RAD) ** 2)
    own = (in_own_frame(poses) * _BONE_WEIGHTS[:, None]).reshape(len(poses), -1)
    points = np.column_stack([own, _UPRIGHT_WEIGHT * uprightness(poses)]).astype(np.float32)
    probes = rng.choice(points, _DENSITY_PROBES, p=weights / weights.sum())
    nearness = points @ probes.T - (probes**2).sum(axis=1) / 2
    neighbours = (nearness > ((points**2).sum(axis=1)[:, None] - _NEIGHBOUR_RAD**2) / 2).sum(axis=1)
    weights /= (1 + neighbours) ** _EVENING
    return rng.choice(poses, min(count, len(poses)), p=weights / weights.sum())


@dataclass(frozen=True, eq=False)
class TwoLevelClusters:
    """`metric` (12, cells, 3) ties the second level's covariances, so distances follow angles.

    Each of the `prototypes` ends with its uprightness, or all with zero if that is unknown.
    """

    codebook: Codebook
    metric: Array
    prototypes: Array

    @classmethod
    def fit(
        cls,
        poses: Array,
        size: int | None,
        n_cells: int | None,
        rng: np.random.Generator,
        progress: str | None,
    ) -> "TwoLevelClusters":
        codebook = Codebook.fit(own := in_own_frame(poses), n_cells, _CELL_WIDTH_RAD, rng)
        anywhere = unit(rng.normal(size=(len(poses) // 20 + 50, *poses.shape[1:])))
        examples = np.concatenate([own, anywhere]).swapaxes(0, 1)
        codes = codebook.encode(examples.swapaxes(0, 1)).swapaxes(0, 1)
        columns = codes.swapaxes(1, 2)
        metric = np.linalg.pinv(columns @ codes, 1e-6) @ (columns @ examples)
        metric *= _BONE_WEIGHTS[:, None, None]
        points = _points(codebook, metric, poses)
        return cls(
            codebook,
            metric,
            fit_prototypes(points, size, _CLUSTER_VARIANCE_RAD2, rng, progress=progress),
        )

    def __len__(self) -> int:
        return len(self.prototypes)

    def nearest(self, poses: Array) -> Array:
        return self._closeness(_points(self.codebook, self.metric, poses)).argmax(axis=1)

    @cached_property
    def _closeness(self) -> Closeness:
        return Closeness(self.prototypes)

    def to_arrays(self) -> dict[str, Array]:
        return {"metric": self.metric, "prototypes": self.prototypes, **self.codebook.to_arrays()}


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
            bones.POSE_SPACE, size, shrinkage="oas", progress=progress
        ).set_params(max_iter=15, tol=0.02, random_state=rng)
        own = in_own_frame(poses[:_MAX_ONE_LEVEL_POSES])
        return cls(roughly_fitted(mixture, own.reshape(len(own), -1)))

    def __len__(self) -> int:
        return len(self.mixture)

    def nearest(self, poses: Array) -> Array:
        return self.mixture.likeliest(in_own_frame(poses).reshape(len(poses), -1))

    def to_arrays(self) -> dict[str, Array]:
        return self.mixture.to_arrays()


Clusters = TwoLevelClusters | OneLevelClusters


def clusters_from_arrays(arrays: Mapping[str, Array]) -> Clusters:
    if "metric" not in arrays:
        return OneLevelClusters(Components.from_arrays(bones.POSE_SPACE, arrays))
    codebook = Codebook.from_arrays(arrays, bones.N_BONES)
    if codebook.width < 1:
        raise ValueError("its clusters' cells are too narrow")
    prototypes = checked(arrays, "prototypes", (-1, 3 * bones.N_BONES + 1))
    return TwoLevelClusters(codebook, checked(arrays, "metric", codebook.centres.shape), prototypes)


def _points(codebook: Codebook, metric: Array, poses: Array) -> Array:
    """Each bone's code through its metric, and then the weighted uprightness."""
    points = np.empty((len(poses), 3 * N_BONES + 1), np.float32)
    codebook.project(in_own_frame(poses), metric, points)
    _set_uprightness(points, poses)
    return points


@kernel
def _set_uprightness(points: Array, poses: Array) -> None:
    for index in range(len(poses)):
        points[index, -1] = _UPRIGHT_WEIGHT * _unit(_axis(poses, index, 0))[2]
