"""Training examples for the shipped names: real poses and made-up ones, sorted by geometric rules.

Each rule gives a margin that is positive inside the name, in units of about a radian. Poses near a
boundary are left out, so the model decides there. No label comes from a rule.
"""

from collections.abc import Mapping

import numpy as np

from ..body.bones import ADULT_BONES_M, LEG_BONES
from ..body.level import random_tilts, rotations
from ..common.arrays import Array, unit
from .names import ACROSS, AT_FACE, ON_HIP, OUT, RAISED, UNKNOWN
from .parts import POSTURE_BONES, both_arms

_MOST_PER_NAME, _MOST_UNKNOWN = 5000, 15_000
_MARGIN_RAD = 0.05
_THIGH_M, _SHIN_M = ADULT_BONES_M[LEG_BONES[0]]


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
    real = poses[:, POSTURE_BONES]
    upright = np.concatenate([real, alike[np.abs(lean) < 0.5]])
    tilted = real @ random_tilts(len(real), rng)
    toppled = _toppled(rng.permutation(upright)[: count // 2], rng)
    bodies = np.concatenate([real, tilted, alike, toppled])
    return _sorted(bodies, posture_margins(bodies), rng)


def _toppled(bodies: Array, rng: np.random.Generator) -> Array:
    """Laid down in any direction, and some turned right over."""
    axes = unit(rng.normal(size=(len(bodies), 3)) * (1, 1, 0))
    angles = np.where(rng.random(len(bodies)) < 0.8, np.pi / 2, 2.7)
    angles += rng.normal(0, 0.25, len(bodies))
    return bodies @ rotations(axes * angles[:, None])


def _sorted(poses: Array, margins: Mapping[str, Array], rng: np.random.Generator) -> dict:
    examples = {
        name: rng.permutation(poses[margin > _MARGIN_RAD])[:_MOST_PER_NAME]
        for name, margin in margins.items()
    }
    unknown = np.max(list(margins.values()), axis=0) < -_MARGIN_RAD
    return {**examples, UNKNOWN: rng.permutation(poses[unknown])[:_MOST_UNKNOWN]}


def arm_margins(arms: Array) -> dict[str, Array]:
    """`arms` is (T, 2, 3): a left upper arm and forearm, with x ahead, y outwards and z up."""
    (upper_x, upper_y, upper_z), (fore_x, fore_y, fore_z) = arms[:, 0].T, arms[:, 1].T
    x, y, z = arms.mean(axis=1).T  # The wrist from the shoulder, in arm lengths.
    akimbo = _all_of(upper_y - 0.4, -0.3 - upper_z, 0.3 - upper_x, -0.08 - fore_y)
    akimbo = _all_of(akimbo, fore_x + 0.25)
    folded = _all_of(-0.6 - fore_y, 0.5 - fore_x, fore_z + 0.3)
    reach = np.linalg.norm(arms.mean(axis=1), axis=1)
    aloft = np.maximum(reach - 0.7, y - 0.2)
    return {
        RAISED: _all_of(np.maximum(_all_of(z - 0.25, fore_z - 0.5), z - 0.6), aloft),
        OUT: _all_of(y - 0.74, 0.42 - np.abs(z)),
        # Hands that hold a book or a phone meet too, but further ahead.
        ACROSS: _all_of(folded, -0.27 - y, -upper_z, 0.12 - z, x + 0.05, 0.55 - x),
        ON_HIP: _all_of(akimbo, -0.45 - z, 0.33 - np.abs(x + 0.02), y + 0.2),
        AT_FACE: _all_of(z - 0.05, fore_z - 0.45, 0.1 - y, y + 0.55, x + 0.1, 0.62 - reach),
    }


def posture_margins(bodies: Array) -> dict[str, Array]:
    """`bodies` is (T, 5, 3): the spine, then each thigh and shin."""
    spine, thighs, shins = bodies[:, 0], bodies[:, 1::2], bodies[:, 2::2]
    lean = np.arccos(spine[:, 2].clip(-1, 1))
    knees = np.arccos((thighs * shins).sum(axis=2).clip(-1, 1))
    lifts = np.arccos(-thighs[..., 2].clip(-1, 1))
    # Neither leg is straight and underneath.
    low = np.maximum(knees - 0.75, lifts - 0.85).min(axis=1)
    # Whether the weight is behind the feet, so that a seat must carry it.
    ahead, _, down = (_THIGH_M * thighs + _SHIN_M * shins).mean(axis=1).T
    seated = 2 * (ahead - 0.2 * spine[:, 0] - np.interp(-down, (0.4, 0.55), (0.19, 0.13)))
    # Feet or knees are under the body, which tells bending from lying.
    shins_down = np.minimum(-0.6 - shins[..., 2].mean(axis=1), spine[:, 0])
    propped = np.maximum(1.0 - lifts.mean(axis=1), shins_down)
    # Nobody can bend or crouch backwards, or stand with their feet far ahead.
    seated = np.maximum(seated, _all_of(-0.12 - spine[:, 0], lifts.mean(axis=1) - 0.2))
    low = np.maximum(low, _all_of(-0.55 - spine[:, 0], lifts.mean(axis=1) - 0.15))
    # Slack knees are no crouch.
    low = np.minimum(low, np.maximum(3 * (0.76 + down / (_THIGH_M + _SHIN_M)), seated - 0.2))
    return {
        "standing": _all_of(0.65 - lean, -low),
        "sitting": _all_of(low, seated, 1.15 - lean),
        "crouching": _all_of(low, -seated, 1.05 - lean, 2.2 - lifts.mean(axis=1)),
        "bending": _all_of(lean - 0.65, np.maximum(-low, lean - 1.05), propped, spine[:, 0] + 0.3),
        "lying": _all_of(lean - 1.1, 2.1 - lean, -propped),
    }


def _all_of(*margins: Array) -> Array:
    return np.min(margins, axis=0)
