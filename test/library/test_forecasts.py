"""What the tracker says beyond the frame at hand: the pelvis ahead, unseen limbs, and hindsight."""

import numpy as np
import pytest
from people import bent, distances, held, noisy, raising, through, track, tracked_joints, walking

from geodesic_pose_prior import smooth
from geodesic_pose_prior.body import joints as j
from geodesic_pose_prior.body.level import OPTICAL_UP, levelled
from geodesic_pose_prior.tracking.filter import output
from geodesic_pose_prior.training import course, recall
from geodesic_pose_prior.training.skeleton_errors import with_sensor_errors

LOWER_ARM = j.RIGHT_ARM[1:]


def pelvis(joints):
    return joints[..., j.HIPS, :].mean(axis=-2)


def times(joints):
    return np.arange(len(joints)) / 30


def exercise(repeats):
    """A bow with the arms swung up behind, which no prior expects."""
    bow = bent(spine=40, arms=[(-1, 0.3, 0), (-1, 0.3, 0.2)])
    return through(*[bent(), bow] * repeats, bent())


def test_a_walker_s_pelvis_is_forecast_a_second_ahead_and_within_its_ellipsoid():
    truth = walking()
    for frame, [person] in list(enumerate(track(noisy(truth, 0.005))))[45:70]:
        position, covariance = person.forecast_pelvis(1.0)
        error = position - pelvis(truth[frame + 30])
        assert np.linalg.norm(error) < 0.3 * distances(*pelvis(truth[[frame, frame + 30]]))
        assert error @ np.linalg.solve(covariance, error) < 7.8
        np.testing.assert_allclose(position, pelvis(person.forecast(1.0)))


def test_somebody_who_stands_is_forecast_to_stay_with_less_doubt_than_a_walker():
    [still], [walker] = (track(noisy(own, 0.005))[59] for own in (held(), walking()))
    assert distances(still.forecast_pelvis(1.0)[0], pelvis(still.joints)) < 0.05
    doubts = [[np.trace(own.forecast_pelvis(s)[1]) for s in (0, 1, 2)] for own in (still, walker)]
    assert doubts[0][0] < doubts[0][1] < doubts[1][1] < doubts[1][2]


def test_a_hidden_arm_does_what_this_person_did_before():
    truth = exercise(6)
    raw = noisy(truth, 0.003)
    raw[-60:, LOWER_ARM] = np.nan
    errors = distances(tracked_joints(raw), truth)[-60:, j.RIGHT_WRIST]
    assert errors.mean() < 0.08 < 0.5 < distances(*truth[[-60, -30], j.RIGHT_WRIST])


def test_hidden_feet_are_not_left_behind_by_somebody_who_walks_off():
    truth = np.concatenate([np.repeat(walking()[:1], 60, axis=0), walking()])
    raw = noisy(truth, 0.003)
    raw[40:, j.LIMBS[2:, 1:]] = np.nan
    assert distances(tracked_joints(raw), truth)[40:, j.LIMBS[2:, 2]].max() < 0.5


def test_smoothing_has_less_error_than_tracking():
    truth = raising()
    raw = noisy(truth)
    raw[80:84, j.LEFT_WRIST] += 0.3
    raw[100:110] = raw[100:110, j.OTHER_SIDE]
    causal, smoothed = (
        distances(own, truth) for own in (tracked_joints(raw), smooth(times(raw), raw))
    )
    assert smoothed[5:].mean() < 0.8 * causal[5:].mean()
    assert smoothed.max() < 0.06


def test_smoothing_fills_a_gap_from_what_follows_it():
    truth = exercise(4)
    raw = noisy(truth, 0.003)
    raw[10:55, LOWER_ARM] = np.nan
    causal, smoothed = (
        distances(own, truth)[10:55, LOWER_ARM].mean()
        for own in (tracked_joints(raw), smooth(times(raw), raw))
    )
    assert smoothed < 0.4 * causal


@pytest.mark.parametrize(
    "time",
    [np.zeros(60), np.arange(60) % 30 / 30, np.arange(60) // 2 / 15, 1.7e9 + np.arange(60) / 5],
    ids=["frozen", "looped", "repeated", "slow"],
)
def test_smoothing_takes_any_stamps(time):
    assert distances(smooth(time, noisy(held(), 0.003)), held()).max() < 0.02


def test_smoothing_invents_nobody():
    raw = held(seconds=12)
    raw[60:300] = np.nan
    smoothed = smooth(times(raw), raw)
    assert np.isnan(smoothed[180]).all()
    assert np.isfinite(smoothed[[30, 330]]).all()
    assert np.isnan(smooth([0.0], raw[:1])).all()
    with pytest.raises(ValueError, match="each of the 360 frames"):
        smooth([0.0], raw)


def test_a_gate_that_is_trained_on_a_repeated_exercise_recalls_it(monkeypatch):
    rng, truth = np.random.default_rng(0), exercise(30)
    sensed = with_sensor_errors(times(truth), levelled(truth, OPTICAL_UP), rng)
    trained = recall.fit_gate([(times(truth), sensed)] * 3, 0)
    raw, errors = noisy(truth[:360], 0.003), []
    raw[-60:, LOWER_ARM] = np.nan
    for gate in (trained, 0 * trained):
        monkeypatch.setattr(output, "shipped_gate", gate.copy)
        errors.append(distances(tracked_joints(raw), truth[:360])[-60:, LOWER_ARM].mean())
    assert errors[0] < 0.6 * errors[1]


def test_the_course_model_learns_that_walkers_go_on():
    takes = [levelled(walking(seconds=own), OPTICAL_UP) for own in (3, 4, 5) * 4]
    model = course.fit_course([(times(own), own) for own in takes], 0)
    assert np.exp(model.log_variances[:, 0] / 2).mean() < 0.3
    with pytest.raises(ValueError, match="frames are usable"):
        course.fit_course([(times(takes[0]), takes[0])], 0)
