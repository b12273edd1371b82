"""One person: noise, glitches, swaps, hidden limbs and time."""

import copy
import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from people import acted, distances, held, noisy, posing, raising, track, tracked_joints, walking
from scipy.spatial.transform import Rotation

from geodesic_pose_prior import Skeleton, Tracker, TrackerSettings
from geodesic_pose_prior.body import joints as j
from geodesic_pose_prior.simulation.scene import Cue

LOWER_LEGS = j.LIMBS[2:, 1:].ravel()


def jitter(joints):
    return np.linalg.norm(np.diff(joints, 2, axis=0), axis=-1).mean()


def test_a_still_person_stops_trembling():
    raw = noisy(held(seconds=10))
    joints = tracked_joints(raw)[30:]
    assert jitter(joints) < 0.15 * jitter(raw)
    assert distances(joints[:, j.LEFT_ELBOW], joints[:, j.LEFT_WRIST]).std() < 0.007


@pytest.mark.parametrize("rate", [1.5, 5, 15, 30, 60])
def test_a_quick_arm_raise_is_followed_at_any_rate(rate):
    truth = raising(rate)
    errors = distances(tracked_joints(noisy(truth, 0.005), rate), truth)[:, j.RIGHT_WRIST]
    assert errors[round(1.5 * rate) :].max() < 0.1
    assert errors[round(3 * rate) :].mean() < 0.02


@pytest.mark.parametrize("rate", [1.5, 5, 15, 30, 60])
def test_a_walker_keeps_one_id_at_any_rate(rate):
    frames = track(noisy(walking(rate)), rate)[int(rate) + 1 :]
    assert {tuple(person.id for person in people) for people in frames} == {(1,)}


def test_velocity_and_forecast_lead_a_walker():
    truth = walking()
    people = [frame[0] for frame in track(noisy(truth, 0.005))[45:90]]
    forecasts = np.array([person.forecast(0.2) for person in people])
    still = distances(truth[45:90], truth[51:96]).mean()
    assert distances(forecasts, truth[51:96]).mean() < 0.3 * still
    speed = (truth[61, j.TORSO] - truth[59, j.TORSO]) * 15
    assert distances(people[15].velocity[j.TORSO], speed) < 0.2
    np.testing.assert_array_equal(people[0].forecast(0), people[0].joints)


@pytest.mark.parametrize("frames", [1, 4, 8])
def test_a_glitch_is_rejected(frames):
    raw = noisy(held(seconds=3), 0.005)
    raw[50 : 50 + frames, j.LEFT_WRIST] += (0.2, -0.2, 0)
    people = [frame[0] for frame in track(raw)[50:]]
    assert max(distances(person.joints, posing()).max() for person in people) < 0.05
    statuses = [person.status[j.LEFT_WRIST] for person in people[: frames + 1]]
    assert statuses == ["rejected"] * frames + ["measured"]


def kicking():
    """The right leg swings up by 80 degrees in 0.3 s, and back."""
    joints = held(seconds=4)
    angles = 0.7 * (1 - np.cos(np.clip(np.arange(120) - 60, 0, 18) * np.pi / 9))
    turns = Rotation.from_rotvec(np.outer(angles, (-1, 0, 0))).as_matrix()
    hip = joints[:, [j.RIGHT_HIP]]
    joints[:, j.RIGHT_LEG] = hip + (joints[:, j.RIGHT_LEG] - hip) @ turns.swapaxes(1, 2)
    return joints


def test_a_real_kick_is_followed():
    truth = kicking()
    assert distances(tracked_joints(noisy(truth, 0.005)), truth)[30:].max() < 0.1


def test_a_leg_that_snaps_to_the_other_in_mid_kick_is_rejected():
    truth = kicking()
    raw = noisy(truth, 0.005)
    raw[68:71, j.RIGHT_LEG[1:]] = raw[68:71, j.LEFT_LEG[1:]]
    errors = distances(tracked_joints(raw), truth)[:, j.RIGHT_ANKLE]
    assert errors[68:71].max() < 0.35 * distances(raw, truth)[69, j.RIGHT_ANKLE]
    assert errors[74:].max() < 0.1


