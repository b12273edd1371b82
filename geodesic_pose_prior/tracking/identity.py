"""Who somebody is: their build and where they were, by which they are known after an absence."""

import math

import numpy as np

from ..body.bones import N_BONES
from ..common.arrays import Array
from ..common.jit import kernel, subkernel
from .filter.measurement import Measurement
from .state import BONES_FROM_STATE, N_TRACKED, STATE_OTHER_SIDE, STATE_TRUNK

SAME_NATS = 2.5  # In doubt it is a new person: a lost id is cheap, and a stolen one is not.
PERHAPS_NATS = -4.0

_SAME_ID_NATS, _STRAY_NATS = 2.0, 2.0
_REACH_M, _REACH_ACCELERATION_M_S2, _REACH_SPEED_M_S = 0.3, 0.4, 1.2
_VELOCITY_S = 0.19  # No whole number of frames, so that rounding decides nothing.
_MEMORY_FRAMES, _RECENT_FRAMES, _MIN_BONES = 300, 5, 6
_COUNT, _MEAN, _VARIANCE, _RECENT = range(4)  # Of each bone's log length.
# A logistic regression of "the same person" on the four differences in `_likeness`, fitted to
# returns after 0.3 to 3 s in kard, utd_mhad and ui_prmd, against strangers in the same place.
_WEIGHTS, _BIAS_NATS = np.array([-2.5, -1.4, -0.4, -1.1]), -7.7


class Identity:
    """`id` is None until the body has lasted too long to be a ghost. Times are the tracker's."""

    def __init__(self, first: Measurement, time: float) -> None:
        self.id: int | None = None
        self.first_seen, self.first_pose = self._earlier = self._recent = time, first.positions
        self.is_bystander, self.is_static, self._is_anywhere = False, True, False
        self._build = np.zeros((4, N_BONES))
        self.note(first, time)

    @property
    def place(self) -> Array:
        return _centre(self.pose)

    def note(self, measurement: Measurement, time: float) -> None:
        self.driver_id, self.pose = measurement.driver_id, measurement.positions
        self.last_seen = time
        if time - self._recent[0] >= _VELOCITY_S:
            self._earlier, self._recent = self._recent, (time, self.pose)
        self.is_static &= measurement.is_static
        _learn_build(self._build, measurement.positions)

    def take_over(self, later: "Identity") -> None:
        self.driver_id, self.last_seen, self.pose = later.driver_id, later.last_seen, later.pose

    def turn(self, rotation: Array, has_looped: bool) -> None:
        """Follow a change of up. After a loop in time, they could be anywhere."""
        self.pose = self.pose @ rotation
        self._earlier = self._earlier[0], self._earlier[1] @ rotation
        self._is_anywhere |= has_looped

    def _odds_of_reaching(self, place: Array, time: float, slack: float) -> float:
        """In nats, by the distance from the way they were going. Being on it proves nothing."""
        away, (then, pose) = time - self.last_seen, self._earlier
        velocity = (self.place - _centre(pose)) / max(self.last_seen - then, _VELOCITY_S)
        way, offset = away * velocity, place - self.place
        along = min(max(offset @ way / (way @ way + 1e-9), 0.0), 1.0)
        stray = 0.0 if self._is_anywhere else math.dist(offset, along * way)
        usual = _REACH_M + slack + math.hypot(*way) / 3
        if stray > usual + min(_REACH_ACCELERATION_M_S2 * away**2 / 2, _REACH_SPEED_M_S * away):
            return -math.inf
        return -_STRAY_NATS * math.log(max(stray / usual, 1))

    def size_ratio(self, measurement: Measurement) -> float:
        """The log of its size over theirs."""
        return _size_ratio(measurement.positions, self._build)

    def odds_of_being(self, earlier: "Identity", slack: float = 0.0) -> float:
        """In nats. Build alone proves little, so they must also be where the other could be."""
        if earlier.last_seen >= self.first_seen:
            return -math.inf
        place = earlier._odds_of_reaching(_centre(self.first_pose), self.first_seen, slack)
        same_id = _SAME_ID_NATS * (self.driver_id == earlier.driver_id)
        return place + self._likeness(earlier) + same_id

    def _likeness(self, earlier: "Identity") -> float:
        both = (self._build[_COUNT] > 0) & (earlier._build[_COUNT] > 0)
        if not both.any():
            return 0.0
        lengths, (_, mean, variance, recent) = self._build[_MEAN, both], earlier._build[:, both]
        errors = np.abs(lengths - mean)
        differences = (
            math.log(np.log1p(errors**2 / (variance + 0.01**2)).mean() + 0.1),
            np.log(np.minimum(errors, np.abs(lengths - recent)) + 0.005).mean(),
            math.log(abs(np.median(lengths - mean)) + 0.005),
            min(
                _pose_difference(own, earlier.pose)
                for own in (self.first_pose, self.first_pose[STATE_OTHER_SIDE])
            ),
        )
        return float(_WEIGHTS @ differences + _BIAS_NATS)


def _centre(positions: Array) -> Array:
    return np.nanmean(positions[STATE_TRUNK], axis=0)


def _pose_difference(first: Array, second: Array) -> float:
    """The mean log distance between their joints, wherever each of them stands."""
    gaps = np.linalg.norm(first - _centre(first) - second + _centre(second), axis=1)
    gaps = gaps[~np.isnan(gaps)]
    return float(np.log(gaps + 0.01).mean()) if len(gaps) else -2.0


@subkernel
def _log_lengths(positions: Array) -> Array:
    """ln |b| of each bone, or NaN."""
    lengths = np.zeros(N_BONES)
    for bone in range(N_BONES):
        x = y = z = 0.0
        for joint in range(N_TRACKED):
            if BONES_FROM_STATE[bone, joint] != 0:
                x += BONES_FROM_STATE[bone, joint] * positions[joint, 0]
                y += BONES_FROM_STATE[bone, joint] * positions[joint, 1]
                z += BONES_FROM_STATE[bone, joint] * positions[joint, 2]
        lengths[bone] = math.log(math.sqrt(x * x + y * y + z * z) + 1e-3)
    return lengths


@kernel
def _size_ratio(positions: Array, build: Array) -> float:
    """How far at least three bones in four are off in one direction. A glitch moves only a few."""
    errors, count, ratio = _log_lengths(positions) - build[_MEAN], 0, 0.0
    for bone in range(N_BONES):
        errors[bone] = errors[bone] if build[_COUNT, bone] else np.nan
        count += not np.isnan(errors[bone])
    for error in errors:
        as_far = 0
        for other in errors:
            as_far += other * error >= error * error
        if count >= _MIN_BONES and 4 * as_far >= 3 * count and abs(error) > abs(ratio):
            ratio = error
    return ratio


@kernel
def _learn_build(build: Array, positions: Array) -> None:
    """m <- m + e / n and v <- (1 - 1/n) (v + e^2 / n), for e = ln |b| - m of each seen bone."""
    for bone, length in enumerate(_log_lengths(positions)):
        if not np.isnan(length):
            count = build[_COUNT, bone] = min(build[_COUNT, bone] + 1, _MEMORY_FRAMES)
            error = length - build[_MEAN, bone]
            build[_MEAN, bone] += error / count
            build[_VARIANCE, bone] = (1 - 1 / count) * (build[_VARIANCE, bone] + error**2 / count)
            build[_RECENT, bone] += (length - build[_RECENT, bone]) / min(count, _RECENT_FRAMES)
