from itertools import islice

import numpy as np
from people import distances

from geodesic_pose_prior import Tracker, verify
from geodesic_pose_prior.body import bones
from geodesic_pose_prior.body import joints as j
from geodesic_pose_prior.detection.network.inputs import voted_torsos
from geodesic_pose_prior.drivers.azure import read_skeletons
from geodesic_pose_prior.simulation.kinect import SimulatedKinect
from geodesic_pose_prior.simulation.poses import Poses, Support
from geodesic_pose_prior.simulation.rooms import Rooms
from geodesic_pose_prior.simulation.scene import Actor, Cue, Scene
from geodesic_pose_prior.training.network import batches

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


def test_a_finder_that_answers_as_it_is_taught_finds_each_torso():
    rng, checked = np.random.default_rng(0), 0
    rooms = Rooms(Poses(bones.AT_EASE[None]), rng)
    for lesson in (batches.lesson_of(rooms.shot(1)) for _ in range(12)):
        view = batches.finder_example(lesson, rng)
        if lesson.due.any() and view.is_person.any():
            answers = np.vstack([view.offsets, 20 * view.is_person - 10]).astype(np.float32)
            [torso] = voted_torsos(answers, view.points, view.step, 0.0, 8)
            np.testing.assert_allclose(torso[:3], lesson.people[0, 2], atol=0.01)
            checked += 1
    assert checked > 5


def test_poses_rest_on_the_floor_and_some_lie_or_sit():
    rng = np.random.default_rng(0)
    joints, supports = zip(*(Poses(bones.AT_EASE[None]).draw(rng) for _ in range(200)), strict=True)
    heights, lies = np.array(joints)[..., 2], np.equal(supports, Support.FLOOR_OR_BED)
    assert set(supports) == set(Support)
    assert 0 < heights.min(axis=1).min() <= heights.min(axis=1).max() < 0.13
    assert np.median(heights[lies, 0]) < 0.4 < 1 < np.median(heights[~lies, 0])
