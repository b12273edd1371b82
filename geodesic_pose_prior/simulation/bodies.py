"""People of any pose and build: their joints, and the surface around those."""

from dataclasses import dataclass

import numpy as np

from ..body import bones
from ..body import joints as j
from ..body.joints import LIMBS, mirrored
from ..common.arrays import Array, crossed, unit
from .rendering import balls, blocks, rods, tagged

_TYPES_OF_BONE = np.array([0, 1, 2, 3, 4, 5, 4, 5, 6, 7, 6, 7])

# A left upper arm and forearm, with x ahead, y outwards and z up.
_DELIBERATE_ARMS = np.array([
    ((0.25, 0.5, 0.85), (0.15, 0.05, 1)),  # Raised.
    ((0.3, 0.9, -0.2), (0.15, 0.1, 1)),  # Raised from the elbow.
    ((0.03, 1, 0), (0.1, 1, 0.03)),  # Out.
    ((1, 0.2, -0.1), (1, 0, 0.1)),  # Ahead.
    ((0.45, 0, -0.9), (0.25, -1, 0.2)),  # Crossed.
    ((-0.2, 0.7, -0.7), (0.3, -0.6, -0.7)),  # On the hip.
    ((0.35, 0.1, -1), (0.5, -0.55, 0.7)),  # Before the chest.
    ((0.8, 0.25, -0.35), (0.15, -0.35, 1)),  # Before the face.
    ((0.3, 0.85, 0.5), (0, -0.7, 0.7)),  # Over the head.
    ((0.3, 0.15, -1), (1, -0.3, 0)),  # At a desk.
])  # fmt: skip

# The trunk's sections, from the pelvis up: place along the spine, and half depth, width, height.
_SECTIONS_M = np.array([
    (-0.02, 0.11, 0.165, 0.14), (0.22, 0.105, 0.15, 0.19), (0.47, 0.105, 0.148, 0.19),
    (0.72, 0.112, 0.16, 0.17), (0.93, 0.088, 0.165, 0.11),
])  # fmt: skip
# Radii at each limb's three joints.
_LIMB_RADII_M = np.array([(0.054, 0.042, 0.029)] * 2 + [(0.088, 0.058, 0.04)] * 2)
_LEG_M = bones.ADULT_BONES_M[bones.LEG_BONES[0]].sum()


def rarities(directions: Array) -> Array:
    """Odds for poses (T, 12, 3): half go by how often a pose occurs, and half favour rare ones."""
    ends = bones.posed(directions)[:, LIMBS[:, 2]].reshape(len(directions), -1)
    _, cell, counts = np.unique(
        np.rint(ends / 0.3), axis=0, return_inverse=True, return_counts=True
    )
    upright = np.where(directions[:, 0, 2] > 0.6, 1, 0.25)
    rare = upright * counts[cell.ravel()] ** -0.7
    return (rare / rare.sum() + upright / upright.sum()) / 2


class Poses:
    """`directions` (T, 12, 3) are real poses without their heading."""

    def __init__(self, directions: Array) -> None:
        self._directions, self._edges = directions, np.cumsum(rarities(directions))

    def draw(self, rng: np.random.Generator) -> tuple[Array, bool]:
        """Joints that face along x, with the pelvis at the origin, and whether they need a seat."""
        pose, is_seated = self._real(rng), rng.random() < 0.22
        if is_seated:
            pose = _seated(pose, rng)
        if pose[0, 2] > 0.8:
            alike = _made_up_arm(rng) if rng.random() < 0.12 else None
            for arm, side in zip(bones.ARM_BONES, ((1, 1, 1), (1, -1, 1)), strict=True):
                chance = rng.random()
                if alike is not None:
                    pose[arm] = alike * side
                elif chance < 0.2:
                    pose[arm] = _made_up_arm(rng) * side
                elif chance < 0.33 and (other := self._real(rng))[0, 2] > 0.9:
                    pose[arm] = other[arm]
                elif is_seated and chance < 0.7:
                    pose[arm] = (_DELIBERATE_ARMS[-1] + rng.normal(0, 0.2, (2, 3))) * side
        size = rng.uniform(0.65, 0.9) if rng.random() < 0.06 else rng.normal(1, 0.055)
        lengths = size * bones.ADULT_BONES_M * rng.normal(1, 0.045, 8)[_TYPES_OF_BONE]
        joints = bones.posed(unit(pose + rng.normal(0, 0.035, pose.shape)), lengths)
        return mirrored(joints) if rng.random() < 0.5 else joints, is_seated

    def _real(self, rng: np.random.Generator) -> Array:
        return self._directions[np.searchsorted(self._edges[:-1], rng.random())].copy()


def _made_up_arm(rng: np.random.Generator) -> Array:
    if rng.random() < 0.6:
        return rng.choice(_DELIBERATE_ARMS) + rng.normal(0, rng.uniform(0.05, 0.25), (2, 3))
    upper = unit(rng.normal((0.5, 0.6, 0), 0.6))
    upper[1] = max(upper[1], -0.5 * max(upper[0], 0))  # Not through the chest.
    return np.array([upper, upper * rng.uniform(0, 1.5) + rng.normal((0.5, -0.2, 0.4), 0.5)])


def _seated(pose: Array, rng: np.random.Generator) -> Array:
    lean = rng.normal(0.03, 0.22)
    pose[:4] = (lean, 0, 1), (lean + rng.uniform(0, 0.4), 0, 1), (0, 1, 0), (0, 1, 0)
    pose[:4] = unit(pose[:4] + rng.normal(0, 0.06, (4, 3)))
    slope, reach = rng.normal(-0.15, 0.15), rng.normal(0.1, 0.4)
    for leg, side in zip(bones.LEG_BONES, (1, -1), strict=True):
        pose[leg] = (
            (1, side * rng.normal(0.15, 0.15), slope),
            (reach + rng.normal(0, 0.2), rng.normal(0, 0.15), -1),
        )
    return pose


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

    @classmethod
    def random(cls, rng: np.random.Generator) -> "Build":
        def sometimes(chance: float, low: float, high: float) -> float:
            return rng.uniform(low, high) if rng.random() < chance else 0.0

        top = rng.uniform(0, 0.015) + sometimes(0.3, 0.005, 0.03)
        return cls(
            girth=rng.triangular(0.8, 1.0, 1.35), hips=rng.uniform(0.92, 1.12),
            belly=sometimes(0.3, 0, 0.06), bust=sometimes(0.4, 0.01, 0.05), top=top,
            sleeves=top * rng.uniform(0.3, 1), trousers=rng.uniform(0, 0.025),
            shoulder_rise=rng.uniform(0, 0.045), stoop=rng.normal(0, 0.015),
            head=rng.uniform(0.92, 1.15), gaze=rng.normal(0, 0.4), hair=sometimes(0.3, 0.03, 0.16),
            dark_hair=rng.random() < 0.25, hand=rng.uniform(0.1, 0.19),
            skirt=sometimes(0.12, 0.15, 0.6), backpack=sometimes(0.06, 0.06, 0.11),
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
