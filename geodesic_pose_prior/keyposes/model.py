"""The key-pose model: clusters found without labels, the shipped names, and what a user teaches."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache

import numpy as np
from numpy.typing import ArrayLike

from ..body.bones import N_BONES, pose_directions
from ..body.floor import Floor
from ..body.joints import as_joints, mirrored
from ..body.level import OPTICAL_UP, Z_UP, level_rotation, levelled
from ..common.arrays import Array, Seed
from ..common.storage import SHIPPED_MODELS, Format, PathLike, nested, part
from .classifier import PoseClassifier
from .cluster_names import ClusterNames, read_names_file
from .clusters import (
    Clusters,
    OneLevelClusters,
    TwoLevelClusters,
    clusters_from_arrays,
    telling_poses,
)
from .examples import arm_examples, posture_examples
from .gestures import Demonstration, Gestures
from .labeller import Labeller, LabellerSettings, Recognisers
from .migration import from_version_1
from .names import RESERVED, WAVING, check_name
from .ordinary import Ordinary
from .parts import POSTURE_BONES
from .taught import Take, TaughtPoses, held_pose

_FORMAT = Format(
    "key-pose model",
    version=2,
    migrations=(lambda old: from_version_1(old, KeyPoses.load().to_arrays()),),
)
_SHIPPED = SHIPPED_MODELS / "key_poses.npz"
_ORDINARY = "ordinary activity"
_STORED_PARTS = (
    "clusters",
    "cluster_names",
    "arm_namer",
    "posture_namer",
    "ordinary",
    "taught",
    "gestures",
)
_MIN_FRAMES, _MAX_FRAMES = 30, 20_000
_BATCH_POSES = 1024  # They stay in the cache.
_USUAL_CELLS = 12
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
        ordinary: Iterable[ArrayLike] | None = None,
        progress: bool = False,
    ) -> "KeyPoses":
        """Find clusters in unlabelled clips (T, 15, 3). With no `n_clusters`, as many as pay.

        `n_cells` is the first level's size on each bone: 12 if only `n_clusters` is given, since
        choosing it by message length, which 0 asks for, takes most of the time.
        The postures and arm poses are the shipped ones, unless `learn_names` trains them anew.
        So is the activity that taught names must stand out from, unless `ordinary` has clips of it.
        """
        if n_cells is not None and (one_level or n_cells not in (0, *_CELL_COUNTS)):
            raise ValueError(
                f"the first of two levels can have {_CELL_COUNTS[0]} to {_CELL_COUNTS[-1]} cells; "
                "a model of one level has none"
            )
        if n_cells is None and n_clusters:
            n_cells = _USUAL_CELLS
        rng, takes = np.random.default_rng(random_state), [levelled(clip, up) for clip in clips]
        poses = telling_poses(_checked_poses(takes), _MAX_FRAMES, rng)
        title = "Finding key poses" if progress else None
        clusters: Clusters = (
            OneLevelClusters.fit(poses, n_clusters, rng, title)
            if one_level
            else TwoLevelClusters.fit(poses, n_clusters, n_cells or None, rng, title)
        )
        unnamed = ClusterNames.unnamed(poses, clusters.nearest(poses), len(clusters))
        shipped = _shipped()
        arm, posture = (
            _learn_names(takes, rng)
            if learn_names
            else (shipped.arm_classifier, shipped.posture_classifier)
        )
        usual = (
            shipped.ordinary
            if ordinary is None
            else Ordinary.fit([levelled(clip, up) for clip in ordinary], rng)
        )
        return cls(clusters, unnamed, arm, posture, usual, TaughtPoses(usual), Gestures(usual))

    @classmethod
    def load(cls, path: PathLike | None = None) -> "KeyPoses":
        """The model in `path`, or the shipped one."""
        with _FORMAT.reading(path or _SHIPPED) as arrays:
            clusters = clusters_from_arrays(part("clusters", arrays))
            return cls(
                clusters,
                ClusterNames.from_arrays(part("cluster_names", arrays), len(clusters)),
                PoseClassifier.from_arrays(part("arm_namer", arrays), 2),
                PoseClassifier.from_arrays(part("posture_namer", arrays), len(POSTURE_BONES)),
                ordinary := Ordinary.from_arrays(part("ordinary", arrays)),
                TaughtPoses.from_arrays(part("taught", arrays), ordinary),
                Gestures.from_arrays(part("gestures", arrays), ordinary),
            )

    def save(self, path: PathLike) -> None:
        _FORMAT.write(path, self.to_arrays())

    @property
    def n_clusters(self) -> int:
        return len(self.clusters)

    @property
    def clusters_hash(self) -> str:
        """Fixes what the cluster numbers mean. Naming and teaching leave it as it is."""
        arrays = self.clusters.to_arrays()
        if "metric" in arrays and not arrays["prototypes"][:, -1].any():
            arrays["prototypes"] = arrays["prototypes"][:, :-1]  # As names files know it.
        return _digest(arrays)[:12]

    @property
    def hash(self) -> str:
        """`clusters_hash`, and after a dash that of the whole model."""
        return f"{self.clusters_hash}-{_digest(self.to_arrays())[:6]}"

    def predict(self, joints: ArrayLike, up: ArrayLike = OPTICAL_UP) -> Array:
        """The nearest cluster of each pose (T, 15, 3); -1 where a joint is missing."""
        given, level = np.asarray(joints), level_rotation(up).T.copy()
        if given.shape[1:] != (15, 3):
            raise ValueError(f"joints must have shape (T, 15, 3), not {given.shape}")
        clusters = np.full(len(given), -1)
        for start in range(0, len(given), _BATCH_POSES):
            batch = as_joints(given[start : start + _BATCH_POSES], ndim=3)
            poses = pose_directions((batch.reshape(-1, 3) @ level).reshape(batch.shape))
            if (whole := _is_whole(poses)).any():
                found = self.clusters.nearest(poses if whole.all() else poses[whole])
                clusters[start : start + _BATCH_POSES][whole] = found
        return clusters

    def labeller(
        self,
        up: ArrayLike = OPTICAL_UP,
        settings: LabellerSettings | None = None,
        floor: Floor | None = None,
    ) -> Labeller:
        """A labeller for one person's stream. Those of one room may share what a `floor` learns."""
        return Labeller(self, level_rotation(up), settings or LabellerSettings(), floor or Floor())

    def name_clusters(self, names_file: PathLike) -> None:
        """Replace the clusters' names by those of a YAML file."""
        self.cluster_names = self.cluster_names.renamed(
            read_names_file(names_file, self.clusters_hash)
        )

    def teach(
        self,
        name: str,
        joints: ArrayLike,
        up: ArrayLike = OPTICAL_UP,
        mirror: bool = False,
        counter: bool = False,
    ) -> list[str]:
        """Add a take (T, 15, 3) of one held pose, or with `counter` of what it is not.

        Returns what it may be confused with: other names, and "ordinary activity".
        """
        _check_teachable(name, counter, self.taught.names)
        level = levelled(joints, up)
        poses = [held_pose(take) for take in (level, mirrored(level))[: 1 + mirror]]
        labeller = self.labeller(Z_UP, LabellerSettings(hold_time=0))
        label = labeller.update(0, level[np.isfinite(level).sum(axis=(1, 2)).argmax()])
        for pose in poses:
            self.taught = self.taught.with_take(Take(name, pose, counter))
        alike = {label.name, label.arms, *[_ORDINARY] * self.taught.is_ordinary(poses[0])}
        return [] if counter else sorted(alike - {name, *RESERVED})

    def teach_gesture(
        self,
        name: str,
        joints: ArrayLike,
        up: ArrayLike = OPTICAL_UP,
        times: ArrayLike | None = None,
        mirror: bool = False,
        counter: bool = False,
    ) -> list[str]:
        """As `teach`, for one example of a movement. `times` is its seconds; None means 30 Hz."""
        _check_teachable(name, counter, self.gestures.names)
        level = levelled(joints, up)
        seconds = np.arange(len(level)) / 30 if times is None else np.asarray(times, float)
        if not len(level) or seconds.shape != (len(level),) or not np.isfinite(seconds).all():
            raise ValueError("a gesture needs some frames, and a finite time for each")
        takes = (level, mirrored(level))[: 1 + mirror]
        examples = [Demonstration(name, pose_directions(own), seconds, counter) for own in takes]
        for example in examples:
            self.gestures = self.gestures.with_example(example)
        if counter:
            return []
        alike, is_ordinary = self.gestures.likenesses(examples[0])
        return sorted([*alike, *[_ORDINARY] * is_ordinary])

    def forget(self, name: str) -> None:
        """Remove a taught pose or a gesture, with its counter-examples."""
        if name not in (known := sorted({*self.taught.names, *self.gesture_names})):
            listed = ", ".join(known) or "nothing"
            raise ValueError(f"{name!r} was not taught; the model has {listed}")
        self.taught, waves = self.taught.without(name), self.gestures.waves and name != WAVING
        self.gestures = replace(self.gestures.without(name), waves=waves)

    def inherit(self, older: "KeyPoses") -> None:
        """Take over all that was taught to another model."""
        self.taught = replace(older.taught, ordinary=self.ordinary)
        self.gestures = replace(older.gestures, ordinary=self.ordinary)

    def to_arrays(self) -> dict[str, Array]:
        named = zip(_STORED_PARTS, vars(self).values(), strict=True)
        parts = (nested(name, value.to_arrays()) for name, value in named)
        return {name: array for arrays in parts for name, array in arrays.items()}


