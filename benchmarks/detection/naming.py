"""Shipped arm poses from real depth alone, through the pipeline."""

from collections import defaultdict

import numpy as np

from geodesic_pose_prior import Detector, Pipeline
from geodesic_pose_prior.body.bones import pose_directions
from geodesic_pose_prior.keyposes import examples
from geodesic_pose_prior.keyposes.names import ARM_POSES, UNKNOWN, arm_pose
from geodesic_pose_prior.keyposes.parts import both_arms

from ..data import Data
from ..key_poses.streams import runs
from ..tables import print_table
from .real import unseen_clips
from .stages import Model

_LEAST = 12  # Frames that a pose must last. Few of these actions hold one for longer.


DUE = 9
CLEAR = 0.12  # The margin by which a reference pose must pass or fail each rule.


def clear_names(margins):
    """The rules' verdict on each frame; empty near a boundary."""
    names, values = np.array([*margins]), np.array([*margins.values()])
    best = np.nan_to_num(values).max(axis=0)
    return np.where(
        best > CLEAR, names[values.argmax(axis=0)], np.where(best < -CLEAR, UNKNOWN, "")
    )


def naming(data: Data, model: Model = None):
    """Each pose of the SDK's skeleton that lasts 0.4 s, and whether it is named 0.3 s in."""
    right, false, frames = defaultdict(list), 0, 0
    detector = Detector(model=model)
    for clip in unseen_clips(data):
        truth, named = _reference(clip), _arms(clip, detector)
        for name, start, length in runs(truth):
            if name in ARM_POSES and length >= _LEAST:
                right[name].append(named[start + DUE] == name)
        for frame in range(DUE, len(truth)):
            if set(truth[frame - DUE : frame + 1]) == {"unknown"}:
                false, frames = false + (named[frame] in ARM_POSES), frames + 1
    right["All"] = np.concatenate([*right.values()])
    print_table(
        ["Name", "Poses", "Right, %"], [[n, len(r), 100 * np.mean(r)] for n, r in right.items()]
    )
    print(f"Of {frames} frames with clearly no arm pose, {100 * false / frames:.1f}% had one.")


def _reference(clip):
    arms = both_arms(pose_directions(clip.level_joints())).swapaxes(0, 1)
    left, right = (clear_names(examples.arm_margins(arm)) for arm in arms)
    return [arm_pose(*pair) if all(pair) else "" for pair in zip(left, right, strict=True)]


def _arms(clip, detector):
    pipeline = Pipeline(detector=detector)
    results = (pipeline.update(n / 30, depth=clip.depth_frame(n)) for n in range(len(clip.time)))
    return [next((label.arms for label in own.labels.values()), "") for own in results]
