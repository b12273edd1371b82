"""`smooth`, beside what movement labs use: splines across gaps, and then a Butterworth filter."""

from itertools import product

import numpy as np
from scipy.interpolate import CubicSpline, PchipInterpolator
from scipy.signal import butter, sosfiltfilt

from geodesic_pose_prior import smooth
from geodesic_pose_prior.body.level import Z_UP

from . import cases
from .ours import results, takes_of

_CUTOFFS_HZ = 0.5, 1, 1.5, 2, 3, 4, 6


def butterworth(joints, hertz, spline):
    joints, frames = joints.copy(), np.arange(len(joints))
    for joint in np.flatnonzero(np.isnan(joints).any(axis=(0, 2))):
        seen = frames[np.isfinite(joints[:, joint, 0])]
        joints[:, joint] = spline(seen, joints[seen, joint])(frames.clip(seen[0], seen[-1]))
    return sosfiltfilt(butter(2, hertz, fs=cases.RATE, output="sos"), joints, axis=0)


def compare(trials, stream):
    """Each case's name, and the errors of the causal tracker, the best peer and `smooth`.

    For jitter the peer is the one with the least error.
    """
    pairs = takes_of(trials, stream)
    takes, causal = [take for take, _ in pairs], results(trials, stream)[0]
    ours = [smooth(take.time, take.joints, Z_UP, prior) for take, prior in pairs]
    peers = (
        [butterworth(take.joints, *settings) for take in takes]
        for settings in product(_CUTOFFS_HZ, (CubicSpline, PchipInterpolator))
    )
    peer = min(peers, key=lambda outputs: cases.score(stream, takes, outputs))
    for case in cases.cases_of(stream)[:2]:
        yield case, causal[case], cases.score(case, takes, peer), cases.score(case, takes, ours)