@pytest.mark.parametrize("swapped", [j.LIMBS.ravel(), j.LIMBS[2:].ravel(), LOWER_LEGS])
@pytest.mark.parametrize("frames", [1, 10, 30])
def test_a_swap_is_undone(swapped, frames):
    truth = held("right_hand_raised", seconds=4)
    raw = noisy(truth, 0.005)
    raw[45 : 45 + frames, swapped] = raw[45 : 45 + frames, j.OTHER_SIDE[swapped]]
    assert distances(tracked_joints(raw), truth)[30:].max() < 0.03


def test_a_real_turn_is_not_taken_for_a_swap():
    truth = acted(Cue(0, 3, 0), Cue(2, 3, 0), Cue(2.7, 3, 0, heading=0), Cue(4, 3, 0, heading=0))
    assert distances(tracked_joints(noisy(truth, 0.005)), truth)[30:].max() < 0.08


@pytest.mark.parametrize(("wrong_frames", "right_by"), [(1, 10), (90, 135)])
def test_a_track_that_started_with_the_wrong_sides_gives_in(wrong_frames, right_by):
    truth = held("right_hand_raised", seconds=6)
    raw = truth.copy()
    raw[:wrong_frames] = raw[:wrong_frames, j.OTHER_SIDE]
    assert distances(tracked_joints(raw), truth)[right_by:].max() < 0.03


@pytest.mark.parametrize("size", [1.0, 0.5])
def test_a_pose_unlike_any_training_data_wins_if_it_lasts(size):
    raw = held(seconds=4, size=size)
    raw[60:, j.LEFT_LEG[1:]] = raw[60:, [j.LEFT_HIP]] + size * np.array(
        [(0.1, -0.4, 0), (0, -0.7, 0.2)]
    )
    assert distances(tracked_joints(noisy(raw, 0.003)), raw)[75:].max() < 0.03


def test_a_fall_is_followed():
    truth = held(seconds=4)
    angles = np.pi / 2 * np.clip((np.arange(120) - 45) / 22, 0, 1) ** 2
    turns = Rotation.from_rotvec(np.outer(angles, (0, 0, 1))).as_matrix()
    foot = truth[0, j.LEFT_ANKLE]
    truth = foot + (truth - foot) @ turns.swapaxes(1, 2)
    frames = track(noisy(truth, 0.005))[30:]
    assert {len(people) for people in frames} == {1}
    errors = distances(np.array([people[0].joints for people in frames]), truth[30:])
    assert errors[:37].max() < 0.08
    assert errors[52:].max() < 0.03


@pytest.mark.parametrize("how", ["unreported", "distrusted"])
def test_hidden_legs_are_inferred_and_leave_the_trunk_alone(how):
    truth = held(seconds=6)
    raw, confidence = noisy(truth, 0.005), np.ones((180, 15))
    raw[60:, LOWER_LEGS] += np.nan if how == "unreported" else 0.3
    confidence[60:, LOWER_LEGS] = 0.2
    frames = track([[Skeleton(1, *frame)] for frame in zip(raw, confidence, strict=True)])
    [before], [after] = frames[59], frames[-1]
    assert np.flatnonzero(after.status == "inferred").tolist() == LOWER_LEGS.tolist()
    assert distances(after.joints, truth[-1])[LOWER_LEGS].max() < 0.1
    assert distances(after.joints, truth[-1])[j.TORSO] < 0.01
    assert np.trace(after.covariance[j.LEFT_ANKLE]) > 2 * np.trace(before.covariance[j.LEFT_ANKLE])


def test_hidden_legs_keep_walking():
    truth = walking(seconds=3.5)
    raw = noisy(truth, 0.005)
    raw[55:75, j.LEFT_LEG[1:]] = np.nan
    frozen = truth[55:75, j.LEFT_HIP] + truth[54, j.LEFT_ANKLE] - truth[54, j.LEFT_HIP]
    ours, true = tracked_joints(raw)[55:75, j.LEFT_ANKLE], truth[55:75, j.LEFT_ANKLE]
    assert distances(ours, true).mean() < 0.6 * distances(frozen, true).mean()


def test_a_habit_is_learned_and_carries_a_hidden_arm():
    poses = ["standing", "t_pose"] * 9
    truth = acted(*(Cue(0.9 * beat, 3, 0, pose=pose) for beat, pose in enumerate(poses)))
    raw = noisy(truth, 0.004)
    raw[-60:, j.LEFT_ARM[1:]] = np.nan
    learning, fixed = (
        distances(tracked_joints(raw, tracker=Tracker(settings=settings)), truth)[
            -60:, j.LEFT_WRIST
        ].mean()
        for settings in (TrackerSettings(), TrackerSettings(learn_habits=False))
    )
    assert learning < min(0.05, 0.5 * fixed)


