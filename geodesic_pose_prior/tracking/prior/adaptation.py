"""Online adaptation: one person's copy of the prior learns how they move, and how they are seen."""

import numpy as np

from ...body.person import HORIZON_S, MEASURED
from ...common.arrays import Array
from ...common.jit import fixed_kernel, kernel
from ...common.linalg import add_scaled
from ..state import N_POSITION, N_SAMPLE, N_TRACKED, canonical, tangent_offset
from .conditionals import Conditionals, condition
from .samples import WINDOW_S, motion_at

# In the person's own movement: what the prior is worth, and what a component remembers.
_PRIOR_WORTH_S = 0.3
_MEMORY_S = 30.0

_SAMPLE_PERIOD_S = 0.06
# Beyond the horizon, so that the window around its end is full. A round number would fall midway
# between two frames at 15 Hz, and leave the choice to rounding.
_SAMPLE_DELAY_S = 0.101
_CONDITION_PERIOD_S = 0.29
_KEPT_FRAMES = 32
_MAX_UNSEEN_SHARE = 0.07


class Adaptation:
    """Each component moves towards the moments of the samples that it was responsible for.

    Samples come from smoothed measurements, a moment late, so the filter never learns from its
    own predictions. Memory is that of the prior and a fixed ring of frames.
    """

    def __init__(self, prior: Conditionals) -> None:
        self._prior = prior
        # Covariances are copied on first use, so those of idle components take no memory.
        self.conditionals = Conditionals(
            *(
                np.empty_like(p) if p is prior.covariances or p is prior.hidden_laws else p.copy()
                for p in prior
            )
        )
        self.conditionals.hidden_bits.fill(0)  # Their laws were not copied.
        self._experience = np.zeros(len(prior.weights))
        self._unconditioned = np.zeros(len(prior.weights))
        self._times = np.full(_KEPT_FRAMES, -np.inf)
        self._positions = np.zeros((_KEPT_FRAMES, N_POSITION))
        self._unseen = np.zeros(_KEPT_FRAMES)
        self._responsibilities = np.zeros((_KEPT_FRAMES, len(prior.weights)))
        self._newest, self._recorded_at = 0, -np.inf
        self._learned_at = self._conditioned_at = self._steady_since = -np.inf

    def interrupt(self, time: float) -> None:
        """The positions jump here, so no sample may span this time."""
        self._steady_since = time

    def record(
        self, time: float, reported: Array, estimated: Array, status: Array, responsibilities: Array
    ) -> None:
        gap = time - self._recorded_at
        if gap < (HORIZON_S + 2 * WINDOW_S) / (_KEPT_FRAMES - 1):
            return
        if gap > WINDOW_S:
            self.interrupt(time)
        slot = self._newest = (self._newest + 1) % _KEPT_FRAMES
        self._recorded_at = self._times[slot] = time
        self._responsibilities[slot] = responsibilities
        self._unseen[slot] = _complete(self._positions[slot], reported, estimated, status)

        sample_time = time - HORIZON_S - _SAMPLE_DELAY_S
        if (
            time - self._learned_at >= _SAMPLE_PERIOD_S
            and sample_time - WINDOW_S >= self._steady_since
        ):
            seconds, self._learned_at = min(time - self._learned_at, 2 * _SAMPLE_PERIOD_S), time
            weights = _sample_weights(
                self._times, self._unseen, self._responsibilities, sample_time, seconds
            )
            sample = motion_at(self._times, self._positions, sample_time).ravel()
            _learn(self.conditionals, self._prior, self._experience, weights, sample)
            self._unconditioned += weights
        if time - self._conditioned_at >= _CONDITION_PERIOD_S:
            self._condition_most_changed(time)

    def _condition_most_changed(self, time: float) -> None:
        """Conditioning is the dearest step of a frame, so it is rationed."""
        self._conditioned_at, k = time, int(self._unconditioned.argmax())
        if self._unconditioned[k]:
            condition(self.conditionals, k)
            self._unconditioned[k] = 0


@kernel
def _complete(positions: Array, reported: Array, estimated: Array, status: Array) -> int:
    """Set `positions` to the reports that were believed, and count the estimates that fill in."""
    n_unseen = 0
    for joint in range(N_TRACKED):
        source = reported if status[joint] == MEASURED else estimated
        n_unseen += status[joint] != MEASURED
        for axis in range(3):
            positions[3 * joint + axis] = source[joint, axis]
    return n_unseen


@kernel
def _sample_weights(
    times: Array, unseen: Array, responsibilities: Array, time: float, seconds: float
) -> Array:
    """`seconds` times the responsibilities at `time`, unless too many joints were inferred."""
    nearest, frames, total = 0, 0, 0.0
    for slot in range(len(times)):
        if times[slot] >= time - WINDOW_S:
            frames, total = frames + 1, total + unseen[slot]
        if abs(times[slot] - time) < abs(times[nearest] - time):
            nearest = slot
    weights = np.zeros(responsibilities.shape[1])
    if total <= _MAX_UNSEEN_SHARE * N_TRACKED * frames:
        add_scaled(weights, seconds, responsibilities[nearest])
    return weights


@fixed_kernel
def _learn(
    conditionals: Conditionals,
    prior: Conditionals,
    experience: Array,
    weights: Array,
    sample: Array,
) -> None:
    """Stepwise EM: c <- c + g u and S <- (1 - g) (S + g u u'), with g = r / (n + n0)."""
    body = canonical(sample)
    for k in range(len(weights)):
        if weights[k] == 0:
            continue
        if experience[k] == 0:
            for row in range(N_SAMPLE):
                for column in range(N_SAMPLE):
                    conditionals.covariances[k, row, column] = prior.covariances[k, row, column]
        experience[k] = min(experience[k] + weights[k], _MEMORY_S)
        step = weights[k] / (experience[k] + _PRIOR_WORTH_S)
        # What is forgotten goes back to the prior, so a person who keeps still can still move.
        renewal = (
            step * _PRIOR_WORTH_S / (_PRIOR_WORTH_S + _MEMORY_S) * (experience[k] >= _MEMORY_S)
        )
        offset = tangent_offset(body, conditionals.frames[k], conditionals.centres[k])
        add_scaled(conditionals.centres[k], step, offset)
        own, usual = conditionals.covariances[k], prior.covariances[k]
        kept, renewed = np.float32(1 - step), np.float32(renewal)
        for row in range(N_SAMPLE):
            scaled = np.float32(step * offset[row])
            for column in range(N_SAMPLE):
                moment = own[row, column] + scaled * offset[column]
                own[row, column] = kept * moment + renewed * usual[row, column]
