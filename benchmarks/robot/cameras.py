"""What a second camera does for limbs that the first cannot see."""

import heapq
from dataclasses import replace

import numpy as np
from scipy.spatial.transform import Rotation

from geodesic_pose_prior import Evidence, Tracker
from geodesic_pose_prior.body.placement import Placement
from geodesic_pose_prior.bridge.bridge import Bridge
from geodesic_pose_prior.drivers.capture import frames_of
from geodesic_pose_prior.simulation.kinect import SimulatedKinect
from geodesic_pose_prior.simulation.scene import Actor, Cue, Scene
from geodesic_pose_prior.tracking.calibration import Walk, calibrate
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


def walks(seed, seconds=24, rate=15, source="markers"):
    """What two cameras make of somebody who wanders, and the truth. The second's clock is off."""
    rng = np.random.default_rng(seed)
    places = rng.uniform((2.3, -1), (4.2, 1), (int(seconds / 2) + 1, 2))
    headings = np.unwrap(np.arctan2(*np.gradient(places, axis=0).T[::-1]))
    actor = Actor(tuple(Cue(2 * n, *places[n], headings[n]) for n in range(len(places))))
    front = Scene((actor,), room=((-1, -4, 0), (7.5, 4, 2.8)))
    bearing = rng.uniform(0.6, np.pi)
    place = 3.2 - 3.2 * np.cos(bearing), -3.2 * np.sin(bearing)
    side = replace(
        front, camera_place=place, camera_heading=bearing, camera_height=1.8, camera_pitch=0.25
    )
    result = []
    for number, scene in enumerate((front, side)):
        kinect, bridge = (
            SimulatedKinect(
                scene, seed=seed + 100 * number, tracks_bodies=source == "markers", shrink=2
            ),
            Bridge(),
        )
        frames = frames_of(kinect.captures(rate + number))
        result.append(
            Walk.of([(f.stamp + 0.08 * number, bridge.update(*f).skeletons or []) for f in frames])
        )
    return *result, Placement(
        front.camera_axes @ side.camera_axes.T, front.to_optical(side.camera_position)
    )


def calibration_errors(found, truth):
    """In cm and degrees."""
    turn = Rotation.from_matrix(found.rotation @ truth.rotation.T).magnitude()
    return 100 * np.linalg.norm(found.position - truth.position), np.degrees(turn)


def calibration(trials: int = 10):
    """The error of `calibrate`, with the second camera from beside the first to opposite."""
    rows = []
    for source in ("markers", "depth"):
        results = []
        for seed in range(trials):
            *both, truth = walks(seed, source=source)
            found = calibrate(*both)
            stated = 100 * found.position_error, np.degrees(found.rotation_error)
            results.append((*calibration_errors(found.placement, truth), *stated))
        rows.append(
            (
                source,
                *np.median(results, axis=0)[:2],
                *np.max(results, axis=0)[:2],
                *np.median(results, axis=0)[2:],
            )
        )
    print_table(
        ["Source", "Median cm", "degrees", "Worst cm", "degrees", "Stated cm", "degrees"],
        rows,
        digits=2,
    )
