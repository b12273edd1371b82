"""The key-pose model: clusters found without labels, and names."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Array, Seed
from ..body.bones import N_BONES, pose_directions
from ..body.joints import as_joints, mirrored
from ..body.level import OPTICAL_UP, level_rotation
from ..storage import SHIPPED_MODELS, Format, PathLike, nested, part
from . import examples
from .labeller import Label, Labeller, LabellerSettings
from .namer import Namer
from .names import OCCLUDED, UNKNOWN, arm_pose
from .two_level import FirstLevel, TwoLevelMixture, fit_second_level

_FORMAT = Format("key-pose model", version=1)
_MIN_FRAMES, _MAX_FRAMES = 30, 20_000
_CELLS_PER_BONE = 8


@dataclass(eq=False)
class KeyPoses:
    clusters: TwoLevelMixture
    arm_namer: Namer
    posture_namer: Namer

    @classmethod
    def fit(
        cls,
        clips: Iterable[ArrayLike],
        up: ArrayLike = OPTICAL_UP,
        n_clusters: int | None = None,
        random_state: Seed = 0,
        progress: bool = False,
    ) -> "KeyPoses":
        """Learn from unlabelled clips (T, 15, 3). With no `n_clusters`, message length chooses."""
        rng = np.random.default_rng(random_state)
        poses = _training_poses(clips, up, rng)
        first = FirstLevel.fit(poses, _CELLS_PER_BONE, rng)
        title = "Finding key poses" if progress else None
        return cls(
            TwoLevelMixture(first, fit_second_level(first.encode(poses), n_clusters, rng, title)),
            Namer.fit(examples.arm_examples(poses, rng), rng),
            Namer.fit(examples.posture_examples(poses, rng), rng),
        )

    @classmethod
    def load(cls, path: PathLike | None = None) -> "KeyPoses":
        """The model in `path`, or the shipped one."""
        with _FORMAT.reading(path or SHIPPED_MODELS / "key_poses.npz") as arrays:
            return cls(
                TwoLevelMixture.from_arrays(part("clusters", arrays), N_BONES),
                Namer.from_arrays(part("arm", arrays), len(examples.LEFT_ARM)),
                Namer.from_arrays(part("posture", arrays), len(examples.TRUNK_AND_LEGS)),
            )

    def save(self, path: PathLike) -> None:
        _FORMAT.write(path, self._to_arrays())

    @property
    def n_clusters(self) -> int:
        return len(self.clusters.second)

    @property
    def hash(self) -> str:
        """Identifies the model, and so what its cluster numbers mean."""
        contents = (array.tobytes() for _, array in sorted(self._to_arrays().items()))
        return hashlib.sha256(b"".join(contents)).hexdigest()[:12]

    def predict(self, joints: ArrayLike, up: ArrayLike = OPTICAL_UP) -> Array:
        """The nearest cluster of each pose (T, 15, 3); -1 where a joint is missing."""
        return self._nearest(pose_directions(as_joints(joints, ndim=3) @ level_rotation(up).T))

    def labeller(
        self, up: ArrayLike = OPTICAL_UP, settings: LabellerSettings | None = None
    ) -> Labeller:
        """A labeller for one person's stream."""
        return Labeller(self._describe, level_rotation(up), settings or LabellerSettings())

    def _describe(self, joints: Array) -> Label:
        """One pose in a level frame, with no regard to time."""
        pose = pose_directions(joints[None])
        (left, left_odds), (right, right_odds) = map(
            self.arm_namer.name, examples.both_arms(pose[0])
        )
        posture, posture_odds = self.posture_namer.name(pose[0, examples.TRUNK_AND_LEGS])
        arms, cluster = arm_pose(left, right), int(self._nearest(pose)[0])
        arm_odds = 0.0 if arms == OCCLUDED else (left_odds or 1) * (right_odds or 1)
        return Label(cluster, posture, arms, arm_odds * (posture_odds if arms == UNKNOWN else 1))

    def _nearest(self, poses: Array) -> Array:
        clusters, whole = np.full(len(poses), -1), ~np.isnan(poses).any(axis=(1, 2))
        if whole.any():
            clusters[whole] = self.clusters.posteriors(poses[whole]).argmax(axis=1)
        return clusters

    def _to_arrays(self) -> dict[str, Array]:
        return (
            nested("clusters", self.clusters.to_arrays())
            | nested("arm", self.arm_namer.to_arrays())
            | nested("posture", self.posture_namer.to_arrays())
        )


def _training_poses(clips: Iterable[ArrayLike], up: ArrayLike, rng: np.random.Generator) -> Array:
    """Whole poses and their mirror images, shuffled and thinned."""
    joints = np.concatenate([np.empty((0, 15, 3)), *(as_joints(clip, ndim=3) for clip in clips)])
    joints = joints @ level_rotation(up).T
    poses = pose_directions(np.concatenate([joints, mirrored(joints)]))
    poses = poses[~np.isnan(poses).any(axis=(1, 2))]
    if (frames := len(poses) // 2) < _MIN_FRAMES:
        raise ValueError(f"only {frames} frames have every joint; record at least {_MIN_FRAMES}")
    if poses[:frames].std(axis=0).max() < 1e-3:
        raise ValueError("every frame shows the same pose; record some movement")
    return rng.permutation(poses)[:_MAX_FRAMES]
