"""The faults that are added to a real stream, and how a result is scored."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from geodesic_pose_prior.body.joints import LIMBS, OTHER_SIDE
from geodesic_pose_prior.evaluation import scoring
from geodesic_pose_prior.evaluation.scoring import LIMB_JOINTS

RATE = 30
LEGS = LIMBS[2:].ravel()


@dataclass
class Take:
    """`joints` go in; `faulty` (T, 15) marks what was tampered with."""

    joints: np.ndarray
    truth: np.ndarray
    faulty: np.ndarray

    @property
    def time(self):
        return np.arange(len(self.joints)) / RATE

    @cached_property
    def later_truth(self):
        return scoring.later(self.time, self.truth)


def glitch(joints, rng):
    _, parent, end = LIMBS[rng.integers(4)]
    direction = rng.normal(size=3)
    shift = direction / np.linalg.norm(direction) * rng.uniform(0.15, 0.5)
    joints[:, end] += shift
    joints[:, parent] += shift * rng.uniform(0, 0.7)
    return [parent, end]


def swap(joints, rng):
    swapped = LIMB_JOINTS if rng.random() < 0.5 else LEGS
    joints[:, swapped] = joints[:, OTHER_SIDE[swapped]]
    return swapped


def hidden(joints, rng):
    arm, leg = LIMBS[rng.integers(2), 1:], LIMBS[2 + rng.integers(2), 1:]
    lost = (arm, leg, LIMBS[2:, 1:].ravel())[rng.integers(3)]
    joints[:, lost] = np.nan
    return lost


# Each fault, with the fewest and the most frames that it lasts.
FAULTS = {"glitch": (glitch, 1, 8), "swap": (swap, 2, 30), "hidden": (hidden, 15, 90)}
STREAMS = ("recorded", *FAULTS)
CASES = ("recorded", "jitter", *FAULTS, "forecast")


def tampered(joints, truth, stream, rng):
    """One stream of a recording: a fault follows each 1 to 3 s of untouched frames."""
    take = Take(joints.copy(), truth, np.zeros(joints.shape[:2], bool))
    if stream in FAULTS:
        fault, shortest, longest = FAULTS[stream]
        stop = 0
        while (start := stop + rng.integers(RATE, 3 * RATE)) < len(joints):
            stop = start + rng.integers(shortest, longest + 1)
            take.faulty[start:stop, fault(take.joints[start:stop], rng)] = True
    return take


def errors(take, output, truth=None):
    truth = take.truth if truth is None else truth
    return scoring.errors(take.time, scoring.or_raw(output, take.joints), truth, take.faulty)


def pooled(case, takes, values):
    """The mean of each take's (T, 12) values: of the tampered joints, if the case has any."""
    if case in FAULTS:
        values = [v[take.faulty[:, LIMB_JOINTS]] for take, v in zip(takes, values, strict=True)]
    return float(np.nanmean(np.concatenate([value.ravel() for value in values])))


def score(case, takes, outputs):
    """Millimetres; for jitter, per frame squared."""
    measure = scoring.jitter if case == "jitter" else scoring.lengths
    values = [
        measure(errors(take, output, take.later_truth if case == "forecast" else None))
        for take, output in zip(takes, outputs, strict=True)
    ]
    return 1000 * pooled(case, takes, values)


def cases_of(stream):
    return ("recorded", "jitter", "forecast") if stream == "recorded" else (stream,)
