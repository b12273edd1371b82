"""Real poses, with the people in training apart from those in testing."""

import numpy as np

from geodesic_pose_prior.body import bones
from geodesic_pose_prior.body.joints import LINKS
from geodesic_pose_prior.common.arrays import unit

from ..data import clips


def pose_pairs(data):
    """For training and for testing: shuffled (T, 2, 12, 3), a pose and the next frame's."""
    # One person can have several numbers in cmu, so none of it is tested.
    training, testing = list(clips(data, "cmu").values()), []
    for name in ("accad", "ui_prmd", "utd_mhad"):
        own = clips(data, name).values()
        trained = sorted({clip.subject for clip in own})[::2]
        for clip in own:
            (training if clip.subject in trained else testing).append(clip)
    return _pairs(training), _pairs(testing)


def links(pairs):
    """(T, 42): the directions of the skeleton's 14 links."""
    joints = bones.posed(pairs[:, 0])
    return unit(joints[:, LINKS[:, 1]] - joints[:, LINKS[:, 0]]).reshape(len(pairs), -1)


def _pairs(some_clips):
    poses = [bones.pose_directions(clip.level_joints()) for clip in some_clips]
    pairs = np.concatenate([np.stack([own[:-1], own[1:]], axis=1) for own in poses])
    return np.random.default_rng(0).permutation(pairs[np.isfinite(pairs).all(axis=(1, 2, 3))])
