"""Where one camera is in another's frame, from one person who walks before both."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from ..body import joints as j
from ..body.bones import INDEPENDENT_JOINTS
from ..body.placement import Placement
from ..common.arrays import Array

GOOD_M, GOOD_RAD = 0.03, math.radians(1)

_MIN_SECONDS, _LONGEST_GAP_S, _BLOCK_S, _MAX_FRAMES = 5.0, 0.25, 1.0, 900
_MAX_LAG_S, _BIASES_M = 0.5, np.linspace(-0.06, 0.06, 25)
_MIN_SPREAD_M, _MAX_MISFIT_M, _ROBUST_M = 0.3, 0.12, 0.04
_REFUSED_BEYOND = 3  # Times what is good.
_AXIS = [j.HEAD, j.NECK, j.TORSO]
_HALVES = [[j.HEAD, *j.LIMBS[:2].ravel()], j.LIMBS[2:].ravel().tolist()]
_WALK_MORE = "walk about for 20 s, over as much as possible of the floor that both cameras see"


class Walk(NamedTuple):
    """One camera's frames in which there is just one person, with NaN for untrusted joints."""

    time: Array
    joints: Array

    @classmethod
    def of(cls, frames: Sequence[tuple[float, Sequence[j.Skeleton]]]) -> "Walk":
        alone = {stamp: own[0] for stamp, own in frames if len(own) == 1}
        joints = [
            np.where(alone[t].confidence[:, None] < j.TRUSTED, np.nan, alone[t].joints)
            for t in sorted(alone)
        ]
        return cls(np.array(sorted(alone)), np.reshape(joints, (-1, 15, 3)))

    def at(self, times: Array) -> Array:
        after = np.searchsorted(self.time, times).clip(1, len(self.time) - 1)
        span = self.time[after] - self.time[after - 1]
        share = (times - self.time[after - 1]) / span
        share[(share < 0) | (share > 1) | (span > _LONGEST_GAP_S)] = np.nan
        before = self.joints[after - 1]
        return before + share[:, None, None] * (self.joints[after] - before)


class Calibration(NamedTuple):
    """The second camera in the first's frame. The errors are bounds that hold 19 times in 20.

    `lag` is the seconds by which its stamps are later, and `misfit` the joints' median gap.
    """

    placement: Placement
    position_error: float
    rotation_error: float
    lag: float
    misfit: float
    seconds: float


def calibrate(first: Walk, second: Walk) -> Calibration:
    """Raises `ValueError` for a walk that cannot fix it."""
    if min(len(first.time), len(second.time)) < 2:
        raise ValueError("a camera never saw just one person; only one may be in view")
    step = len(first.time) // _MAX_FRAMES + 1
    time, target = first.time[::step], first.joints[::step]
    is_shared = ~np.isnan(second.at(time) + target)[:, j.NECK, 0]
    seconds = is_shared.sum() * step * float(np.median(np.diff(first.time)))
    if seconds < _MIN_SECONDS:
        raise ValueError(
            f"the cameras saw one person together for {seconds:.1f} s; "
            f"check that their clocks agree, and {_WALK_MORE}"
        )
    if target[is_shared, j.NECK].std(axis=0).max() < _MIN_SPREAD_M:
        raise ValueError(f"the person kept to one place; {_WALK_MORE}")

    def trunk_fit(lag: float) -> tuple[Placement, float]:
        return _fit(second.at(time + lag)[:, _AXIS], target[:, _AXIS])

    lag = min(np.linspace(-_MAX_LAG_S, _MAX_LAG_S, 21), key=lambda own: trunk_fit(own)[1])
    lag = min(lag + np.linspace(-0.03, 0.03, 13), key=lambda own: trunk_fit(own)[1])
    source = _with_same_sides(second.at(time + lag), target, trunk_fit(lag)[0])
    source, target = source[:, INDEPENDENT_JOINTS], target[:, INDEPENDENT_JOINTS]
    bias = min(
        _BIASES_M,
        key=lambda b: _fit(_farther(source, b), _farther(target, b))[1] * (1 + 10 * b * b),
    )
    source, target = _farther(source, bias), _farther(target, bias)
    placement, misfit = _fit(source, target)
    if misfit > _MAX_MISFIT_M:
        raise ValueError(
            f"the two skeletons are {misfit:.2f} m apart at best; is it one person, "
            "are the clocks within 0.5 s, and is neither image mirrored?"
        )
    shift, turn = _errors(time, source, target, placement)
    if shift > _REFUSED_BEYOND * GOOD_M or turn > _REFUSED_BEYOND * GOOD_RAD:
        raise ValueError(
            f"this walk leaves {shift:.2f} m and {math.degrees(turn):.1f} degrees open; "
            f"{_WALK_MORE}"
        )
    return Calibration(placement, shift, turn, float(lag), misfit, seconds)


def _fit(source: Array, target: Array) -> tuple[Placement, float]:
    """Kabsch's fit, with Cauchy's loss so that glitches count for little; and its misfit."""
    known = ~np.isnan(source + target)[..., 0]
    source, target = source[known], target[known]
    if len(source) < 9:
        return Placement(np.eye(3), np.zeros(3)), math.inf
    weights = np.ones(len(source))
    for _ in range(8):
        here, there = (np.average(own, axis=0, weights=weights) for own in (source, target))
        rotation = Rotation.align_vectors(target - there, source - here, weights)[0].as_matrix()
        placement = Placement(rotation, there - rotation @ here)
        gaps = np.linalg.norm(placement.outward(source) - target, axis=1)
        weights = 1 / (1 + (gaps / _ROBUST_M) ** 2)
    return placement, float(np.median(gaps))


def _farther(joints: Array, metres: float) -> Array:
    """Detectors put joints too near or too far, which would pass for a shift of the camera."""
    return joints * (1 + metres / np.linalg.norm(joints, axis=-1, keepdims=True))


def _with_same_sides(source: Array, target: Array, rough: Placement) -> Array:
    """A camera that sees somebody from behind often exchanges left and right."""
    result = source.copy()
    for half in _HALVES:
        options = source[:, half], source[:, j.OTHER_SIDE[half]]
        gaps = (np.linalg.norm(rough.outward(own) - target[:, half], axis=2) for own in options)
        kept, swapped = (np.fmin(own, 0.3).sum(axis=1) for own in gaps)
        result[:, half] = np.where((swapped < kept)[:, None, None], options[1], options[0])
    return result


def _errors(time: Array, source: Array, target: Array, best: Placement) -> tuple[float, float]:
    """By a bootstrap over whole seconds, since a sensor's errors last."""
    rng, shifts, turns = np.random.default_rng(0), [], []
    blocks = np.array_split(
        np.arange(len(time)), min(max(int(np.ptp(time) / _BLOCK_S), 2), len(time))
    )
    for _ in range(40):
        rows = np.concatenate([blocks[n] for n in rng.integers(len(blocks), size=len(blocks))])
        other, _ = _fit(source[rows], target[rows])
        shifts.append(math.dist(other.position, best.position))
        turns.append(Rotation.from_matrix(other.rotation @ best.rotation.T).magnitude())
    return 2 * math.sqrt(np.mean(np.square(shifts))), 2 * math.sqrt(np.mean(np.square(turns)))
