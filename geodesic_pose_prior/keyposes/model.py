"""The key-pose model: clusters found without labels, the shipped names, and what a user teaches."""

import hashlib
from collections.abc import Iterable, Mapping

import numpy as np
from numpy.typing import ArrayLike

from ..body.bones import pose_directions
from ..body.joints import mirrored
from ..body.level import OPTICAL_UP, Z_UP, level_rotation, levelled
from ..common.arrays import Array, Seed
from ..common.storage import SHIPPED_MODELS, Format, PathLike, nested, part
from .classifier import PoseClassifier
from .clusters import (
    ClusterNames,
    Clusters,
    OneLevelClusters,
    TwoLevelClusters,
    clusters_from_arrays,
    in_own_frame,
    read_names_file,
)
from .examples import arm_examples, posture_examples
from .gestures import Gestures, path_of, with_waving
from .labeller import Labeller, LabellerSettings, Recognisers
from .names import RESERVED, check_name
from .parts import POSTURE_BONES
from .taught import TaughtPoses, held_pose

_FORMAT = Format("key-pose model", version=1)
_STORED_PARTS = "clusters", "cluster_names", "arm_namer", "posture_namer", "taught", "gestures"
_MIN_FRAMES, _MAX_FRAMES = 30, 20_000
_BATCH_POSES = 20_000
_CELL_COUNTS = range(4, 101)  # Fewer cannot tell all directions apart.


