from itertools import islice

import numpy as np
from people import distances

from geodesic_pose_prior import Tracker, verify
from geodesic_pose_prior.body import joints as j
from geodesic_pose_prior.drivers.azure import read_skeletons
from geodesic_pose_prior.simulation.kinect import SimulatedKinect
from geodesic_pose_prior.simulation.scene import Actor, Cue, Scene

BEHIND_THE_DESK = Scene(
    (Actor((Cue(0, 3.5, 0.2), Cue(1, 3.5, 0.2), Cue(3, 3.5, -1.3), Cue(7, 3.5, -1.3))),)
)


def test_a_seed_fixes_the_simulation():
    kinect = SimulatedKinect(BEHIND_THE_DESK)
    first, second = (next(islice(kinect.captures(), 5, None)) for _ in range(2))
    np.testing.assert_array_equal(first.bodies[1], second.bodies[1])
    np.testing.assert_array_equal(first.depth.metres, second.depth.metres)


def test_depth_halves_the_error_of_invented_legs():
    blind, checking, errors = Tracker(), Tracker(), []
    for capture in SimulatedKinect(BEHIND_THE_DESK).captures():
        [skeleton] = read_skeletons(capture.bodies)
        people = blind.update(capture.stamp, [skeleton])
        people += checking.update(capture.stamp, [verify(skeleton, capture.depth)])
        if capture.stamp > 3:
            errors.append([distances(p.joints, capture.truth[1])[j.LIMBS[2:, 1:]] for p in people])
    without_depth, with_depth = np.mean(errors, axis=(0, 2, 3))
    assert with_depth < 0.5 * without_depth
