"""A person's own bone lengths, learned online and held softly."""

import math

import numpy as np

from ..arrays import Array
from ..compiled import kernel
from . import kalman
from .layout import N_JOINTS, STATE, TO_BONES
from .stance import stance_of, turn

_LEARNING_TIME = 2.0
# Metres times root seconds. Rigid bones do worse: sensors misplace joints differently by pose.
_SEEN_DEVIATION = 0.0018
_HIDDEN_DEVIATION = 0.008


class Lengths:
    def __init__(self, first: Array) -> None:
        self._lengths, self._age = first, 0.0

    def hold(self, mean: Array, covariance: Array, hidden_bones: Array, dt: float) -> None:
        """Learn from the state's seen bones, and draw all its bones towards their lengths."""
        self._age += dt
        step = dt / min(self._age, _LEARNING_TIME + dt)
        rows, misses = _learn_and_compare(self._lengths, mean, hidden_bones, step, dt)
        kalman.observe(mean, covariance, rows, misses)


@kernel
def _learn_and_compare(
    lengths: Array, state: Array, hidden_bones: Array, step: float, dt: float
) -> tuple[Array, Array]:
    stance = stance_of(state)
    rows, misses = np.zeros((len(lengths), STATE)), np.empty(len(lengths))
    for bone in range(len(lengths)):
        if not hidden_bones[bone]:
            lengths[bone] += step * (stance.lengths[bone] - lengths[bone])
        trust = math.sqrt(dt) / (_HIDDEN_DEVIATION if hidden_bones[bone] else _SEEN_DEVIATION)
        misses[bone] = trust * (lengths[bone] - stance.lengths[bone])
        for index in range(3 * N_JOINTS):
            share = TO_BONES[1 + bone, index // 3]
            rows[bone, index] = trust * share * stance.directions[bone, index % 3]
    turn(rows.reshape(-1), stance.cos, stance.sin)
    return rows, misses
