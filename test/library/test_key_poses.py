from itertools import groupby

import numpy as np
import pytest
from people import held, noisy, posing, raising, walking
from scipy.spatial.transform import Rotation

from geodesic_pose_prior import KeyPoses
from geodesic_pose_prior.body import joints as j
from geodesic_pose_prior.keyposes.crowd import Crowd
from geodesic_pose_prior.keyposes.labeller import LabellerSettings
from geodesic_pose_prior.simulation.actors import ARM_POSES

MODEL = KeyPoses.load()


def labels(stream, rate=30, model=MODEL, **options):
    labeller = model.labeller(**options)
    return [labeller.update(index / rate, joints) for index, joints in enumerate(stream)]


def names(stream, **options):
    """Each name in turn, after the first hold time."""
    return [name for name, _ in groupby(label.name for label in labels(stream, **options))][1:]


@pytest.mark.parametrize("pose", ARM_POSES)
@pytest.mark.parametrize(
    ("heading", "size", "tilt"), [(np.pi, 1, 0), (1, 0.6, 0.25), (4, 1.1, -0.25)]
)
def test_poses_are_named_whoever_makes_them_and_however_they_face(pose, heading, size, tilt):
    joints = (
        held(pose, 0.4, heading=heading, size=size) @ Rotation.from_euler("x", tilt).as_matrix()
    )
    label = labels(noisy(joints, 0.004))[-1]
    assert (label.name, label.posture) == (pose, "standing")
    assert label.confidence > 0.5


def test_up_makes_a_sideways_camera_the_same():
    turn = Rotation.from_euler("z", np.pi / 2).as_matrix()
    assert names(held("left_hand_raised") @ turn.T, up=turn @ (0, -1, 0)) == ["left_hand_raised"]


def test_walking_is_standing():
    assert names(noisy(walking())) == ["standing"]


@pytest.mark.parametrize("rate", [5, 30])
def test_a_pose_on_the_way_to_another_gets_no_name(rate):
    assert names(raising(rate, pose="both_hands_raised"), rate=rate) == [
        "standing",
        "both_hands_raised",
    ]


def test_arms_are_named_with_the_legs_hidden():
    joints = held("right_hand_raised")
    joints[:, j.LIMBS[2:]] = np.nan
    label = labels(joints)[-1]
    assert (label.name, label.posture, label.cluster) == ("right_hand_raised", "occluded", -1)


def test_a_hidden_arm_is_occluded_but_a_glitch_changes_nothing():
    joints = held("right_hand_raised", seconds=3)
    joints[20:28, j.RIGHT_WRIST] = joints[60:, j.RIGHT_WRIST] = np.nan
    assert names(joints) == ["right_hand_raised", "occluded"]


def test_a_held_pose_starts_once_and_ends_with_its_person():
    crowd, up, events = Crowd(MODEL, LabellerSettings()), np.array([0, -1, 0]), []
    for index, people in enumerate([{7: joints} for joints in noisy(held("t_pose"))] + [{}]):
        events += crowd.update(index / 30, people, 7, up)[1]
    summary = [(e.id, e.event, e.name, e.reason, e.is_operator, e.faces_camera) for e in events]
    assert summary == [
        (7, "start", "t_pose", "held", True, True),
        (7, "end", "t_pose", "lost", True, True),
    ]


def test_fitting_finds_the_poses_in_unlabelled_clips():
    poses = ["standing", "t_pose", "both_hands_raised"]
    model = KeyPoses.fit([noisy(held(pose, 10)) for pose in poses], n_clusters=3)
    unseen = [noisy(held(pose, x=2, heading=2, size=0.8), seed=1) for pose in poses]
    assert sorted(tuple(set(model.predict(clip))) for clip in unseen) == [(0,), (1,), (2,)]
    assert names(held("left_hand_raised"), model=model) == ["left_hand_raised"]


@pytest.mark.parametrize(
    ("clips", "cause"),
    [
        ([], "only 0 frames"),
        ([held(seconds=0.2)], "only 6"),
        ([held()], "same pose"),
        ([posing()], "shape"),
    ],
)
def test_useless_training_data_is_refused(clips, cause):
    with pytest.raises(ValueError, match=cause):
        KeyPoses.fit(clips)
