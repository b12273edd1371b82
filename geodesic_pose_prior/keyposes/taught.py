"""Poses that a user has named: each is one or more takes, matched within tolerances."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..body.bones import AT_EASE, LEG_BONES, N_BONES, pose_directions
from ..body.joints import JOINTS
from ..common.arrays import Array
from ..common.jit import kernel
from ..common.linalg import distance
from ..common.storage import checked
from .names import UNKNOWN
from .ordinary import Ordinary
from .parts import PART_MEANS, part_ends

_MIN_FRAMES = 3
_MAX_WANDER_M = 0.15  # Real hands wander 10 cm while they are held still.

_NARROWEST, _WIDEST = 0.92, 1.15  # Factors on the tolerances below.
_ORDINARY_SHARE, _WARNING_SHARE, _CLEARANCE = 0.01, 0.04, 0.9
_HYSTERESIS = 1.15  # Widens the tolerances of the held pose, so that it cannot flicker.

# For each arm, each leg and the spine. A part distinct from standing at ease makes the pose.
# It must be seen, be close to the take, and be nearer to it than to ease. The others may be loose.
_DISTINCT_RAD = np.array([0.6, 0.6, 0.45, 0.45, 0.4])
_CLOSE_RAD = np.array([0.8, 0.8, 0.8, 0.8, 0.5])
_LOOSE_RAD = np.array([1.0, 1.0, 0.6, 0.6, 0.45])
_CLOSE_SHARE, _WIDEST_RAD = 0.5, 0.95  # The further from ease, the more people differ.
_WRIST_TOLERANCE_ARMS = 0.6  # Keeps a Y apart from a T, however far both are from ease.
_DISTINCT_STANCE_RAD = 0.45


def held_pose(joints: Array) -> Array:
    """The one pose (12, 3) of level joints (T, 15, 3); NaN for bones that are mostly unseen."""
    seen = np.isfinite(joints[..., 0]).sum(axis=0) >= max(_MIN_FRAMES, len(joints) / 2)
    middle = np.full((15, 3), np.nan)
    middle[seen] = np.nanmedian(joints[:, seen], axis=0) if seen.any() else np.nan
    pose = pose_directions(middle[None])[0]
    if np.isnan(part_angles(pose, AT_EASE)[:4]).all():
        raise ValueError(f"a pose needs {_MIN_FRAMES} frames or more, with a whole limb in view")
    wander = np.nanpercentile(np.linalg.norm(joints - middle, axis=2)[:, seen], 90, axis=0)
    if wander.max() > _MAX_WANDER_M:
        joint = np.array(JOINTS)[seen][wander.argmax()]
        raise ValueError(f"the pose was not held still: {joint} strayed {wander.max():.2f} m")
    return pose


class Take(NamedTuple):
    """One pose (12, 3). A counter-example shows what the name does not mean."""

    name: str
    pose: Array
    is_counter: bool = False


@dataclass(frozen=True, eq=False)
class TaughtPoses:
    ordinary: Ordinary
    takes: tuple[Take, ...] = ()

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(own.name for own in self.takes if not own.is_counter)

    def with_take(self, take: Take) -> "TaughtPoses":
        return replace(self, takes=(*self.takes, take))

    def without(self, name: str) -> "TaughtPoses":
        return replace(self, takes=tuple(own for own in self.takes if own.name != name))

    def is_ordinary(self, pose: Array) -> bool:
        return self._ordinary_misfit(pose, _WARNING_SHARE) < _NARROWEST

    def read(self, pose: Array, held: str | None = None) -> tuple[str, float]:
        """The nearest take's name and a confidence; `unknown` if none is near enough."""
        if not self.takes:
            return UNKNOWN, 0.0
        fits, rows = [], [*zip(self.takes, self._limits, *misfits(self._poses, pose), strict=True)]
        for take, limit, worst, squares in rows:
            slack = _HYSTERESIS if take.name == held else 1.0
            if worst < slack * limit and not take.is_counter:
                confidence = float(1 - (worst / slack / limit) ** 2 / 2)
                fits.append((squares / slack**2, take.name, confidence))
        if not fits:
            return UNKNOWN, 0.0
        nearest, name, confidence = min(fits)
        is_vetoed = any(t.is_counter and t.name == name and s < nearest for t, _, _, s in rows)
        return (UNKNOWN, 0.0) if is_vetoed else (name, confidence)

    def to_arrays(self) -> dict[str, Array]:
        return {
            "names": np.array([own.name for own in self.takes], str),
            "poses": np.nan_to_num(self._poses),
            "counters": np.array([own.is_counter for own in self.takes], bool),
        }

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array], ordinary: Ordinary) -> "TaughtPoses":
        names = arrays["names"].astype(str).tolist()
        poses = checked(arrays, "poses", (len(names), N_BONES, 3))
        poses = np.where(poses.any(axis=2, keepdims=True), poses, np.nan)
        counters = map(bool, checked(arrays, "counters", (len(names),)))
        return cls(ordinary, tuple(map(Take, names, poses, counters)))

    def _ordinary_misfit(self, pose: Array, share: float = _ORDINARY_SHARE) -> float:
        """That which only this share of ordinary poses come within."""
        worsts = sorted(misfits(pose[None], own)[0][0] for own in self.ordinary.poses)
        return float(worsts[int(share * len(worsts))])

    @cached_property
    def _poses(self) -> Array:
        return np.reshape([own.pose for own in self.takes], (-1, N_BONES, 3))

    @cached_property
    def _limits(self) -> list[float]:
        """On each take's misfit. The further it is from ordinary activity, the wider."""
        free = (_CLEARANCE * self._ordinary_misfit(own.pose) for own in self.takes)
        return [min(max(misfit, _NARROWEST), _WIDEST) for misfit in free]