def test_someone_who_kept_still_for_minutes_can_move_and_takes_no_more_memory():
    tracker, rng, pose = Tracker(), np.random.default_rng(0), posing()
    for frame in range(-3600, 0):
        if frame == -600:
            tracemalloc.start()
        tracker.update(frame / 30, [Skeleton(1, pose + rng.normal(0, 0.002, (15, 3)))])
    grown, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert grown < 200_000
    assert distances(tracked_joints(raising(), tracker=tracker), raising()).max() < 0.1


def test_an_upper_body_alone_is_tracked():
    raw = noisy(held("t_pose"), 0.005)
    raw[:, j.LIMBS[2:]] = np.nan
    errors = distances(tracked_joints(raw)[-1], posing("t_pose"))
    assert errors[j.LIMBS[:2]].max() < 0.02
    assert errors.max() < 0.4


def test_an_erratic_joint_gets_more_uncertainty():
    raw = noisy(held(seconds=3), 0.003)
    raw[:, j.LEFT_WRIST] = noisy(raw[:, j.LEFT_WRIST], 0.03)
    spreads = np.trace(track(raw)[-1][0].covariance, axis1=1, axis2=2)
    assert spreads[j.LEFT_WRIST] > 3 * spreads[j.RIGHT_WRIST]


def test_any_frame_gives_the_same_track():
    raw, turn = noisy(walking()), Rotation.from_rotvec((0.4, -2, 1)).as_matrix()
    turned = tracked_joints(raw @ turn.T + 50, tracker=Tracker(up=turn @ (0, -1, 0)))
    assert distances((turned - 50) @ turn, tracked_joints(raw))[10:].max() < 0.005


def test_a_person_is_a_snapshot():
    tracker = Tracker()
    [person] = track(held(), tracker=tracker)[-1]
    kept = copy.deepcopy(vars(person))
    tracker.update(2.0, [Skeleton(1, posing() + 0.05)])
    np.testing.assert_equal(vars(person), kept)


def test_stamps_that_repeat_or_step_back_keep_the_track():
    tracker, truth = Tracker(), walking()
    stamps = np.arange(len(truth)) / 30
    stamps[50], stamps[70:] = stamps[49], stamps[70:] - 0.05
    frames = [
        tracker.update(t, [Skeleton(1, joints)]) for t, joints in zip(stamps, truth, strict=True)
    ]
    assert {people[0].id for people in frames[10:]} == {1}
    assert (
        distances(np.array([people[0].joints for people in frames[10:]]), truth[10:]).max() < 0.06
    )


def test_a_looped_recording_gives_the_same_track_under_a_new_id():
    tracker, raw = Tracker(), noisy(walking())
    [first], [second] = (track(raw, tracker=tracker)[-1] for _ in range(2))
    assert second.id != first.id
    np.testing.assert_allclose(second.joints, first.joints)


def test_a_stamp_that_is_no_number_is_refused_and_spoils_nothing():
    tracker = Tracker()
    track(held(), tracker=tracker)
    with pytest.raises(ValueError, match="finite"):
        tracker.update(np.nan, [])
    assert tracker.update(2.0, [Skeleton(1, posing())])[0].id == 1


@settings(max_examples=30)
@given(
    st.sampled_from([np.nan, np.inf, 0.0, 1e-300, 0.7, 1e3, -1e6, 1e300]),
    st.sampled_from([0.05, 0.3, 1.0]),
    st.integers(1, 25),
    st.booleans(),
)
def test_absurd_input_neither_gets_out_nor_lasts(value, share, frames, whole_joints):
    raw, rng = held(seconds=4), np.random.default_rng(frames)
    spoiled = rng.random((frames, 15, 1 if whole_joints else 3)) < share
    raw[30 : 30 + frames] = np.where(spoiled, value, raw[30 : 30 + frames])
    results = track(raw)
    for person in (person for people in results for person in people):
        assert np.abs([person.joints, person.forecast(0.2)]).max() < 12
        assert np.linalg.eigvalsh(person.covariance).min() > 0
    [person] = results[-1]
    assert distances(person.joints, posing()).max() < 0.02
