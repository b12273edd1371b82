"""Skeletons from a colour camera's 2D keypoints and the depth that is aligned with them.

The depth at a keypoint is often a hole, the wall behind, or a desk in front. So each of the prior's
components, at a few headings, is conditioned on the keypoints' rays, and then on what the depth
around each joint says, as far as the rest of the body allows.
"""

import math
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .body import bones
from .body import joints as j
from .body.bones import INDEPENDENT_JOINTS
from .body.joints import Skeleton
from .body.level import OPTICAL_UP, level_rotation, rotations, turns
from .common.arrays import Array, crossed, unit
from .common.jit import kernel, subkernel
from .depth.frame import DepthFrame
from .drivers.keypoints import COCO_LIMBS, EARS, EYES, N_COCO, NOSE
from .tracking.prior.pose_prior import PosePrior
from .tracking.state import N_POSITION, N_TRACKED, STATE_LIMBS, STATE_TRUNK

_LEAST_SCORE = 0.3
_KEYPOINT_SIGMA_M, _SURFACE_SIGMA_M, _PLACE_SIGMA_M = 0.04, 0.04, 0.3
_SIZE_SIGMA, _BONE_SIGMA, _TURN_SIGMAS_RAD, _SLACK_M = 0.1, 0.1, (0.08, 0.12, 0.2), 0.025
_SAMPLES, _HEADINGS, _KEPT_HEADINGS = 30_000, turns(np.arange(12) * math.pi / 6), 2
_DEPTHS_M = bones.SKIN_DEPTHS_M[INDEPENDENT_JOINTS]
# For each independent joint: something wider than this is not its part of the body.
_HALF_WIDTHS_M = np.array([0.25, *[0.6, 0.25, 0.2] * 2, *[0.42, 0.35, 0.35] * 2])
_ORDER = np.array([*STATE_TRUNK, *STATE_LIMBS[:, 1:].T.ravel()])
# Where a joint may really be, around its keypoint. All are about equally likely.
_PROBES_M = _KEYPOINT_SIGMA_M * np.array(
    [
        (radius * math.cos(2.4 * n), radius * math.sin(2.4 * n), 0)
        for n, radius in enumerate(np.sqrt(-2 * np.log(1 - np.arange(20) / 20.5)))
    ]
)
_CHEST_SHARES = np.array([(side, down) for side in (0.25, 0.5, 0.75) for down in (0.05, 0.2, 0.35)])
# Densities of a reading, in 1/m: on the joint at best, on something flat, in front, behind, none.
_ON_SKIN, _ON_FLAT, _HIDING, _FREE, _HOLE = 8.0, 0.3, 0.25, 0.003, 0.1
_STEP_M, _REACH_M = 0.03, 1.3
_OFFSETS_M = np.arange(-_REACH_M, _REACH_M, _STEP_M)


class _Gaussians(NamedTuple):
    """Over the independent joints of a body that faces along x, with its neck near the origin."""

    log_weights: Array
    means: Array
    covariances: Array


def lift(
    keypoints: ArrayLike,
    depth: DepthFrame,
    up: ArrayLike = OPTICAL_UP,
    prior: PosePrior | None = None,
    id: int = 1,
) -> Skeleton:
    """One person, in the optical frame.

    `keypoints` are COCO's 17, as a column and a row of `depth`, and optionally a score. One that is
    NaN or scores under 0.3 is not reported. With no depth on them, they are taken to be an adult.
    """
    pixels, scores = _independent(keypoints)
    rays, joints = depth.camera.directions(np.nan_to_num(pixels)), np.full((15, 3), np.nan)
    rays[scores == 0] = np.nan
    confidence = np.zeros(15)
    if not math.isnan(distance := _distance(rays, depth)):
        mixture, level = _gaussians(prior), level_rotation(up)
        likelihoods, neck = _likelihoods(rays, distance, depth), distance * _middle(rays)
        evidence = (rays, neck, distance, likelihoods)
        rough = [_fitted(mixture[0], level.T @ turn, *evidence)[0][0] for turn in _HEADINGS]
        likeliest = _HEADINGS[np.argsort(rough)[-_KEPT_HEADINGS:]]
        fits = (_fitted(mixture[1], level.T @ turn, *evidence) for turn in likeliest)
        logs, bodies = map(np.concatenate, zip(*fits, strict=True))
        weights = np.exp(logs - logs.max())
        joints[INDEPENDENT_JOINTS] = np.tensordot(weights / weights.sum(), bodies, 1) + 0 * rays
        # A detector's score says how well it saw the joint, and any that it kept is usable.
        confidence[INDEPENDENT_JOINTS] = np.where(scores > 0, np.maximum(scores, j.TRUSTED), 0)
        confidence[j.NECK], confidence[j.TORSO] = (
            confidence[j.SHOULDERS].min(),
            confidence[j.TRUNK[1:]].min(),
        )
    return Skeleton(id, j.with_neck_and_torso(joints), confidence)


