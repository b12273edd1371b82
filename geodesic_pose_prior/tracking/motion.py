"""What a person's own experts expect of a state: its next movement, and its unseen joints."""

import math

import numpy as np

from ..arrays import Array
from ..body.bones import N_BONES
from ..compiled import kernel, subkernel
from . import kalman
from .experts import Experts, dynamics, expectation, responsibilities
from .glitches import MEASURED
from .layout import COORDINATES, GIVEN, N_JOINTS, POSE, STATE, TO_BONES
from .lengths import hold_lengths
from .stance import stance_of

_SHARE_TIME = 0.048  # Seconds over which the experts' shares are averaged.
_HIDDEN_TIME = 0.33  # Seconds in which an expert's guess counts as one independent measurement.
_MAX_SPEED = 50.0

_MAX_ACTIVE = 3
_ROUNDS = 5  # Idle experts are asked in turn, over this many frames.


class Motion:
    """`active` is the share of each expert that is listened to."""

    def __init__(self, experts: Experts, lengths: Array) -> None:
        self._experts, self._lengths = experts, lengths
        self._shares, self.active = np.zeros((2, len(experts.weights)))
        self.acceleration = np.zeros(COORDINATES)
        self._slopes, self._noise = np.zeros((STATE, COORDINATES), np.float32), np.eye(COORDINATES)
        self._round, self._age = 0, 0.0

    def advance(self, mean: Array, covariance: Array, dt: float) -> None:
        kalman.predict(mean, covariance, dt, self.acceleration, self._slopes, self._noise)

    def consult(self, mean: Array, covariance: Array, status: Array, dt: float) -> bool:
        """Weigh the experts by the seen joints, and let them correct the others.

        False if the state has run away.
        """
        self._round, self._age = self._round + 1, self._age + dt
        return _consult(
            self._experts, self._shares, self.active, self._lengths, mean, covariance, status,
            self._round, self._age, dt,
        )  # fmt: skip

    def anticipate(self, mean: Array) -> None:
        """Linearise the active experts' dynamics at `mean`."""
        dynamics(self._experts, mean, self.active, self.acceleration, self._slopes, self._noise)


@kernel
def _consult(
    experts: Experts, shares: Array, active: Array, lengths: Array, mean: Array, covariance: Array,
    status: Array, turn_number: int, age: float, dt: float,
) -> bool:  # fmt: skip
    hidden, hidden_bones = _hidden_coordinates(status)
    asked = _asked(shares, turn_number, _ROUNDS if dt < 0.05 and turn_number > 1 else 1)
    newest = responsibilities(experts, stance_of(mean), hidden, asked)
    for index in range(len(shares)):
        shares[index] -= math.expm1(-dt / _SHARE_TIME) * (newest[index] - shares[index])
    _choose(shares, active)
    for index in range(len(active) if len(hidden) else 0):
        if active[index] > 0:
            trust = math.sqrt(active[index] * min(dt / _HIDDEN_TIME, 1))
            rows, misses = expectation(experts, index, mean, hidden, trust)
            kalman.observe(mean, covariance, rows, misses)
    hold_lengths(lengths, mean, covariance, hidden_bones, age, dt)
    is_sound = True
    for index in range(COORDINATES, STATE):
        is_sound &= abs(mean[index]) < _MAX_SPEED
    return is_sound


@subkernel
def _hidden_coordinates(status: Array) -> tuple[Array, Array]:
    """The sample's coordinates, and a mask of the bones, that depend on unseen joints."""
    bones = np.zeros(N_BONES, np.bool_)
    for bone in range(N_BONES):
        for joint in range(N_JOINTS):
            bones[bone] |= status[joint] != MEASURED and TO_BONES[1 + bone, joint] != 0
    coordinates, count = np.empty(GIVEN, np.int64), 0
    for axis in range(GIVEN):
        coordinates[count] = axis
        count += bones[axis // 2] if axis < POSE else status[(axis - POSE) // 3] != MEASURED
    return coordinates[:count], bones


@subkernel
def _asked(shares: Array, turn_number: int, rounds: int) -> Array:
    asked = np.empty(len(shares), np.bool_)
    for index in range(len(shares)):
        asked[index] = shares[index] > 1e-3 or (index + turn_number) % rounds == 0
    return asked


@subkernel
def _choose(shares: Array, active: Array) -> None:
    """Set `active` to the few shares that matter, summing to one."""
    active.fill(0.0)
    least = total = 0.0
    for _ in range(_MAX_ACTIVE):
        best, share = -1, least
        for index in range(len(shares)):
            if active[index] == 0 and shares[index] > share:
                best, share = index, shares[index]
        if best >= 0:
            active[best], least, total = share, max(least, 0.1 * share), total + share
    for index in range(len(active)):
        active[index] /= total
