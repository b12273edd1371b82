from functools import partial

import numpy as np
import people
import pytest
from people import acted, bent, held, noisy, posing, raising, walking
from scipy.spatial.transform import Rotation

from geodesic_pose_prior import KeyPoses
from geodesic_pose_prior.body import joints as j
from geodesic_pose_prior.common.arrays import unit
from geodesic_pose_prior.keyposes import examples
from geodesic_pose_prior.keyposes.labeller import LabellerSettings
from geodesic_pose_prior.simulation.scene import ACTED_POSES, Cue

MODEL = KeyPoses.load()


labels, names = partial(people.labels, model=MODEL), partial(people.names, model=MODEL)

SEATED = {"thighs": (85, 85), "shins": (-5, -5)}
CROSSED, AKIMBO = [(0.35, 0.1, -0.93), (0.35, -0.9, 0.2)], [(-0.25, 0.65, -0.7), (0.35, -0.6, -0.7)]


@pytest.mark.parametrize("pose", [name for name in ACTED_POSES if name != "pointing"])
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


@pytest.mark.parametrize("size", [1, 0.6])
@pytest.mark.parametrize(
    ("shape", "posture", "arms"),
    [
        (SEATED, "sitting", "unknown"),
        ({**SEATED, "arms": [(0.2, 0.4, 0.9), (0, 0, 1)]}, "sitting", "both_hands_raised"),
        ({**SEATED, "arms": CROSSED}, "sitting", "arms_crossed"),
        ({"arms": AKIMBO}, "standing", "hands_on_hips"),
        ({"spine": 30, "thighs": (85, 85), "shins": (-45, -45)}, "crouching", "unknown"),
        ({"spine": 70}, "bending", "unknown"),
        ({"spine": -90, "thighs": (90, 90), "shins": (90, 90)}, "lying", "unknown"),
        ({"spine": 88, "thighs": (-90, -90), "shins": (-90, -90)}, "lying", "unknown"),
        ({"spine": 175, "thighs": (180, 180), "shins": (180, 180)}, "unknown", "unknown"),
    ],
)
def test_postures_and_arms_are_named_side_by_side(shape, posture, arms, size):
    label = labels([bent(**shape, size=size)] * 9)[-1]
    assert (label.posture, label.arms) == (posture, arms)
    assert label.name == (posture if arms == "unknown" else arms)


@pytest.mark.parametrize("rate", [5, 30])
def test_arms_lowered_sideways_make_no_t_and_are_never_raised_below_the_shoulders(rate):
    cues = (0, "both_hands_raised"), (1, "both_hands_raised"), (1.8, "standing"), (3, "standing")
    joints = acted(*(Cue(time, 3, 0, pose=pose) for time, pose in cues), rate=rate)
    result = labels(joints, rate=rate)
    assert people.in_turn(label.name for label in result) == ["both_hands_raised", "standing"]
    low = np.flatnonzero(joints[:, j.LEFT_WRIST, 1] > joints[:, j.LEFT_SHOULDER, 1])
    assert not any("raised" in result[frame].arms for frame in low)


@pytest.mark.parametrize("degrees", range(50, 82, 4))
def test_a_pose_near_a_boundary_does_not_flicker(degrees):
    out = (0, np.sin(np.radians(degrees)), -np.cos(np.radians(degrees)))
    seen = names(noisy(np.array([bent(arms=[out, out])] * 150), 0.008))
    assert len(seen) == len(set(seen))


def test_hold_times_can_be_set_for_each_name():
    settings = LabellerSettings(hold_times="t_pose=1.5")
    assert "t_pose" not in names(held("t_pose", 1.4), settings=settings)
    assert names(held("t_pose", 1.6), settings=settings)[-1] == "t_pose"
    with pytest.raises(ValueError, match="hold_times must"):
        LabellerSettings(hold_times="t_pose")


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


def test_names_can_be_learned_anew(monkeypatch):
    monkeypatch.setattr(examples, "_MOST_PER_NAME", 600)
    monkeypatch.setattr(examples, "_MOST_UNKNOWN", 2000)
    model = KeyPoses.fit([noisy(walking())], n_clusters=2, learn_names=True)
    label = labels([bent(**SEATED, arms=[(0, 1, 0)] * 2)] * 9, model=model)[-1]
    assert (label.posture, label.arms) == ("sitting", "t_pose")


@pytest.mark.parametrize("options", [{}, {"n_cells": 12}, {"n_clusters": 3, "one_level": True}])
def test_fitting_finds_the_poses_in_unlabelled_clips(options):
    poses = ["standing", "t_pose", "both_hands_raised"]
    model = KeyPoses.fit([noisy(held(pose, 10)) for pose in poses], **options)
    unseen = [noisy(held(pose, x=2, heading=2, size=0.8), seed=1) for pose in poses]
    unseen = [clip @ Rotation.from_euler("x", 0.4).as_matrix() for clip in unseen]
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


def test_the_first_level_has_the_size_that_is_asked_for():
    clips = [noisy(walking())]
    assert KeyPoses.fit(clips, n_clusters=2, n_cells=7).clusters.codebook.centres.shape == (
        12,
        7,
        3,
    )
    for options in ({"n_cells": 3}, {"n_cells": 7, "one_level": True}):
        with pytest.raises(ValueError, match="4 to 100 cells"):
            KeyPoses.fit(clips, **options)


def test_no_name_outlasts_a_break_in_a_quick_stream():
    labeller = KeyPoses.load().labeller()
    names = [labeller.update(frame / 30, posing("t_pose")).name for frame in range(15)]
    unseen = np.full((15, 3), np.nan)
    assert (names[-1], labeller.update(1.5, unseen).name) == ("t_pose", "unknown")


def test_projecting_is_encoding_and_then_the_metric():
    clusters, rng = KeyPoses.load().clusters, np.random.default_rng(0)
    poses, points = unit(rng.normal(size=(300, 12, 3))), np.zeros((300, 36), np.float32)
    clusters.codebook.project(poses, clusters.metric, points)
    expected = np.einsum("tbc,bca->tba", clusters.codebook.encode(poses), clusters.metric)
    np.testing.assert_allclose(points, expected.reshape(300, 36), atol=1e-4)


def test_a_pose_has_the_same_cluster_alone_and_among_thousands_with_gaps():
    model, joints = KeyPoses.load(), noisy(np.tile(walking(), (20, 1, 1)), 0.05)
    joints[::7, 4] = np.nan
    alone = [model.predict(own[None])[0] for own in joints[::50]]
    assert model.predict(joints)[::50].tolist() == alone
    assert alone[0] == -1 < alone[1]
