"""The pelvis a second ahead, beside a constant velocity that is tuned to each set."""

import numpy as np

from geodesic_pose_prior import Skeleton, Tracker
from geodesic_pose_prior.body.joints import HIPS
from geodesic_pose_prior.body.level import Z_UP
from geodesic_pose_prior.evaluation.scoring import CHI_SQUARED_95

from .cases import RATE
from .peers import kalman

_ACCELERATIONS = 0.03, 0.1, 0.2, 0.3, 0.6, 1, 2, 4, 10
_WALKING_M_S = 0.4


def pelvis(joints):
    return joints[:, HIPS].mean(axis=1)


def walks(joints):
    path = pelvis(joints)
    steps = np.linalg.norm(path[RATE:] - path[:-RATE], axis=1)
    return len(joints) > 2 * RATE and steps.mean() > _WALKING_M_S


def compare(takes, seconds):
    """The peer's mean error in mm, ours, and the % that our 95% ellipsoids hold.

    `takes` are pairs of reported and true joints.
    """
    ahead, ours, distances, peers = round(seconds * RATE), [], [], []
    for reported, truth in takes:
        tracker, path = Tracker(Z_UP), pelvis(reported)
        wanted = (pelvis(truth) + (path - pelvis(truth)).mean(axis=0))[ahead:]
        filtered = [kalman(path[:, None], float(own), np.inf, 0) for own in _ACCELERATIONS]
        guesses = np.hstack([position + seconds * velocity for position, velocity in filtered])
        for frame, target in enumerate(wanted):
            people = tracker.update(frame / RATE, [Skeleton(1, reported[frame])])
            if frame >= RATE and people:
                position, covariance = people[-1].forecast_pelvis(seconds)
                ours.append(np.linalg.norm(error := position - target))
                distances.append(error @ np.linalg.solve(covariance, error))
                peers.append(np.linalg.norm(guesses[frame] - target, axis=1))
    held = 100 * np.mean(np.less(distances, CHI_SQUARED_95))
    return 1000 * np.mean(peers, axis=0).min(), 1000 * np.mean(ours), held
