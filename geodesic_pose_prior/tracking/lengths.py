"""A person's own bone lengths, learned online and held softly."""

import math

import numpy as np

from ..arrays import Array
from ..compiled import subkernel
from . import kalman
from .layout import COORDINATES, N_JOINTS, TO_BONES
from .stance import stance_of, turn

_LEARNING_TIME = 2.0
# Metres times root seconds. Rigid bones do worse: sensors misplace joints differently by pose.
_SEEN_DEVIATION = 0.0018
_HIDDEN_DEVIATION = 0.008


@subkernel
def hold_lengths(
    lengths: Array, mean: Array, covariance: Array, hidden_bones: Array, age: float, dt: float
) -> None:
    """Learn from the state's seen bones, and draw all its bones towards their `lengths`."""
    step = dt / min(age, _LEARNING_TIME + dt)
    stance = stance_of(mean)
    rows, misses = np.empty((len(lengths), COORDINATES)), np.empty(len(lengths))
    for bone in range(len(lengths)):
        if not hidden_bones[bone]:
            lengths[bone] += step * (stance.lengths[bone] - lengths[bone])
        trust = math.sqrt(dt) / (_HIDDEN_DEVIATION if hidden_bones[bone] else _SEEN_DEVIATION)
        misses[bone] = trust * (lengths[bone] - stance.lengths[bone])
        for joint in range(N_JOINTS):
            for axis in range(3):
                share = TO_BONES[1 + bone, joint]
                rows[bone, 3 * joint + axis] = trust * share * stance.directions[bone, axis]
    turn(rows.ravel(), stance.cos, stance.sin)
    kalman.observe(mean, covariance, rows, misses)