def _independent(keypoints: ArrayLike) -> tuple[Array, Array]:
    """The pixels and scores of our 13 joints. The head is between the ears, or else on the face."""
    rows = np.array(keypoints, float)
    if rows.shape not in ((N_COCO, 2), (N_COCO, 3)):
        raise ValueError(f"keypoints must have shape (17, 2) or (17, 3), not {rows.shape}")
    scores = rows[:, 2] if rows.shape[1] == 3 else np.ones(N_COCO)
    is_usable = (scores >= _LEAST_SCORE) & (np.abs(rows[:, :2]) < 1e5).all(axis=1)
    rows = np.where(is_usable[:, None], np.column_stack([rows[:, :2], scores.clip(0, 1)]), 0)
    face = [n for n in (EARS if is_usable[EARS].all() else [NOSE, *EYES, *EARS]) if is_usable[n]]
    own = np.vstack([rows[face or [NOSE]].mean(axis=0), rows[COCO_LIMBS.ravel()]])
    return own[:, :2], own[:, 2]


def _middle(rays: Array) -> Array:
    """Towards the neck, or as near to it as is known."""
    known = (own[~np.isnan(own[:, 0])] for own in (rays[STATE_LIMBS[:2, 0]], rays[STATE_TRUNK]))
    return next((own.mean(axis=0) for own in known if len(own)), np.full(3, np.nan))


