"""People of any build and clothing: the surface around their joints."""

from dataclasses import dataclass

import numpy as np

from ..body import bones
from ..body import joints as j
from ..common.arrays import Array, crossed, unit
from .rendering import balls, blocks, rods, tagged

# The trunk's sections, from the pelvis up: place along the spine, and half depth, width, height.
_SECTIONS_M = np.array([
    (-0.02, 0.11, 0.165, 0.14), (0.22, 0.105, 0.15, 0.19), (0.47, 0.105, 0.148, 0.19),
    (0.72, 0.112, 0.16, 0.17), (0.93, 0.088, 0.165, 0.11),
])  # fmt: skip
# Radii at each limb's three joints.
_LIMB_RADII_M = np.array([(0.054, 0.042, 0.029)] * 2 + [(0.088, 0.058, 0.04)] * 2)
_LEG_M = bones.ADULT_BONES_M[bones.LEG_BONES[0]].sum()


@dataclass(frozen=True)
class Build:
    """Girths are factors on an average adult's. The rest are metres for an adult, or radians."""

    girth: float = 1.0
    hips: float = 1.0
    belly: float = 0.0
    bust: float = 0.0
    top: float = 0.005
    sleeves: float = 0.003
    trousers: float = 0.008
    shoulder_rise: float = 0.015
    stoop: float = 0.0
    head: float = 1.0
    gaze: float = 0.0
    hair: float = 0.0
    dark_hair: bool = False
    hand: float = 0.16
    skirt: float = 0.0
    backpack: float = 0.0
    coat: float = 0.0

    @classmethod
    def random(cls, rng: np.random.Generator) -> "Build":
        def sometimes(chance: float, low: float, high: float) -> float:
            return rng.uniform(low, high) if rng.random() < chance else 0.0

        coat = sometimes(0.25, 0.05, 0.45)
        top = rng.uniform(0, 0.015) + sometimes(0.9 if coat else 0.3, 0.005, 0.035)
        return cls(
            girth=rng.triangular(0.8, 1.0, 1.35), hips=rng.uniform(0.92, 1.12),
            belly=sometimes(0.3, 0, 0.06), bust=sometimes(0.4, 0.01, 0.05), top=top,
            sleeves=top * rng.uniform(0.3, 1), trousers=rng.uniform(0, 0.025),
            shoulder_rise=rng.uniform(0, 0.045), stoop=rng.normal(0, 0.015),
            head=rng.uniform(0.92, 1.15), gaze=rng.normal(0, 0.4), hair=sometimes(0.35, 0.03, 0.28),
            dark_hair=rng.random() < 0.25, hand=rng.uniform(0.1, 0.19),
            skirt=sometimes(0.12, 0.15, 0.6), backpack=sometimes(0.06, 0.06, 0.11), coat=coat,
        )  # fmt: skip


_AVERAGE = Build()


def flesh(joints: Array, build: Build = _AVERAGE) -> Array:
    """The solids of one body, in the joints' own frame."""
    size = np.linalg.norm(np.diff(joints[j.LIMBS[2:]], axis=1), axis=2).sum() / 2 / _LEG_M
    pelvis = joints[j.HIPS].mean(axis=0)
    heights = _SECTIONS_M[:, :1].clip(0, 1)
    shoulders, hips = (unit(joints[left] - joints[right]) for left, right in (j.SHOULDERS, j.HIPS))
    frames = _frames(heights * shoulders + (1 - heights) * hips, joints[j.NECK] - pelvis)
    trunk, head = (
        _trunk(joints, pelvis, frames, build, size),
        _head(joints, frames[-1], build, size),
    )
    return np.concatenate([*trunk, *head, *_limbs(joints, frames, build, size)])


def _trunk(joints: Array, pelvis: Array, frames: Array, build: Build, size: float) -> list[Array]:
    radii = _SECTIONS_M[:, 1:] * (build.girth, build.girth**0.6, 1) + (build.top, build.top, 0)
    radii[:2, 1] *= build.hips
    bellies = build.belly * np.array([0.3, 1, 0.8, 0.2, 0])
    radii[:, 0] += bellies / 2
    ahead = (
        bellies / 2
        + np.array([-0.015, 0.01, 0.015, 0.01, 0])
        - build.stoop * np.array([0, 0.7, 1, 0.7, 0])
    )
    centres = pelvis + _SECTIONS_M[:, :1] * (joints[j.NECK] - pelvis)
    centres += size * ahead[:, None] * frames[:, 0]
    solids, chest = [balls(centres, size * radii, frames)], frames[3]
    if build.bust:
        places = size * np.array([(radii[3, 0] - 0.075 + build.bust, y, 0) for y in (-0.06, 0.06)])
        solids.append(balls(centres[3] + places @ chest, size * 0.075))
    if build.backpack:
        place = centres[3] - size * np.array([radii[3, 0] + build.backpack, 0, 0.06]) @ chest
        solids.append(blocks(place, size * np.array([build.backpack, 0.14, 0.2]), chest))
    if build.coat:  # It hangs straight from the chest.
        hem = pelvis - size * build.coat * frames[0, 2]
        coat = rods(centres[3], hem, 1, 1.15)
        coat[0, 1:3] = size * 1.1 * radii[3, :2, None] * frames[2, :2]
        solids.append(coat)
    knees = joints[[j.LEFT_KNEE, j.RIGHT_KNEE]].mean(axis=0) - pelvis
    if build.skirt and knees @ frames[0, 2] < -0.3 * size:
        hem = pelvis + unit(knees) * build.skirt * size
        solids.append(
            rods(centres[1], hem, size * radii[1, :2].mean(), size * (radii[0, 1] + 0.04))
        )
    return solids