class KeyPoses(Recognisers):
    @classmethod
    def fit(
        cls,
        clips: Iterable[ArrayLike],
        up: ArrayLike = OPTICAL_UP,
        n_clusters: int | None = None,
        random_state: Seed = 0,
        *,
        n_cells: int | None = None,
        one_level: bool = False,
        learn_names: bool = False,
        progress: bool = False,
    ) -> "KeyPoses":
        """Find clusters in unlabelled clips (T, 15, 3). With no `n_clusters`, as many as pay.

        `n_cells` is the same for the first level, on each bone; choosing it takes most of the time.
        The postures and arm poses are the shipped ones, unless `learn_names` trains them anew.
        """
        if n_cells is not None and (one_level or n_cells not in _CELL_COUNTS):
            raise ValueError(
                f"the first of two levels can have {_CELL_COUNTS[0]} to {_CELL_COUNTS[-1]} cells; "
                "a model of one level has none"
            )
        rng = np.random.default_rng(random_state)
        joints = _training_joints(clips, up, rng)
        own = in_own_frame(pose_directions(joints))
        title = "Finding key poses" if progress else None
        clusters: Clusters = (
            OneLevelClusters.fit(own, n_clusters, rng, title)
            if one_level
            else TwoLevelClusters.fit(own, n_clusters, n_cells, rng, title)
        )
        if learn_names:
            poses = pose_directions(np.concatenate([joints, mirrored(joints)]))
            arm, posture = (
                PoseClassifier.fit(f(poses, rng), rng) for f in (arm_examples, posture_examples)
            )
        else:
            shipped = cls.load()
            arm, posture = shipped.arm_classifier, shipped.posture_classifier
        unnamed = ClusterNames.unnamed(own, clusters.nearest(own), len(clusters))
        return cls(clusters, unnamed, arm, posture, TaughtPoses(), with_waving(Gestures()))

    @classmethod
    def load(cls, path: PathLike | None = None) -> "KeyPoses":
        """The model in `path`, or the shipped one."""
        with _FORMAT.reading(path or SHIPPED_MODELS / "key_poses.npz") as arrays:
            clusters = clusters_from_arrays(part("clusters", arrays))
            return cls(
                clusters,
                ClusterNames.from_arrays(part("cluster_names", arrays), len(clusters)),
                PoseClassifier.from_arrays(part("arm_namer", arrays), 2),
                PoseClassifier.from_arrays(part("posture_namer", arrays), len(POSTURE_BONES)),
                TaughtPoses.from_arrays(part("taught", arrays)),
                Gestures.from_arrays(part("gestures", arrays)),
            )

    def save(self, path: PathLike) -> None:
        _FORMAT.write(path, self._to_arrays())

    @property
    def n_clusters(self) -> int:
        return len(self.clusters)

    @property
    def clusters_hash(self) -> str:
        """Fixes what the cluster numbers mean. Naming and teaching leave it as it is."""
        return _digest(self.clusters.to_arrays())[:12]

    @property
    def hash(self) -> str:
        """`clusters_hash`, and after a dash that of the whole model."""
        return f"{self.clusters_hash}-{_digest(self._to_arrays())[:6]}"

    def predict(self, joints: ArrayLike, up: ArrayLike = OPTICAL_UP) -> Array:
        """The nearest cluster of each pose (T, 15, 3); -1 where a joint is missing."""
        own = in_own_frame(pose_directions(levelled(joints, up)))
        clusters, whole = np.full(len(own), -1), np.flatnonzero(_is_whole(own))
        for start in range(0, len(whole), _BATCH_POSES):
            batch = whole[start : start + _BATCH_POSES]
            clusters[batch] = self.clusters.nearest(own[batch])
        return clusters

    def labeller(
        self, up: ArrayLike = OPTICAL_UP, settings: LabellerSettings | None = None
    ) -> Labeller:
        """A labeller for one person's stream."""
        return Labeller(self, level_rotation(up), settings or LabellerSettings())

    def name_clusters(self, names_file: PathLike) -> None:
        """Replace the clusters' names by those of a YAML file."""
        self.cluster_names = self.cluster_names.renamed(
            read_names_file(names_file, self.clusters_hash)
        )

    def teach(
        self, name: str, joints: ArrayLike, up: ArrayLike = OPTICAL_UP, mirror: bool = False
    ) -> list[str]:
        """Add a take (T, 15, 3) of one held pose. Returns the other names that it also fits."""
        check_name(name)
        level = levelled(joints, up)
        poses = [held_pose(take) for take in (level, mirrored(level))[: 1 + mirror]]
        labeller = self.labeller(Z_UP, LabellerSettings(hold_time=0))
        label = labeller.update(0, level[np.isfinite(level).sum(axis=(1, 2)).argmax()])
        for pose in poses:
            self.taught = self.taught.with_take(name, pose)
        return sorted({label.name, label.arms} - {name, *RESERVED})

    def teach_gesture(
        self,
        name: str,
        joints: ArrayLike,
        up: ArrayLike = OPTICAL_UP,
        times: ArrayLike | None = None,
        mirror: bool = False,
    ) -> None:
        """Add one example (T, 15, 3) of a movement. `times` is its seconds; None means 30 Hz."""
        check_name(name)
        level = levelled(joints, up)
        seconds = np.arange(len(level)) / 30 if times is None else np.asarray(times, float)
        if not len(level) or seconds.shape != (len(level),) or not np.isfinite(seconds).all():
            raise ValueError("a gesture needs some frames, and a finite time for each")
        for take in (level, mirrored(level))[: 1 + mirror]:
            self.gestures = self.gestures.with_example(
                name, path_of(pose_directions(take), seconds)
            )

    def forget(self, name: str) -> None:
        """Remove a taught pose or a gesture."""
        if name not in (known := sorted({*self.taught.names, *self.gestures.names})):
            raise ValueError(
                f"{name!r} was not taught; the model has {', '.join(known) or 'nothing'}"
            )
        self.taught, self.gestures = self.taught.without(name), self.gestures.without(name)

    def _to_arrays(self) -> dict[str, Array]:
        named = zip(_STORED_PARTS, vars(self).values(), strict=True)
        parts = (nested(name, value.to_arrays()) for name, value in named)
        return {name: array for arrays in parts for name, array in arrays.items()}


def _is_whole(poses: Array) -> Array:
    return ~np.isnan(poses.sum(axis=(1, 2)))


def _digest(arrays: Mapping[str, Array]) -> str:
    contents = (np.ascontiguousarray(arrays[name]).tobytes() for name in sorted(arrays))
    return hashlib.sha256(b"".join(contents)).hexdigest()


def _training_joints(clips: Iterable[ArrayLike], up: ArrayLike, rng: np.random.Generator) -> Array:
    """Whole bodies in the level frame, shuffled and thinned."""
    joints = np.concatenate([np.empty((0, 15, 3)), *(levelled(clip, up) for clip in clips)])
    poses = in_own_frame(pose_directions(joints))
    whole = np.flatnonzero(_is_whole(poses))
    if len(whole) < _MIN_FRAMES:
        raise ValueError(
            f"only {len(whole)} frames have every joint; record at least {_MIN_FRAMES}"
        )
    if poses[whole].std(axis=0).max() < 1e-3:
        raise ValueError("every frame shows the same pose; record some movement")
    return joints[rng.permutation(whole)[:_MAX_FRAMES]]