def _distance(rays: Array, depth: DepthFrame) -> float:
    """The median reading on the upper chest and the head, which are seldom hidden."""
    (left, right), hips = rays[STATE_LIMBS[:2, 0]], rays[STATE_LIMBS[2:, 0]].mean(axis=0)
    side, down = _CHEST_SHARES.T[..., None]
    across = side * left + (1 - side) * right
    chest = across + down * np.nan_to_num(hips - across)
    readings = depth.readings_at(np.vstack([chest, rays[STATE_TRUNK[[0, 0, 0, 1, 2]]]]))
    if np.isnan(readings).all():
        readings = depth.readings_at(rays[STATE_TRUNK, None] + _PROBES_M)
    known = np.sort(readings[~np.isnan(readings)])
    if len(known):
        return float(known[(len(known) - 1) // 2]) + 0.08
    joints = np.full((15, 3), np.nan)
    joints[INDEPENDENT_JOINTS] = rays
    # A bone that is foreshortened seems farther, so the nearer guesses are the better.
    guesses = bones.ADULT_BONES_M / (np.linalg.norm(bones.to_bones(joints)[:-1], axis=1) + 1e-3)
    has_trunk = not np.isnan(_middle(rays)[0]) and not np.isnan(guesses).all()
    return float(np.nanpercentile(guesses, 25)) if has_trunk else math.nan


def _likelihoods(rays: Array, distance: float, depth: DepthFrame) -> Array:
    """(joints, offsets): of the readings around each keypoint, if its joint is at that depth."""
    readings = depth.readings_at(distance * rays[:, None] + _PROBES_M)[:, :, None]
    sides = np.multiply.outer(_HALF_WIDTHS_M, [(-1, 0, 0), (1, 0, 0)])
    beside = depth.readings_at(distance * rays[:, None] + sides)[:, None]
    is_flat = (np.abs(beside.mean(axis=2, keepdims=True) - readings) < 0.05) & (
        np.ptp(beside, axis=2, keepdims=True) < 0.4
    )
    behind = distance + _OFFSETS_M - _DEPTHS_M[:, None, None] - readings
    on_skin = np.where(is_flat, _ON_FLAT, _ON_SKIN) * np.exp(
        -0.5 * (behind / _SURFACE_SIGMA_M) ** 2
    )
    return np.nan_to_num(
        on_skin + np.where(behind > 0, _HIDING, _FREE) + 0 * behind, nan=_HOLE
    ).mean(axis=1)


def _fitted(
    mixture: _Gaussians, axes: Array, rays: Array, neck: Array, distance: float, likelihoods: Array
) -> tuple[Array, Array]:
    """Each component's log evidence and joints, for a body whose `axes` are columns."""
    across = unit(crossed(rays, np.array([0.0, 1, 0])))
    normals = np.stack([across, unit(crossed(rays, across)), 0 * rays + (0, 0, 1)], axis=1)
    # A joint p of the body lies at axes p + neck.
    rows, shifts = normals @ axes, normals @ neck - (0, 0, distance)
    logs, means = _conditioned(mixture.means, mixture.covariances, rows, shifts, likelihoods)
    return logs + mixture.log_weights, means.reshape(-1, N_TRACKED, 3) @ axes.T + neck


@kernel
def _conditioned(
    means: Array, covariances: Array, rows: Array, shifts: Array, likelihoods: Array
) -> tuple[Array, Array]:
    """Assumed-density filtering, one number h p + shift at a time.

    Two say how far each joint is off its ray, and are Gaussian. The third is its depth, whose
    posterior is found on a grid and replaced by a Gaussian of the same mean and variance.
    """
    logs, results = np.zeros(len(means)), means.copy()
    P, gain = np.empty((N_POSITION, N_POSITION), np.float32), np.empty(N_POSITION, np.float32)
    for k in range(len(means)):
        x = results[k]
        P[:] = covariances[k]
        for kind in range(3):
            for joint in _ORDER:
                h, at = rows[joint, kind], 3 * joint
                if np.isnan(h[0]):
                    continue
                for index in range(N_POSITION):
                    gain[index] = (
                        h[0] * P[at, index] + h[1] * P[at + 1, index] + h[2] * P[at + 2, index]
                    )
                mean = h[0] * x[at] + h[1] * x[at + 1] + h[2] * x[at + 2] + shifts[joint, kind]
                variance = h[0] * gain[at] + h[1] * gain[at + 1] + h[2] * gain[at + 2]
                log, step, loss = (
                    _on_grid(mean, variance, likelihoods[joint])
                    if kind == 2
                    else _on_ray(mean, variance)
                )
                logs[k] += log
                for row in range(N_POSITION):
                    x[row] += step * gain[row]
                    share = np.float32(loss * gain[row])
                    for column in range(N_POSITION):
                        P[row, column] -= share * gain[column]
    return logs, results


@subkernel
def _on_ray(mean: float, variance: float) -> tuple[float, float, float]:
    """The log evidence, and the factors of P h in the new mean and of P h h' P in the new P.

    Far from the prior the noise is taken as smaller, since an odd pose is likelier than a wild
    keypoint, and a raised hand must not be pulled down.
    """
    total = variance + _KEYPOINT_SIGMA_M**2
    surprise = mean * mean / total
    log, total = (
        -0.5 * (surprise + math.log(total)),
        variance + _KEYPOINT_SIGMA_M**2 / (1 + surprise / 9),
    )
    return log, -mean / total, 1 / total


@subkernel
def _on_grid(mean: float, variance: float, likelihoods: Array) -> tuple[float, float, float]:
    """The same, for a likelihood of any shape."""
    total, first, second, reach = 1e-9, 0.0, 1e-9 * variance, 4 * math.sqrt(variance) + _STEP_M
    for index in range(len(likelihoods)):
        gap = index * _STEP_M - _REACH_M - mean
        if abs(gap) < reach:
            weight = likelihoods[index] * math.exp(-0.5 * gap * gap / variance)
            total, first, second = total + weight, first + weight * gap, second + weight * gap * gap
    shift = first / total
    left = min(max(second / total - shift * shift, _STEP_M**2 / 4), variance)
    return math.log(total / math.sqrt(variance)), shift / variance, (variance - left) / variance**2


@lru_cache(maxsize=2)
def _gaussians(prior: PosePrior | None) -> tuple[_Gaussians, _Gaussians]:
    """One for all poses, and one for each component, over bodies of any size and slight tilt."""
    rng, poses = np.random.default_rng(0), (prior or PosePrior.load()).pose_mixture
    evenly = replace(poses, weights=np.full(len(poses), 1 / len(poses)))
    directions, owners = evenly.sample(_SAMPLES, rng)
    sizes = rng.normal(1, _SIZE_SIGMA, (_SAMPLES, 1)) * rng.normal(1, _BONE_SIGMA, (_SAMPLES, 12))
    joints = bones.posed(directions.reshape(_SAMPLES, -1, 3), sizes * bones.ADULT_BONES_M)
    joints = (joints - joints[:, [j.NECK]]) @ rotations(
        rng.normal(0, _TURN_SIGMAS_RAD, (_SAMPLES, 3))
    )
    rows = joints[:, INDEPENDENT_JOINTS].reshape(_SAMPLES, -1)
    loose = np.tile(_PLACE_SIGMA_M**2 * np.eye(3), (N_TRACKED, N_TRACKED)) + _SLACK_M**2 * np.eye(
        N_POSITION
    )

    def fitted(groups: list[Array], weights: Array) -> _Gaussians:
        covariances = np.array([np.cov(own.T) + loose for own in groups], np.float32)
        return _Gaussians(
            np.log(weights), np.array([own.mean(axis=0) for own in groups]), covariances
        )

    return fitted([rows], np.ones(1)), fitted(
        [rows[owners == k] for k in range(len(poses))], poses.weights
    )


def warm_up() -> None:
    """Run every kernel once, so that no real frame waits for compilation."""
    lift(np.ones((N_COCO, 2)), DepthFrame(np.ones((3, 3)), np.eye(3)))
