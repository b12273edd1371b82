"""How a track is scored against motion capture."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Array
from ..body.joints import LIMBS
from .layout import HORIZON
from .person import Person

LIMB_JOINTS = LIMBS.ravel()
SETTLING_TIME = 1.0

_CHI_SQUARED_95 = 7.815
_SMOOTHING = 0.05  # Seconds.


@dataclass
class Trace:
    """One person's output in each frame, NaN where there was none."""

    joints: Array
    forecasts: Array
    covariances: Array

    @classmethod
    def empty(cls, frames: int) -> "Trace":
        shapes = (15, 3), (15, 3), (15, 3, 3)
        return cls(*(np.full((frames, *shape), np.nan) for shape in shapes))

    def note(self, frame: int, people: list[Person]) -> None:
        """Of one person's tracks, the newest is the live one."""
        if people:
            person = people[-1]
            self.joints[frame], self.covariances[frame] = person.joints, person.covariance
            self.forecasts[frame] = person.at_horizon


def or_raw(output: Array, raw: Array) -> Array:
    """A frame with no output scores as the raw input."""
    return np.where(np.isnan(output), raw, output)


def errors(time: Array, output: Array, truth: Array, faulty: Array | None = None) -> Array:
    """Error vectors (T, 12, 3) of the limb joints, NaN in the first second.

    Markers and sensors place a joint differently, so each joint's constant offset is removed. It
    is found from the frames that are not `faulty` (T, 15).
    """
    error = output - truth
    error[time - time[0] < SETTLING_TIME - 1e-6] = np.nan
    usable = ~np.isnan(error) if faulty is None else ~np.isnan(error) & ~faulty[..., None]
    offset = np.where(usable, error, 0).sum(axis=0) / np.maximum(usable.sum(axis=0), 1)
    return (error - offset)[:, LIMB_JOINTS]


def later(time: Array, truth: Array) -> Array:
    """The truth at the forecast's horizon after each frame."""
    columns = truth.reshape(len(truth), -1).T
    ahead = [np.interp(time + HORIZON, time, column, right=np.nan) for column in columns]
    return np.transpose(ahead).reshape(truth.shape)


def smoothed(time: Array, joints: Array) -> Array:
    """A stand-in for the truth: a Gaussian mean over past and future, of what was reported."""
    from scipy.ndimage import gaussian_filter1d

    frames = _SMOOTHING * len(time) / max(np.ptp(time), _SMOOTHING)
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
    result[known] = (whitened * error[known]).sum(axis=-1) < _CHI_SQUARED_95
    return result