def _head(joints: Array, chest: Array, build: Build, size: float) -> list[Array]:
    head, neck, scale = joints[j.HEAD], joints[j.NECK], build.head * size**0.4
    frame = _frames(np.cos(build.gaze) * chest[1] - np.sin(build.gaze) * chest[0], head - neck)
    # The skull, the jaw, the nose, and then the hair.
    places = [
        (0, 0, 0.005),
        (0.035, 0, -0.05),
        (0.095, 0, -0.02),
        (-0.022, 0, 0.035 - build.hair / 2),
    ]
    radii = [(0.095, 0.076, 0.1), (0.06, 0.058, 0.068), (0.02, 0.016, 0.025)]
    radii.append((0.088, 0.08 + build.hair / 6, 0.08 + build.hair / 2))
    parts = balls(head + scale * np.array(places) @ frame, scale * np.array(radii), frame)
    nape = neck + size * (0.04 + build.shoulder_rise) * chest[2]
    tips = joints[j.SHOULDERS] + size * build.shoulder_rise * chest[2]
    return [
        tagged(parts, (1, 1, 1, -1 if build.dark_hair else 1)),
        rods(neck, head - 0.02 * frame[0], size * 0.06 * build.girth, size * 0.052),
        rods(nape, tips, size * (0.055 + build.top), size * (0.045 + build.top)),
    ]


def _limbs(joints: Array, frames: Array, build: Build, size: float) -> list[Array]:
    points = joints[j.LIMBS]
    points[:2, 0] += size * build.shoulder_rise * frames[-1, 2]
    cloth = np.array([build.sleeves, build.trousers]).repeat(2)[:, None]
    radii = size * (_LIMB_RADII_M * build.girth**0.8 + cloth)
    ends = unit(points[:, 2] - points[:, 1])
    hands = _frames(frames[-1, 0] + np.sin(3 * build.gaze) * frames[-1, 1], ends[:2])
    feet = _frames(frames[0, 1] + np.array([[-0.2], [0.2]]) * frames[0, 0], -ends[2:])
    fist = 0.19 - build.hand
    starts, stops = points[:, :2].reshape(-1, 3), points[:, 1:].reshape(-1, 3)
    palms = points[:2, 2] + size * 0.45 * build.hand * ends[:2]
    soles = points[2:, 2] + size * np.array([0.06, 0, -0.045]) @ feet
    return [
        balls(points.reshape(-1, 3), radii.reshape(-1, 1)),
        rods(starts, stops, radii[:, :2].ravel(), radii[:, 1:].ravel()),
        balls(palms, size * np.array([0.022 + fist / 4, 0.046, build.hand / 2]), hands),
        balls(soles, size * np.array([0.135, 0.05, 0.045]), feet),
    ]


def _frames(left: Array, up: Array) -> Array:
    """Rows ahead, left and up, of which `up` is kept."""
    up = unit(up + 1e-6)
    ahead = unit(crossed(left, up) + 1e-6)
    return np.stack(np.broadcast_arrays(ahead, crossed(up, ahead), up), axis=-2)


def folds(joints: Array, rng: np.random.Generator) -> Array:
    """Lumps along the trunk and the limbs, as of loose cloth, a hood or a scarf."""
    links = j.LINKS[rng.integers(len(j.LINKS), size=(count := rng.integers(1, 14)))]
    starts, ends = joints[links.T]
    scale = np.linalg.norm(joints[j.NECK] - joints[j.TORSO]) / 0.225
    places = starts + rng.uniform(0, 0.8, (count, 1)) * (ends - starts)
    places += scale * rng.normal(0, 0.02, (count, 3))
    radii = scale * rng.uniform((0.03, 0.04, 0.06), (0.07, 0.09, 0.16), (count, 3))
    return balls(places, radii, _frames(rng.normal(size=(count, 3)), ends - starts))
