"""What a person's own experts expect of a state: its next movement, and its unseen joints."""

import math
from functools import lru_cache

import numpy as np

from ..arrays import Array
from ..compiled import kernel
from . import experts as opinions
from . import kalman
from .experts import Experts
from .layout import COORDINATES, N_JOINTS, POSE, STATE, TO_BONES
from .linear import add_scaled
from .stance import stance_of, turn

TEMPERATURE = 4.0  # Softens the experts' contest, whose 63 coordinates are far from independent.
SHARE_TIME = 0.048  # Seconds over which their shares are averaged.
AGILITY = 3.0  # The prior is learned from smoothed motion, which understates surprises.
RESTLESSNESS = 0.02  # Metres a second, gained each root second in any direction.
HIDDEN_TIME = 0.33  # Seconds in which an expert's guess counts as one independent measurement.
LENGTH_DEVIATION = 0.01  # Metres, times root seconds.
LENGTH_TIME = 1.7

_MAX_ACTIVE = 3
_ROUNDS = 3  # Idle experts are asked in turn, over this many frames.


class Motion:
    """`active` is the share of each expert that is listened to."""

    def __init__(self, experts: Experts, lengths: Array) -> None:
        self._experts, self._lengths = experts, lengths
        self._shares = np.zeros(len(experts.weights))
        self.active = self._shares.copy()
        self.acceleration = np.zeros(COORDINATES)
        self._slopes, self._noise = np.zeros((COORDINATES, STATE)), np.eye(COORDINATES)
        self._round, self._age = 0, 0.0

    def advance(self, mean: Array, covariance: Array, dt: float) -> None:
        kalman.predict(mean, covariance, dt, self.acceleration, self._slopes, self._noise)

    def consult(self, mean: Array, covariance: Array, unseen: Array, dt: float) -> None:
        """Weigh the experts by the seen joints, and let them correct the `unseen` ones."""
        hidden, hidden_bones = _hidden_coordinates(unseen.tobytes())
        self._round += 1
        asked = _asked(self._shares, self._round, _ROUNDS if dt < 0.05 else 1)
        shares = opinions.responsibilities(self._experts, mean, hidden, asked, TEMPERATURE)
        self.active = _blend(self._shares, shares, -math.expm1(-dt / SHARE_TIME))
        self._age += dt
        _learn_lengths(self._lengths, mean, hidden_bones, dt / min(self._age, LENGTH_TIME + dt))
        if not len(hidden):
            return
        for index in np.flatnonzero(self.active).tolist():
            rows, misses = opinions.expectation(self._experts, index, mean, hidden)
            trust = math.sqrt(self.active[index] * min(dt / HIDDEN_TIME, 1))
            kalman.observe(mean, covariance, trust * rows, trust * misses)
        rows, misses = _length_misses(self._lengths, mean, hidden_bones)
        trust = math.sqrt(dt) / LENGTH_DEVIATION
        kalman.observe(mean, covariance, trust * rows, trust * misses)

    def anticipate(self, mean: Array) -> None:
        """Linearise the active experts' dynamics at `mean`."""
        self.acceleration, self._slopes, self._noise = opinions.dynamics(
            self._experts, mean, self.active
        )
        _widen(self._noise, AGILITY, RESTLESSNESS**2)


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
def _widen(noise: Array, scale: float, floor: float) -> None:
    for row in range(COORDINATES):
        for column in range(COORDINATES):
            noise[row, column] *= scale
        noise[row, row] += floor


@kernel
def _learn_lengths(lengths: Array, state: Array, hidden_bones: Array, step: float) -> None:
    now = stance_of(state).lengths
    for bone in range(len(lengths)):
        if not hidden_bones[bone]:
            lengths[bone] += step * (now[bone] - lengths[bone])


@kernel
def _length_misses(lengths: Array, state: Array, hidden_bones: Array) -> tuple[Array, Array]:
    """That hidden bones keep the person's own lengths, as a measurement in metres."""
    stance, bones = stance_of(state), np.flatnonzero(hidden_bones)
    rows, misses = np.zeros((len(bones), STATE)), np.empty(len(bones))
    for row, bone in enumerate(bones):
        misses[row] = lengths[bone] - stance.lengths[bone]
        for joint in range(N_JOINTS):
            add_scaled(
                rows[row, 3 * joint : 3 * joint + 3],
                TO_BONES[1 + bone, joint],
                stance.directions[bone],
            )
    turn(rows.reshape(-1), stance.cos, stance.sin)
    return rows, misses
