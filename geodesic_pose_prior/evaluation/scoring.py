"""How a track is scored against motion capture."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from ..body.joints import LIMBS
from ..body.person import HORIZON_S, Person
from ..common.arrays import Array

LIMB_JOINTS = LIMBS.ravel()
SETTLING_S = 1.0

CHI_SQUARED_95 = 7.815
_SMOOTHING_S = 0.05


class Trace(NamedTuple):
    """One person's output in each frame, NaN where there was none."""

    joints: Array
    forecasts: Array
    covariances: Array

    @classmethod
    def of(cls, frames: Iterable[list[Person]], count: int) -> "Trace":
        """Of one person's tracks, the newest is the live one."""
        trace = cls(*(np.full((count, 15, *shape), np.nan) for shape in ([3], [3], [3, 3])))
        for frame, people in enumerate(frames):
            for person in people[-1:]:
                trace.joints[frame], trace.forecasts[frame] = person.joints, person.at_horizon
                trace.covariances[frame] = person.covariance
        return trace


def or_raw(output: Array, raw: Array) -> Array:
    """A frame with no output scores as the raw input."""
    return np.where(np.isnan(output), raw, output)


def errors(time: Array, output: Array, truth: Array, faulty: Array | None = None) -> Array:
    """Error vectors (T, 12, 3) of the limb joints, NaN in the first second.

    Markers and sensors place a joint differently, so each joint's constant offset is removed. It
    is found from the frames that are not `faulty` (T, 15).
    """
    error = output - truth
    error[time - time[0] < SETTLING_S - 1e-6] = np.nan
    usable = ~np.isnan(error) if faulty is None else ~np.isnan(error) & ~faulty[..., None]
    offset = np.where(usable, error, 0).sum(axis=0) / np.maximum(usable.sum(axis=0), 1)
    return (error - offset)[:, LIMB_JOINTS]


def later(time: Array, truth: Array) -> Array:
    """The truth at the forecast's horizon after each frame."""
    columns = truth.reshape(len(truth), -1).T
    ahead = [np.interp(time + HORIZON_S, time, column, right=np.nan) for column in columns]
    return np.transpose(ahead).reshape(truth.shape)


def smoothed(time: Array, joints: Array) -> Array:
    """A stand-in for the truth: a Gaussian mean over past and future, of what was reported."""
    from scipy.ndimage import gaussian_filter1d

    frames = _SMOOTHING_S * len(time) / max(np.ptp(time), _SMOOTHING_S)
    sums, weights = (
        gaussian_filter1d(x, frames, axis=0)
        for x in (np.nan_to_num(joints), 1.0 - np.isnan(joints))
    )
    return sums / np.where(np.isnan(joints), np.nan, weights)


def lengths(error: Array) -> Array:
    return np.linalg.norm(error, axis=-1)


def jitter(error: Array) -> Array:
    return lengths(np.diff(error, 2, axis=0))


def within_95(error: Array, covariances: Array) -> Array:
    """(T, 12): 1 where the 95% ellipsoid holds the truth, 0 where not, and NaN where unknown."""
    spreads = covariances[:, LIMB_JOINTS]
    known = ~np.isnan(error[..., 0] + spreads[..., 0, 0])
    whitened = np.linalg.solve(spreads[known], error[known][..., None])[..., 0]
    result = np.full(known.shape, np.nan)
    result[known] = (whitened * error[known]).sum(axis=-1) < CHI_SQUARED_95
    return result
