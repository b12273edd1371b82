"""Runs every kernel once, so that no real frame waits for compilation."""

import numpy as np

from .crowd import Crowd
from .labeller import LabellerSettings
from .model import KeyPoses


def warm_up() -> None:
    model, up = KeyPoses.load(), np.array([0.0, 0, 1])
    bodies = np.random.default_rng(0).normal(size=(2, 15, 3))
    model.teach("anything", bodies[[0, 0, 0]], up)
    crowd = Crowd(model, LabellerSettings())
    for frame, joints in enumerate(bodies):
        crowd.update(frame / 10, {1: joints}, 1, up)