def _is_whole(poses: Array) -> Array:
    return ~np.isnan(poses.reshape(-1, 3 * N_BONES) @ np.ones(3 * N_BONES))


def _digest(arrays: Mapping[str, Array]) -> str:
    contents = (np.ascontiguousarray(arrays[name]).tobytes() for name in sorted(arrays))
    return hashlib.sha256(b"".join(contents)).hexdigest()


def _check_teachable(name: str, is_counter: bool, taught: Sequence[str]) -> None:
    check_name(name)
    if is_counter and name not in taught:
        raise ValueError(f"teach {name} first, and then what it is not")


def _checked_poses(takes: Sequence[Array]) -> list[Array]:
    clips = [pose_directions(joints) for joints in takes]
    poses = np.concatenate([np.empty((0, N_BONES, 3)), *clips])
    if len(poses := poses[_is_whole(poses)]) < _MIN_FRAMES:
        raise ValueError(
            f"only {len(poses)} frames have every joint; record at least {_MIN_FRAMES}"
        )
    if poses.std(axis=0).max() < 1e-3:
        raise ValueError("every frame shows the same pose; record some movement")
    return [own for own in clips if len(own)]


def _learn_names(takes: Sequence[Array], rng: np.random.Generator) -> list[PoseClassifier]:
    joints = rng.permutation(np.concatenate(takes))[:_MAX_FRAMES]
    poses = pose_directions(np.concatenate([joints, mirrored(joints)]))
    poses = poses[_is_whole(poses)]
    return [PoseClassifier.fit(sort(poses, rng), rng) for sort in (arm_examples, posture_examples)]


@cache
def _shipped() -> KeyPoses:
    """For its parts that never change."""
    return KeyPoses.load()
