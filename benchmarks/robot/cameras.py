"""What a second camera does for limbs that the first cannot see."""

import heapq
from dataclasses import replace

import numpy as np

from geodesic_pose_prior import Evidence, Tracker
from geodesic_pose_prior.body.placement import Placement
from geodesic_pose_prior.bridge.bridge import Bridge
from geodesic_pose_prior.drivers.capture import frames_of
from geodesic_pose_prior.simulation.kinect import SimulatedKinect
from geodesic_pose_prior.simulation.scene import Actor, Cue, Scene
from geodesic_pose_prior.tracking.fusion import Fusion

from ..tables import print_table

_MISPLACED = np.array([0.02, -0.015, 0.01])  # The error in the second camera's calibration.
_LATER = 0.013  # Seconds by which its frames follow the first's.


def hidden_limb_errors(seconds, rate, seed=0):
    """Mean metres with one camera and with two, and the counts of people that two gave.

    Somebody paces behind a counter. The second camera looks along it from the side.
    """
    turns = [
        Cue(time, 3.3, -0.6 + 1.2 * (n % 2), (-1) ** n * np.pi / 2)
        for n, time in enumerate(np.arange(0, seconds + 2, 2))
    ]
    actor = Actor(tuple(turns))
    front = Scene((actor,), furniture=(((2.3, -1.2, 0.0), (2.7, 1.2, 0.9)),))
    side = replace(front, camera_place=(3.6, -2.9), camera_heading=1.65, camera_pitch=0.15)
    first = list(_frames("front", front, 0, seconds, rate, seed))
    second = list(_frames("side", side, _MISPLACED, seconds, rate, seed + 100))
    hidden = {stamp: own[0].evidence == Evidence.HIDDEN for stamp, _, own in first if own}
    results = []
    for frames in (first, heapq.merge(first, [(t + _LATER, *rest) for t, *rest in second])):
        cameras, tracker, errors, counts = Fusion(), Tracker((0, 0, 1)), [], set()
        for stamp, name, skeletons in frames:
            if (joined := cameras.add(name, stamp, skeletons)) is not None:
                people = tracker.update(stamp, joined)
                if stamp > 0.5 and stamp in hidden:
                    counts.add(len(people))
                    errors += [
                        *np.linalg.norm(people[0].joints - actor.joints(stamp), axis=1)[
                            hidden[stamp]
                        ]
                    ]
        results.append(np.mean(errors))
    return *results, counts


def cameras():
    """The tracked error of joints that a counter hides from the first camera."""
    runs = [hidden_limb_errors(12.0, 30, seed) for seed in range(3)]
    one, two = 1000 * np.mean([run[:2] for run in runs], axis=0)
    print_table(
        ["One camera, mm", "Two", "Ratio", "People counted"],
        [[one, two, f"{two / one:.2f}", set().union(*(run[2] for run in runs))]],
    )


def _frames(name, scene, error, seconds, rate, seed):
    placement = Placement(scene.camera_axes.T, scene.camera_position + error)
    bridge = Bridge()
    for frame in frames_of(SimulatedKinect(scene, seed=seed).captures(rate)):
        if frame.stamp > seconds:
            return
        yield frame.stamp, name, [placement.moved(own) for own in bridge.update(*frame).skeletons]
