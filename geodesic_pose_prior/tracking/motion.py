"""What a person's own experts expect of a state: its next movement, and its unseen joints."""

import math
from functools import lru_cache

import numpy as np

from ..arrays import Array
from ..compiled import kernel
from . import experts as opinions
from . import kalman
from .experts import Experts
from .layout import COORDINATES, POSE, STATE, TO_BONES
from .lengths import Lengths

_SHARE_TIME = 0.048  # Seconds over which the experts' shares are averaged.
_AGILITY = 4.0  # The prior is learned from smoothed motion, which understates surprises.
_RESTLESSNESS = 0.02  # Metres a second, gained each root second in any direction.
_HIDDEN_TIME = 0.33  # Seconds in which an expert's guess counts as one independent measurement.

_MAX_ACTIVE = 3
_ROUNDS = 5  # Idle experts are asked in turn, over this many frames.


class Motion:
    """`active` is the share of each expert that is listened to."""

    def __init__(self, experts: Experts, lengths: Array) -> None:
        self._experts, self._lengths = experts, Lengths(lengths)
        self._shares = np.zeros(len(experts.weights))
        self.active = self._shares.copy()
        self.acceleration = np.zeros(COORDINATES)
        self._slopes, self._noise = np.zeros((COORDINATES, STATE)), np.eye(COORDINATES)
        self._round = 0

    def advance(self, mean: Array, covariance: Array, dt: float) -> None:
        kalman.predict(mean, covariance, dt, self.acceleration, self._slopes, self._noise)

    def consult(self, mean: Array, covariance: Array, unseen: Array, dt: float) -> None:
        """Weigh the experts by the seen joints, and let them correct the `unseen` ones."""
        hidden, hidden_bones = _hidden_coordinates(unseen.tobytes())
        self._round += 1
        asked = _asked(self._shares, self._round, _ROUNDS if dt < 0.05 else 1)
        shares = opinions.responsibilities(self._experts, mean, hidden, asked)
        self.active = _blend(self._shares, shares, -math.expm1(-dt / _SHARE_TIME))
        for index in np.flatnonzero(self.active).tolist() if len(hidden) else ():
            rows, misses = opinions.expectation(self._experts, index, mean, hidden)
            trust = math.sqrt(self.active[index] * min(dt / _HIDDEN_TIME, 1))
            kalman.observe(mean, covariance, trust * rows, trust * misses)
        self._lengths.hold(mean, covariance, hidden_bones, dt)

    def anticipate(self, mean: Array) -> None:
        """Linearise the active experts' dynamics at `mean`."""
        self.acceleration, self._slopes, self._noise = opinions.dynamics(
            self._experts, mean, self.active
        )
        _widen(self._noise)


@lru_cache(maxsize=256)
def _hidden_coordinates(unseen: bytes) -> tuple[Array, Array]:
    """The sample's coordinates, and a mask of the bones, that depend on unseen joints."""
    joints = np.frombuffer(unseen, bool)
    bones = np.abs(TO_BONES[1:]) @ joints > 0
    coordinates = np.flatnonzero(np.repeat(bones, 2)), POSE + np.flatnonzero(np.repeat(joints, 3))
    return np.concatenate(coordinates), bones


@kernel
def _asked(shares: Array, turn_number: int, rounds: int) -> Array:
    asked = np.empty(len(shares), np.bool_)
    for index in range(len(shares)):
        asked[index] = (
            turn_number == 1 or shares[index] > 1e-3 or (index + turn_number) % rounds == 0
        )
    return asked


@kernel
def _blend(shares: Array, newest: Array, step: float) -> Array:
    """Move `shares` towards the newest, and return the few that matter, summing to one."""
    for index in range(len(shares)):
        shares[index] += step * (newest[index] - shares[index])
    active, rest = np.zeros(len(shares)), shares.copy()
    for _ in range(_MAX_ACTIVE):
        best = rest.argmax()
        if rest[best] > 0.1 * shares.max():
            active[best], rest[best] = rest[best], 0.0
    return active / active.sum()


@kernel
def _widen(noise: Array) -> None:
    for row in range(COORDINATES):
        for column in range(COORDINATES):
            noise[row, column] *= _AGILITY
        noise[row, row] += _RESTLESSNESS**2
