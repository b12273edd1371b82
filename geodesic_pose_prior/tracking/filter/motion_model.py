"""What the prior says of a state: its next movement, its unseen joints, and its bones' lengths."""

import math

import numpy as np

from ...body.bones import N_BONES, rotate_about_z
from ...body.person import MEASURED, REJECTED
from ...common.arrays import Array
from ...common.jit import fixed_kernel, subkernel
from ..prior.conditionals import (
    Conditionals,
    Dynamics,
    linearise,
    pseudo_measurement,
    responsibilities,
)
from ..state import BONES_FROM_STATE, N_GIVEN, N_POSE, N_POSITION, N_STATE, N_TRACKED, canonical
from . import kalman
from .kalman import Belief

_LONGEST_STEP_S = 0.05  # For which one linearisation holds.
_RESPONSIBILITY_TIME_S = 0.048  # Over which responsibilities are averaged.
_HIDDEN_TIME_S = 0.33  # In which the prior's guess counts as one independent measurement.
_HIDDEN_PERIOD_S = 0.09
_LENGTH_TIME_S = 2.0  # Over which bone lengths are averaged.
# Rigid bones do worse: sensors misplace joints differently by pose.
_SEEN_LENGTH_NOISE_M2_S, _HIDDEN_LENGTH_NOISE_M2_S = 0.0018**2, 0.008**2
_MAX_SPEED_M_S = 50.0
_MAX_ACTIVE, _MIN_SHARE_OF_BEST = 3, 0.1
_IDLE_RESPONSIBILITY, _IDLE_FRAMES = 1e-3, 5  # Idle components are asked in turn, over so many.


class MotionModel:
    """`active` has the responsibilities of the few components that give the `dynamics`."""

    def __init__(self, prior: Conditionals, lengths: Array) -> None:
        count = len(prior.weights)
        self._prior, self.dynamics, self.active = prior, Dynamics.zero(), np.zeros(count)
        self._memory = np.zeros(count), self.active, np.zeros(count), lengths
        self._frames, self._age = 0, 0.0
        self._turns = np.add.outer(range(_IDLE_FRAMES), range(count)) % _IDLE_FRAMES == 0
        self._everyone = np.ones(count, bool)

    def predict(self, belief: Belief, dt: float) -> None:
        steps = math.ceil(dt / _LONGEST_STEP_S)
        for step in range(steps):
            if step:
                self.linearise(belief)
            kalman.predict(belief, self.dynamics, dt / steps)

    def apply_prior(self, belief: Belief, status: Array, dt: float) -> bool:
        """Weigh the components by the seen joints, and fill in the rest. False on divergence."""
        self._frames, self._age = self._frames + 1, self._age + dt
        is_rationed = dt < _LONGEST_STEP_S and self._frames > 1
        due = self._turns[self._frames % _IDLE_FRAMES] if is_rationed else self._everyone
        return _apply_prior(belief, self._prior, self._memory, due, status, (self._age, dt))

    def linearise(self, belief: Belief) -> None:
        linearise(self._prior, belief.mean, self.active, self.dynamics)


@fixed_kernel
def _apply_prior(
    belief: Belief,
    prior: Conditionals,
    memory: tuple[Array, Array, Array, Array],
    due: Array,
    status: Array,
    times: tuple[float, float],
) -> bool:
    """r <- r + (1 - exp(-dt / tau)) (p(k | u) - r), and the active k measure what is hidden.

    They do so in turns, each for the seconds of responsibility that it is `owed`.
    """
    (smoothed, active, owed, lengths), (age, dt) = memory, times
    hidden = _hidden_coordinates(status)
    asked = due.copy()
    for k in range(len(asked)):
        asked[k] |= smoothed[k] > _IDLE_RESPONSIBILITY
    newest = responsibilities(prior, canonical(belief.mean), hidden, asked)
    for k in range(len(smoothed)):
        smoothed[k] -= math.expm1(-dt / _RESPONSIBILITY_TIME_S) * (newest[k] - smoothed[k])
    _keep_largest(smoothed, active)
    turn = 0
    for k in range(len(active)):
        owed[k] = owed[k] + dt * active[k] if len(hidden) and active[k] else 0.0
        turn = k if owed[k] > owed[turn] else turn
    is_glitching = False  # A glitch is over before a turn would come.
    for joint in range(N_TRACKED):
        is_glitching |= status[joint] == REJECTED
    if owed[turn] > (0.0 if is_glitching else _HIDDEN_PERIOD_S):
        scale, owed[turn] = math.sqrt(min(owed[turn] / _HIDDEN_TIME_S, 1)), 0.0
        kalman.update_whitened(belief, *pseudo_measurement(prior, turn, belief.mean, hidden, scale))
    return hold_lengths(belief, lengths, status, age, dt)


@subkernel
def hold_lengths(belief: Belief, lengths: Array, status: Array, age: float, dt: float) -> bool:
    """Average the seen bones into `lengths` l, and measure |b| = l with the variance noise / dt.

    The Jacobian of |b| is its direction. False if the state has diverged.
    """
    gain, body = dt / min(age, _LENGTH_TIME_S + dt), canonical(belief.mean)
    H, innovation = np.empty((N_BONES, N_POSITION), np.float32), np.empty(N_BONES, np.float32)
    for bone in range(N_BONES):
        noise = _HIDDEN_LENGTH_NOISE_M2_S
        if not _is_hidden(bone, status):
            noise = _SEEN_LENGTH_NOISE_M2_S
            lengths[bone] += gain * (body.lengths[bone] - lengths[bone])
        scale = math.sqrt(dt / noise)
        innovation[bone] = scale * (lengths[bone] - body.lengths[bone])
        for joint in range(N_TRACKED):
            for axis in range(3):
                share = BONES_FROM_STATE[bone, joint]
                H[bone, 3 * joint + axis] = scale * share * body.directions[bone, axis]
    rotate_about_z(H.ravel(), np.float32(body.cos), np.float32(body.sin))
    kalman.update_whitened(belief, H, innovation)
    is_sound = True
    for index in range(N_POSITION, N_STATE):
        is_sound &= abs(belief.mean[index]) < _MAX_SPEED_M_S
    return is_sound


@subkernel
def _is_hidden(bone: int, status: Array) -> bool:
    result = False
    for joint in range(N_TRACKED):
        result |= status[joint] != MEASURED and BONES_FROM_STATE[bone, joint] != 0
    return result


@subkernel
def _hidden_coordinates(status: Array) -> Array:
    """Those of a sample's pose and velocity that depend on unseen joints."""
    coordinates, count = np.empty(N_GIVEN, np.int64), 0
    for axis in range(N_GIVEN):
        is_of_pose, joint = axis < N_POSE, (axis - N_POSE) // 3
        if _is_hidden(axis // 2, status) if is_of_pose else status[joint] != MEASURED:
            coordinates[count], count = axis, count + 1
    return coordinates[:count]


@subkernel
def _keep_largest(weights: Array, kept: Array) -> None:
    """Set `kept` to the few `weights` that matter, summing to one."""
    kept.fill(0.0)
    least = total = 0.0
    for _ in range(_MAX_ACTIVE):
        best, weight = -1, least
        for k in range(len(weights)):
            if kept[k] == 0 and weights[k] > weight:
                best, weight = k, weights[k]
        if best >= 0:
            kept[best], total = weight, total + weight
            least = max(least, _MIN_SHARE_OF_BEST * weight)
    for k in range(len(kept)):
        kept[k] /= total
