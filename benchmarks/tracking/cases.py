"""The faults that are added to a real stream, and how a result is scored."""

from dataclasses import dataclass

import numpy as np

from geodesic_pose_prior.body.joints import LIMBS, OTHER_SIDE

RATE = 30
SETTLING_FRAMES = RATE
FORECAST_FRAMES = 6
LIMB_JOINTS = LIMBS.ravel()
LEGS = LIMBS[2:].ravel()


@dataclass
class Take:
    """`joints` go in; `faulty` (T, 15) marks what was tampered with."""

    joints: np.ndarray
    truth: np.ndarray
    faulty: np.ndarray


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


def errors(take, output, ahead=0):
    """Error vectors (T, 12, 3) after the first second, less each joint's constant offset."""
    frames = slice(SETTLING_FRAMES, len(output) - ahead)
    error = output[frames] - take.truth[SETTLING_FRAMES + ahead :]
    usable = ~take.faulty[frames, :, None] & ~np.isnan(error)
    offset = np.where(usable, error, 0).sum(axis=0) / np.maximum(usable.sum(axis=0), 1)
    return (error - offset)[:, LIMB_JOINTS]


def scored(take):
    """Which rows of `errors` count: the tampered joints, or all if there are none."""
    faulty = take.faulty[SETTLING_FRAMES:, LIMB_JOINTS]
    return faulty if take.faulty.any() else ~faulty


def score(case, takes, outputs):
    """Millimetres; for jitter, per frame squared."""
    lengths = []
    for take, output in zip(takes, outputs, strict=True):
        error = errors(take, output, FORECAST_FRAMES if case == "forecast" else 0)
        if case == "jitter":
            error = np.diff(error, 2, axis=0)
        length = np.linalg.norm(error, axis=-1)
        lengths.append(
            length[take.faulty[SETTLING_FRAMES:, LIMB_JOINTS]] if case in FAULTS else length.ravel()
        )
    return 1000 * float(np.nanmean(np.concatenate(lengths)))
