"""What a real body tracker does to a true skeleton."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Array, unit
from ..body import joints as j


@dataclass(frozen=True)
class Faults:
    """Deviations in metres, and rates in events a second."""

    jitter: float = 0.008
    guess_deviation: float = 0.15
    glitch_rate: float = 0.5
    swap_rate: float = 0.2


class FaultyReporter:
    """Reports one person, frame after frame."""

    def __init__(self, faults: Faults, rng: np.random.Generator) -> None:
        self._faults, self._rng = faults, rng
        self._time = -np.inf
        self._guess_errors = np.zeros((15, 3))
        self._glitch, self._glitch_end = np.zeros((15, 3)), -np.inf
        self._order, self._swap_end = np.arange(15), -np.inf

    def report(self, time: float, truth: Array, hidden: Array) -> Array:
        rng, faults = self._rng, self._faults
        elapsed, self._time = time - self._time, time
        # A guess wanders slowly, so no filter can tell it from real movement.
        memory = np.exp(-elapsed / 0.7)
        self._guess_errors *= memory
        self._guess_errors += rng.normal(
            0, faults.guess_deviation * np.sqrt(1 - memory**2), (15, 3)
        )
        if np.isfinite(elapsed) and time > max(self._glitch_end, self._swap_end):
            self._maybe_start_fault(time, elapsed)

        joints = truth + rng.normal(0, faults.jitter, (15, 3))
        guessed = j.LIMBS[:, 1:][hidden[j.LIMBS[:, 1:]]]
        joints[guessed] += self._guess_errors[guessed]
        if time < self._glitch_end:
            joints += self._glitch
        if time < self._swap_end:
            joints = joints[self._order]
        return j.with_neck_and_torso(joints)

    def _maybe_start_fault(self, time: float, elapsed: float) -> None:
        rng = self._rng
        if rng.random() < self._faults.glitch_rate * elapsed:
            _, parent, end = rng.choice(j.LIMBS)
            self._glitch = np.zeros((15, 3))
            self._glitch[end] = unit(rng.normal(size=3)) * rng.uniform(0.15, 0.5)
            self._glitch[parent] = self._glitch[end] * rng.uniform(0, 0.7)
            self._glitch_end = time + rng.uniform(0.03, 0.25)
        elif rng.random() < self._faults.swap_rate * elapsed:
            swapped = j.LIMBS[rng.choice([0, 2]) :].ravel()
            self._order = np.arange(15)
            self._order[swapped] = j.OTHER_SIDE[swapped]
            self._swap_end = time + rng.uniform(0.06, 0.5)
