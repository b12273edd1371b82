"""Lag beside jitter, at several frame rates."""

import numpy as np

from geodesic_pose_prior import Clip, Pipeline
from geodesic_pose_prior.body.joints import RIGHT_WRIST
from geodesic_pose_prior.evaluation.scoring import jitter
from geodesic_pose_prior.recordings.offline import frames_in, people_in, tracked_clip
from geodesic_pose_prior.simulation.scene import Actor, Cue

RAISED = "right_hand_raised"
ACTOR = Actor(
    (Cue(0, 3, 0), Cue(4.1, 3, 0), Cue(4.5, 3, 0, pose=RAISED), Cue(5, 3, 0, pose=RAISED))
)
LAGS = np.arange(-0.05, 0.1, 0.0005)


def lag_and_jitter(rate):
    """The delay in ms that best fits the moving wrist; then jitter at rest, tracked and raw."""
    time = np.arange(0, 5, 1 / rate)
    truth = np.array([ACTOR.joints(moment) for moment in time])
    raw = truth + np.random.default_rng(0).normal(0, 0.01, truth.shape)
    clip = Clip(time, raw, (0, 0, 1))
    tracked = tracked_clip(clip, people_in(frames_in(clip), Pipeline(clip.up))).clip.joints
    moving, still = time > 4, (time > 1) & (time < 4)
    misses = [
        np.sum(
            (tracked[moving] - [ACTOR.joints(t - lag) for t in time[moving]])[:, RIGHT_WRIST] ** 2
        )
        for lag in LAGS
    ]
    trembles = (1000 * jitter(joints[still, RIGHT_WRIST]).mean() for joints in (tracked, raw))
    return 1000 * LAGS[np.argmin(misses)], *trembles
