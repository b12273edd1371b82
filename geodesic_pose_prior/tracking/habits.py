"""One person's own copy of the prior, which learns how they move and how the sensor sees them."""

import numpy as np

from ..arrays import Array
from ..compiled import kernel
from ..linear import add_scaled
from .experts import Experts, condition
from .glitches import MEASURED
from .layout import COORDINATES, HORIZON, N_JOINTS, SAMPLE
from .samples import REACH, motion_at
from .stance import deviation, stance_of

# In seconds of the person's own movement: what the prior is worth, and what an expert remembers.
_PRIOR_WORTH = 0.3
_MEMORY = 30.0

_INTERVAL = 0.06  # Seconds between samples.
_CONDITION_INTERVAL = 0.13
_FRAMES = 32
_MAX_UNSEEN_SHARE = 0.07


class Habits:
    """Each expert moves towards the moments of the samples that it was responsible for.

    Samples come from smoothed measurements, a moment late, so the filter never learns from its
    own predictions. Memory is that of the prior and a fixed ring of frames.
    """

    def __init__(self, prior: Experts) -> None:
        self._prior = prior
        # Covariances are copied on first use, so those of idle experts take no memory.
        self.experts = Experts(
            *(np.empty_like(p) if p is prior.covariances else p.copy() for p in prior)
        )
        self._experience = np.zeros(len(prior.weights))
        self._unconditioned = np.zeros(len(prior.weights))
        self._times = np.full(_FRAMES, -np.inf)
        self._positions = np.zeros((_FRAMES, COORDINATES))
        self._unseen = np.zeros(_FRAMES)
        self._shares = np.zeros((_FRAMES, len(prior.weights)))
        self._newest = 0
        self._learned_at = self._conditioned_at = self._steady_since = -np.inf

    def interrupt(self, time: float) -> None:
        """The positions jump here, so no sample may span this time."""
        self._steady_since = time

    def record(
        self, time: float, reported: Array, estimated: Array, status: Array, shares: Array
    ) -> None:
        gap = time - self._times[self._newest]
        if gap < (HORIZON + 2 * REACH) / (_FRAMES - 1):
            return
        if gap > REACH:
            self.interrupt(time)
        slot = self._newest = (self._newest + 1) % _FRAMES
        self._times[slot], self._shares[slot] = time, shares
        self._unseen[slot] = _complete(self._positions[slot], reported, estimated, status)

        sample_time = time - HORIZON - 0.1
        if time - self._learned_at >= _INTERVAL and sample_time - REACH >= self._steady_since:
            seconds, self._learned_at = min(time - self._learned_at, 2 * _INTERVAL), time
            weights = _sample_weights(self._times, self._unseen, self._shares, sample_time, seconds)
            sample = motion_at(self._times, self._positions, sample_time).ravel()
            _learn(self.experts, self._prior, self._experience, weights, sample)
            self._unconditioned += weights
        if time - self._conditioned_at >= _CONDITION_INTERVAL:
            self._condition_most_changed(time)

    def _condition_most_changed(self, time: float) -> None:
        """Conditioning is the dearest step of a frame, so it is rationed."""
        self._conditioned_at, index = time, int(self._unconditioned.argmax())
        if self._unconditioned[index]:
            condition(self.experts, index)
            self._unconditioned[index] = 0


@kernel
def _complete(positions: Array, reported: Array, estimated: Array, status: Array) -> int:
    """Set `positions` to the reports that were believed, and count the estimates that fill in."""
    n_unseen = 0
    for joint in range(N_JOINTS):
        source = reported if status[joint] == MEASURED else estimated
        n_unseen += status[joint] != MEASURED
        for axis in range(3):
            positions[3 * joint + axis] = source[joint, axis]
    return n_unseen


@kernel
def _sample_weights(
    times: Array, unseen: Array, shares: Array, time: float, seconds: float
) -> Array:
    """The experts' shares of `seconds` at `time`, unless too many joints were inferred."""
    nearest, frames, total = 0, 0, 0.0
    for slot in range(len(times)):
        if times[slot] >= time - REACH:
            frames, total = frames + 1, total + unseen[slot]
        if abs(times[slot] - time) < abs(times[nearest] - time):
            nearest = slot
    weights = np.zeros(shares.shape[1])
    if total <= _MAX_UNSEEN_SHARE * N_JOINTS * frames:
        add_scaled(weights, seconds, shares[nearest])
    return weights


@kernel
def _learn(
    experts: Experts, prior: Experts, experience: Array, weights: Array, sample: Array
) -> None:
    stance = stance_of(sample)
    for index in range(len(weights)):
        if weights[index] == 0:
            continue
        if experience[index] == 0:
            for row in range(SAMPLE):
                for column in range(row + 1):  # Conditioning reads the lower triangle alone.
                    experts.covariances[index, row, column] = prior.covariances[index, row, column]
        experience[index] = min(experience[index] + weights[index], _MEMORY)
        step = weights[index] / (experience[index] + _PRIOR_WORTH)
        # What is forgotten goes back to the prior, so a person who keeps still can still move.
        renewal = step * _PRIOR_WORTH / (_PRIOR_WORTH + _MEMORY) * (experience[index] >= _MEMORY)
        offset = deviation(stance, experts.frames[index], experts.centres[index])
        add_scaled(experts.centres[index], step, offset)
        for row in range(SAMPLE):
            own, usual = experts.covariances[index, row], prior.covariances[index, row]
            for column in range(row + 1):
                moment = own[column] + step * offset[row] * offset[column]
                own[column] = (1 - step) * moment + renewal * usual[column]
