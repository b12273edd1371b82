"""The filters that users would otherwise pick, each tuned on the test data.

These are compiled twins; `test_benchmarks.py` checks them against filterpy and OneEuroFilter.
Each returns positions and velocities.
"""

from itertools import product

import numba
import numpy as np
from scipy.ndimage import median_filter

from geodesic_pose_prior.body.joints import LIMBS
from geodesic_pose_prior.body.person import HORIZON_S

from .cases import RATE, cases_of, score

DT = 1 / RATE


def carried_by_parents(joints):
    """Each unreported limb joint keeps its last offset from its parent."""
    joints = joints.copy()
    for limb in LIMBS:
        for parent, child in (limb[:2], limb[1:]):
            seen = ~np.isnan(joints[:, child, 0])
            last = np.maximum.accumulate(np.where(seen, np.arange(len(joints)), 0))
            joints[:, child] = joints[:, parent] + (joints[:, child] - joints[:, parent])[last]
    return joints


@numba.njit(cache=True)
def one_euro(joints, min_cutoff, beta, derivative_cutoff):
    positions, velocities = joints.copy(), np.zeros_like(joints)
    for frame in range(1, len(joints)):
        for joint, axis in np.ndindex(joints.shape[1:]):
            last, speed = positions[frame - 1, joint, axis], velocities[frame - 1, joint, axis]
            step = joints[frame, joint, axis] - last
            speed += (step / DT - speed) / (1 + RATE / (2 * np.pi * derivative_cutoff))
            cutoff = min_cutoff + beta * abs(speed)
            positions[frame, joint, axis] = last + step / (1 + RATE / (2 * np.pi * cutoff))
            velocities[frame, joint, axis] = speed
    return positions, velocities


@numba.njit(cache=True)
def kalman(joints, acceleration, gate, patience):
    """Constant velocity with 10 mm of noise. A gated joint restarts after `patience` frames."""
    positions, velocities, noise = joints.copy(), np.zeros_like(joints), 0.01**2
    for joint in range(joints.shape[1]):
        pp, pv, vv, refused = noise, 0.0, 1.0, 0
        for frame in range(1, len(joints)):
            pp += 2 * DT * pv + DT**2 * vv + (acceleration * DT**2 / 2) ** 2
            pv += DT * vv + acceleration**2 * DT**3 / 2
            vv += (acceleration * DT) ** 2
            velocity = velocities[frame - 1, joint]
            position = positions[frame - 1, joint] + DT * velocity
            miss, spread = joints[frame, joint] - position, pp + noise
            refused = refused + 1 if np.sum(miss**2) > gate**2 * spread else 0
            if refused > patience:
                position, velocity = joints[frame, joint].copy(), np.zeros(3)
                pp, pv, vv, refused = noise, 0.0, 1.0, 0
            elif not refused:
                position, velocity = position + pp / spread * miss, velocity + pv / spread * miss
                pp, pv, vv = pp * noise / spread, pv * noise / spread, vv - pv**2 / spread
            positions[frame, joint], velocities[frame, joint] = position, velocity
    return positions, velocities


def running_median(joints, window):
    window = int(window)
    medians = median_filter(joints, (window, 1, 1), origin=(window // 2, 0, 0), mode="nearest")
    return medians, np.zeros_like(joints)


ACCELERATIONS = (0.3, 0.6, 1, 1.5, 2, 3, 4, 6, 10, 20, 40)
CANDIDATES = [
    *((one_euro, s) for s in product((0.1, 0.5, 1, 1.5, 2, 3, 5), (0, 1, 3, 6, 10, 30), (1, 3))),
    *((kalman, (acceleration, np.inf, 0)) for acceleration in ACCELERATIONS),
    *((kalman, s) for s in product(ACCELERATIONS[::2], (3.0, 5.0, 8.0), (4, 9, 31))),
    *((running_median, (window,)) for window in (3, 5, 9, 13, 17, 31, 61)),
]


def best_peers(stream, takes):
    """For each case of this stream: the raw score, and the best peer's score and name."""
    inputs = [carried_by_parents(take.joints) for take in takes]
    cases = cases_of(stream)
    raw = {case: score(case, takes, inputs) for case in cases}
    best = dict.fromkeys(cases, (np.inf, "none"))
    for peer, settings in CANDIDATES:
        results = [peer(joints, *map(float, settings)) for joints in inputs]
        now = [position for position, _ in results]
        scores = {case: score(case, takes, now) for case in cases}
        if stream == "recorded":
            ahead = [position + HORIZON_S * velocity for position, velocity in results]
            scores["forecast"] = min(scores["forecast"], score("forecast", takes, ahead))
            if scores["recorded"] > raw["recorded"]:
                scores["jitter"] = np.inf
        for case in cases:
            best[case] = min(best[case], (scores[case], f"{peer.__name__}{settings}"))
    return {case: (raw[case], *min(best[case], (raw[case], "raw"))) for case in cases}
