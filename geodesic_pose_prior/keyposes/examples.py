"""Training examples for the shipped names: real poses and made-up ones, sorted by the rules.

Poses near a boundary are left out, so the model decides there.
"""

from collections.abc import Mapping

import numpy as np

from ..arrays import Array, unit
from ..body.level import random_tilts
from .names import UNKNOWN
from .parts import TRUNK_AND_LEGS, both_arms
from .rules import arm_margins, posture_margins

_MOST_PER_NAME, _MOST_UNKNOWN = 5000, 15_000
_MARGIN = 0.05


def arm_examples(poses: Array, rng: np.random.Generator) -> dict[str, Array]:
    upper = unit(rng.normal(size=(200_000, 3)))
    made_up = np.stack([upper, unit(0.4 * upper + rng.normal(0, 0.6, upper.shape))], axis=1)
    arms = np.concatenate([both_arms(poses).reshape(-1, 2, 3), made_up])
    return _sorted(arms, arm_margins(arms), rng)


def posture_examples(poses: Array, rng: np.random.Generator) -> dict[str, Array]:
    count = 30_000
    lean, hip, knee = rng.uniform((-0.7, -0.2, 0), (2.1, 2.1, 2.6), (count, 3)).T
    pitches = np.column_stack([np.pi - lean, hip, hip - knee, hip, hip - knee])
    alike = np.stack([np.sin(pitches), 0 * pitches, -np.cos(pitches)], axis=-1)
    alike = unit(alike + rng.normal(size=alike.shape) * rng.uniform(0.03, 0.3, (count, 1, 1)))
    real = poses[:, TRUNK_AND_LEGS]
    upright = np.concatenate([real, alike[np.abs(lean) < 0.5]])
    bodies = np.concatenate([
        real, real @ random_tilts(len(real), rng), alike,
        _toppled(rng.permutation(upright)[: count // 2], rng),
    ])  # fmt: skip
    return _sorted(bodies, posture_margins(bodies), rng)


def _toppled(bodies: Array, rng: np.random.Generator) -> Array:
    """Laid down in any direction, and some turned right over."""
    from scipy.spatial.transform import Rotation

    axes = unit(rng.normal(size=(len(bodies), 3)) * (1, 1, 0))
    angles = np.where(rng.random(len(bodies)) < 0.8, np.pi / 2, 2.7) + rng.normal(
        0, 0.25, len(bodies)
    )
    return bodies @ Rotation.from_rotvec(axes * angles[:, None]).as_matrix()


def _sorted(poses: Array, margins: Mapping[str, Array], rng: np.random.Generator) -> dict:
    examples = {
        name: rng.permutation(poses[margin > _MARGIN])[:_MOST_PER_NAME]
        for name, margin in margins.items()
    }
    unknown = np.max(list(margins.values()), axis=0) < -_MARGIN
    return {**examples, UNKNOWN: rng.permutation(poses[unknown])[:_MOST_UNKNOWN]}
