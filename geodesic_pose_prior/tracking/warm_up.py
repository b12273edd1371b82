"""Runs every kernel once, so that no real frame waits for compilation."""

import numpy as np

from ..body.joints import LEFT_WRIST, Skeleton
from .person import Person
from .prior import PosePrior
from .tracker import Tracker


def made_up_person() -> Person:
    """Track a made-up person for a second, with a hand hidden at first, and return them."""
    prior = PosePrior.load()
    tracker, [joints] = Tracker(prior=prior), prior.sample(random_state=0)
    for frame in range(30):
        confidence = np.ones(15)
        confidence[LEFT_WRIST] = frame > 2
        people = tracker.update(frame / 30, [Skeleton(1, joints, confidence)])
    return people[0]
