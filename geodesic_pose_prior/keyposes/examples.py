"""Training examples for the shipped names: real and made-up poses, sorted by geometric rules.

Each rule gives a margin that is positive inside the name. Poses near a boundary are left out,
so the model decides there.
"""

from collections.abc import Mapping

import numpy as np

from ..arrays import Array, unit
from ..body import bones
from ..body.level import random_tilts
from .names import OUT, RAISED, UNKNOWN

# Rows of a pose's twelve directions.
LEFT_ARM, RIGHT_ARM = np.subtract([bones.LEFT_ARM, bones.RIGHT_ARM], 1)
TRUNK_AND_LEGS = np.subtract([bones.SPINE, *bones.LEFT_LEG, *bones.RIGHT_LEG], 1)

_MOST_PER_NAME, _MOST_UNKNOWN = 2500, 7500
_MARGIN = 0.06


def both_arms(poses: Array) -> Array:
    """(..., 12, 3) to (..., 2, 2, 3): the left arm, and the right one mirrored to look like it."""
    return np.stack([poses[..., LEFT_ARM, :], poses[..., RIGHT_ARM, :] * [1, -1, 1]], axis=-3)


def arm_examples(poses: Array, rng: np.random.Generator) -> dict[str, Array]:
    upper = unit(rng.normal(size=(40_000, 3)))
    made_up = np.stack([upper, unit(upper + rng.normal(0, 0.7, upper.shape))], axis=1)
    arms = np.concatenate([both_arms(poses).reshape(-1, 2, 3)[:20_000], made_up])
    wrist = arms.mean(axis=1)  # From the shoulder, in arm lengths.
    margins = {
        RAISED: np.minimum(wrist[:, 2] - 0.25, arms[:, 1, 2] - 0.5),
        OUT: np.minimum(wrist[:, 1] - 0.74, 0.42 - np.abs(wrist[:, 2])),
    }
    return _sorted(arms, margins, rng)


def posture_examples(poses: Array, rng: np.random.Generator) -> dict[str, Array]:
    upright = np.array([(0, 0, 1), *[(0, 0, -1)] * 4])
    spread = rng.uniform(0.05, 1.2, (10_000, 1, 1))
    made_up = unit(upright + spread * rng.normal(size=(10_000, 5, 3)))
    real = poses[:20_000, TRUNK_AND_LEGS]
    bodies = np.concatenate([real @ random_tilts(len(real), rng), made_up])
    spine, leg_drops = bodies[:, 0, 2], -bodies[:, 1:, 2].reshape(-1, 2, 2).mean(axis=2)
    return _sorted(bodies, {"standing": np.minimum(spine - 0.76, leg_drops.max(1) - 0.78)}, rng)


def _sorted(poses: Array, margins: Mapping[str, Array], rng: np.random.Generator) -> dict:
    examples = {
        name: rng.permutation(poses[margin > _MARGIN])[:_MOST_PER_NAME]
        for name, margin in margins.items()
    }
    unknown = np.max(list(margins.values()), axis=0) < -_MARGIN
    return {**examples, UNKNOWN: rng.permutation(poses[unknown])[:_MOST_UNKNOWN]}
