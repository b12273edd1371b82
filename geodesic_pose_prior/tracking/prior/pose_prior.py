"""The pose and motion prior: one geodesic mixture over poses, velocities and what follows them."""

from collections.abc import Iterable, Sequence
from functools import cache, cached_property

import numpy as np
from numpy.typing import ArrayLike

from ...body import bones
from ...body.level import OPTICAL_UP, level_rotation, levelled, turns
from ...common.arrays import Array, Seed, unit
from ...common.storage import SHIPPED_MODELS, Format, PathLike
from ...mixture import Components
from ..state import N_POSE, N_POSITION, SAMPLE_SPACE
from .conditionals import Conditionals, conditionals_of
from .samples import clip_motions, training_rows

_FORMAT = Format("pose prior", version=1)

_MIN_SAMPLES, _MAX_SAMPLES = 60, 60_000
_SAMPLES_PER_COMPONENT, _MAX_COMPONENTS = 900, 64
_MIN_BONE_M = 0.01
SWEEPS = 15
# Radians, and metres a second twice: no sensor resolves less.
VARIANCE_FLOOR = np.repeat([0.03, 0.015, 0.005], [N_POSE, N_POSITION, N_POSITION]) ** 2


class PosePrior:
    """How people stand and move, whatever their place and heading."""

    def __init__(self, mixture: Components) -> None:
        self.mixture = mixture

    @classmethod
    def load(cls, path: PathLike | None = None) -> "PosePrior":
        """The prior in `path`, or the shipped one."""
        if not path:
            return _shipped()
        with _FORMAT.reading(path) as arrays:
            return cls(Components.from_arrays(SAMPLE_SPACE, arrays))

    def save(self, path: PathLike) -> None:
        # Single precision halves the file, and is far finer than the variance floor.
        covariances = self.mixture.covariances.astype(np.float32)
        _FORMAT.write(path, self.mixture.to_arrays() | {"covariances": covariances})

    @classmethod
    def fit(
        cls,
        clips: Iterable[ArrayLike],
        up: ArrayLike = OPTICAL_UP,
        times: Sequence[ArrayLike] | None = None,
        n_components: int | None = None,
        random_state: Seed = 0,
        progress: bool = False,
    ) -> "PosePrior":
        """Learn from clips (T, 15, 3). `times` has each clip's seconds; None means 30 Hz."""
        from ...mixture.estimators import GeodesicMixture

        rng = np.random.default_rng(random_state)
        rows = sample_rows(clips, up, times, rng)
        if n_components is None:
            n_components = int(np.clip(len(rows) // _SAMPLES_PER_COMPONENT, 1, _MAX_COMPONENTS))
        mixture = GeodesicMixture(
            SAMPLE_SPACE, n_components, max_iter=SWEEPS, tol=0, random_state=rng, shrinkage="oas"
        ).set_params(reg_covar=VARIANCE_FLOOR, progress="Fitting the prior" if progress else None)
        return cls(mixture.fit(rows).components_)

    def joined(self, other: "PosePrior") -> "PosePrior":
        """A prior that knows what both know, and gives each half the weight."""
        return PosePrior(Components.joined([self.mixture, other.mixture], [0.5, 0.5]))

    def score_samples(self, joints: ArrayLike, up: ArrayLike = OPTICAL_UP) -> Array:
        """The log density of each pose (T, 15, 3); NaN where a joint is missing."""
        directions = bones.pose_directions(levelled(joints, up))
        rows = directions.reshape(len(directions), 3 * bones.N_BONES)
        scores, whole = np.full(len(rows), np.nan), ~np.isnan(rows).any(axis=1)
        scores[whole] = self.pose_mixture.score(rows[whole])
        return scores

    def sample(
        self, n_samples: int = 1, up: ArrayLike = OPTICAL_UP, random_state: Seed = None
    ) -> Array:
        """Random poses (n, 15, 3) of an average adult, with the pelvis at the origin."""
        rows, _ = self.pose_mixture.sample(n_samples, np.random.default_rng(random_state))
        return bones.posed(rows.reshape(n_samples, bones.N_BONES, 3)) @ level_rotation(up)

    def completed(self, joints: Array) -> tuple[Array, Array]:
        """One pose in a level frame with its NaN joints filled in, and its bone lengths."""
        vectors = bones.to_bones(joints)
        lengths = np.linalg.norm(vectors[: bones.N_BONES], axis=1)
        known = lengths > _MIN_BONE_M
        size = np.median((lengths / bones.ADULT_BONES_M)[known]) if known.any() else 1.0
        lengths = np.where(known, lengths, size * bones.ADULT_BONES_M)
        missing = [joint for joint in bones.INDEPENDENT_JOINTS if np.isnan(joints[joint, 0])]
        if not missing:
            return joints, lengths

        turn = turns(bones.headings(vectors[None]))[0]
        directions = unit(vectors[: bones.N_BONES]) @ turn
        guesses = self.pose_mixture
        if known.any():
            guesses = guesses.conditional(np.flatnonzero(known).tolist(), directions[known].ravel())
        directions[~known] = unit((guesses.weights @ guesses.means).reshape(-1, 3))
        # Place the missing joints so that all bones come nearest to those directions.
        result, from_joints = np.nan_to_num(joints), bones.BONES_FROM_JOINTS[: bones.N_BONES]
        remainder = lengths[:, None] * directions @ turn.T - from_joints @ result
        result[missing] = np.linalg.lstsq(from_joints[:, missing], remainder, rcond=None)[0]
        return result, lengths

    @cached_property
    def conditionals(self) -> Conditionals:
        """The mixture in the form that the filter reads."""
        return conditionals_of(self.mixture)

    @cached_property
    def pose_mixture(self) -> Components:
        return self.mixture.marginal(range(bones.N_BONES))


def sample_rows(
    clips: Iterable[ArrayLike],
    up: ArrayLike,
    times: Sequence[ArrayLike] | None,
    rng: np.random.Generator,
) -> Array:
    """The points that a prior is fitted to."""
    joints = [levelled(clip, up) for clip in clips]
    if times is None:
        times = [np.arange(len(clip)) / 30 for clip in joints]
    if [np.shape(each) for each in times] != [(len(clip),) for clip in joints]:
        raise ValueError("times needs one number for each frame of each clip")
    motions = [clip_motions(np.asarray(t, float), j) for t, j in zip(times, joints, strict=True)]
    if (usable := sum(map(len, motions))) < _MIN_SAMPLES:
        raise ValueError(
            f"only {usable} frames are usable, and a prior needs {_MIN_SAMPLES}; "
            "record longer, at 10 Hz or more, with the whole body in view"
        )
    return training_rows(np.concatenate(motions), _MAX_SAMPLES, rng)


@cache
def _shipped() -> PosePrior:
    return PosePrior.load(SHIPPED_MODELS / "pose_prior.npz")