@kernel
def misfits(takes: Array, pose: Array) -> tuple[Array, Array]:
    """For each take, max angle / tolerance and sum angle^2, over the parts."""
    worst, squares = np.zeros(len(takes)), np.zeros(len(takes))
    from_ease, ends = part_angles(pose, AT_EASE), part_ends(pose)
    for index, take in enumerate(takes):
        angles, departures = part_angles(take, pose), part_angles(take, AT_EASE)
        for part, angle in enumerate(angles):
            distinct = departures[part] > _DISTINCT_RAD[part]
            if np.isnan(angle):
                worst[index] = np.inf if distinct else worst[index]
                continue
            close = min(max(_CLOSE_SHARE * departures[part], _CLOSE_RAD[part]), _WIDEST_RAD)
            limit = min(close, 1.1 * from_ease[part] + 1e-6) if distinct else _LOOSE_RAD[part]
            worst[index] = max(worst[index], angle / limit)
            squares[index] += angle**2
        wrists = part_ends(take)
        for arm in (0, 1):
            if departures[arm] > _DISTINCT_RAD[arm] and not np.isnan(angles[arm]):
                worst[index] = max(
                    worst[index], distance(wrists[arm], ends[arm]) / _WRIST_TOLERANCE_ARMS
                )
        # Feet apart is a small angle for each leg, but plain from one leg to the other.
        subtle = departures[2] <= _DISTINCT_RAD[2] and departures[3] <= _DISTINCT_RAD[3]
        if subtle and _stance_gap(take, AT_EASE) > _DISTINCT_STANCE_RAD:
            share = _stance_gap(pose, take) / (_stance_gap(pose, AT_EASE) + 1e-6)
            worst[index] = np.inf if np.isnan(share) else max(worst[index], share)
    return worst, squares


@kernel
def part_angles(first: Array, second: Array) -> Array:
    """(5,): sqrt(mean arccos(a . b)^2) over each part's bones; NaN where one is unseen."""
    squares = np.zeros(len(PART_MEANS))
    for part, bone in np.ndindex(PART_MEANS.shape):
        if PART_MEANS[part, bone] > 0:
            cosine = 0.0
            for axis in range(3):
                cosine += first[bone, axis] * second[bone, axis]
            squares[part] += PART_MEANS[part, bone] * np.arccos(cosine * (1 - 1e-9)) ** 2
    return np.sqrt(squares)


@kernel
def _stance_gap(first: Array, second: Array) -> float:
    """|(a_left - a_right) - (b_left - b_right)|: how two poses differ in the parting of legs."""
    squares = 0.0
    for step, axis in np.ndindex(2, 3):
        left, right = LEG_BONES[0, step], LEG_BONES[1, step]
        squares += (
            first[left, axis] - first[right, axis] - second[left, axis] + second[right, axis]
        ) ** 2
    return math.sqrt(squares)
