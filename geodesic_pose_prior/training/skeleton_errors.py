"""Motion capture as a depth camera's skeleton tracker would report it."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
from scipy.signal import lfilter

from ..body.joints import with_neck_and_torso
from ..common.arrays import Array
from ..recordings.clip import Clip

# Each joint's errors over those of the trunk. They grow along a limb.
_SCALES = np.array([1.2, 1, 1, *[1, 1.5, 2] * 2, *[1, 1.5, 2] * 2])[:, None]
_BIAS_M = 0.015
# From a Kinect v2 to a Kinect v1 at four metres.
_DRIFT_M, _DRIFT_TIME_S = (0.003, 0.012), 0.6
_TREMBLE_M, _TREMBLE_TIME_S = (0.0005, 0.004), 0.03
_TREMBLE_DOF, _TREMBLE_SPEED_M_S = 4, 1.5  # It has heavy tails, and doubles at that speed.


def as_sensed(clips: Iterable[Clip], seed: int = 0) -> list[Clip]:
    """Each through a sensor of its own. A clip that has no steady rate stays as it is."""
    rng = np.random.default_rng(seed)
    return [
        replace(clip, joints=with_sensor_errors(clip.time, clip.joints, rng))
        if len(clip.time) > 1 and np.median(np.diff(clip.time)) > 0
        else clip
        for clip in clips
    ]


def with_sensor_errors(time: Array, joints: Array, rng: np.random.Generator) -> Array:
    """Poses (T, 15, 3) from one random sensor: each joint has a bias, drifts and trembles."""
    step, grade = float(np.median(np.diff(time))), rng.random()
    speeds = np.linalg.norm(np.gradient(np.nan_to_num(joints), step, axis=0), axis=2, keepdims=True)
    drift = _correlated(rng.normal(size=joints.shape), step / _DRIFT_TIME_S)
    tremble = _correlated(rng.standard_t(_TREMBLE_DOF, joints.shape), step / _TREMBLE_TIME_S)
    tremble *= 1 + np.minimum(speeds / _TREMBLE_SPEED_M_S, 2)
    errors = np.interp(grade, (0, 1), _DRIFT_M) * drift
    errors += np.interp(grade, (0, 1), _TREMBLE_M) * tremble
    return with_neck_and_torso(joints + rng.normal(0, _BIAS_M, (15, 3)) + _SCALES * errors)


def _correlated(white: Array, steps_per_time: float) -> Array:
    """e_t = a e_(t-1) + sqrt(1 - a^2) w_t, which keeps the variance of w."""
    a = np.exp(-steps_per_time)
    return lfilter([np.sqrt(1 - a * a)], [1, -a], white, axis=0, zi=a * white[-1:])[0]
