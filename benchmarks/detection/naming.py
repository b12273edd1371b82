"""Shipped arm poses from real depth alone, through the three nodes."""

import time
from collections import defaultdict
from contextlib import ExitStack

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray

from geodesic_pose_prior.body.bones import pose_directions
from geodesic_pose_prior.drivers.capture import Capture
from geodesic_pose_prior.drivers.images import stamp_seconds
from geodesic_pose_prior.keyposes import rules
from geodesic_pose_prior.keyposes.names import ARM_POSES, arm_pose
from geodesic_pose_prior.keyposes.parts import both_arms
from geodesic_pose_prior.ros import decode_key_poses
from geodesic_pose_prior.ros.playback import Playback
from geodesic_pose_prior.ros.processes import isolate, running
from geodesic_pose_prior.ros.programs import NODES
from geodesic_pose_prior.ros.runtime import Spinner, ros_context

from ..data import Data
from ..key_poses.naming import DUE, clear_names
from ..key_poses.streams import runs
from ..tables import print_table
from .real import unseen_clips
from .stages import Model

_LEAST = 12  # Frames that a pose must last. Few of these actions hold one for longer.


def naming(data: Data, model: Model = None):
    """Each pose of the SDK's skeleton that lasts 0.4 s, and whether it is named 0.3 s in."""
    right, false, frames = defaultdict(list), 0, 0
    with _Pipeline(model) as pipeline:
        for clip in unseen_clips(data):
            truth, named = _reference(clip), pipeline.arms(clip)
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
    left, right = (clear_names(rules.arm_margins(arm)) for arm in arms)
    return [arm_pose(*pair) if all(pair) else "" for pair in zip(left, right, strict=True)]


class _Pipeline(ExitStack):
    """Sends each frame once the last is answered, so that it runs as fast as the nodes can."""

    def __init__(self, model):
        super().__init__()
        isolate()
        self.enter_context(ros_context())
        options = "--ros-args", "--log-level", "error", "-p", "source:=depth", "-p", "max_age:=60"
        for name in NODES:
            self.enter_context(
                running(
                    ".ros.programs", name, *options, *["-p", f"detector:={model}"] * bool(model)
                )
            )
        self._driver, self._stamp, self._answers = None, 1e9, {}

    def arms(self, clip):
        captures = [
            Capture(0, None, clip.depth_frame(index), is_depth_only=True)
            for index in range(len(clip.time))
        ]
        if self._driver is None:
            self._driver = Playback("driver", "/", captures)
            self._spinner = Spinner(self._driver)
            self._driver.await_pipeline(self._spinner)
            self._driver.create_subscription(DiagnosticArray, "key_poses", self._note, 10)
            self._stamp = time.time()
            self._spinner.spin_until(lambda: time.time() > self._stamp + 1)
        self._stamp += 5  # Long enough for the last clip's person to be forgotten.
        return [self._answer(capture) for capture in captures]

    def _answer(self, capture):
        self._stamp += 1 / 30
        self._driver.publish(capture, self._stamp)
        self._spinner.spin_until(lambda: round(self._stamp, 3) in self._answers)
        return self._answers.pop(round(self._stamp, 3))

    def _note(self, message):
        poses = decode_key_poses(message)
        self._answers[round(stamp_seconds(message.header), 3)] = poses[0].arms if poses else ""
