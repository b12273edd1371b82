"""Labels stay quiet in ordinary life; and pointing, waves, falls, and posture by height."""

import numpy as np
import pytest
from people import (
    LEVEL,
    bent,
    distances,
    in_turn,
    noisy,
    on_the_floor,
    posing,
    right_arm,
    through,
    track,
)
from scipy.spatial.transform import Rotation

from geodesic_pose_prior import DepthFrame, Pipeline, Skeleton
from geodesic_pose_prior.body import joints as j
from geodesic_pose_prior.depth.camera import Camera, pinhole
from geodesic_pose_prior.simulation.scene import Renderer

STANDING, SEATED = on_the_floor(bent()), on_the_floor(bent(thighs=(85, 85), shins=(-5, -5)))
LYING = bent(spine=-90, thighs=(90, 90), shins=(90, 90), arms=[(1, 0.2, 0)] * 2)
LEGS = j.LIMBS[2:, 1:].ravel()
AHEAD, DOWN = (1, 0, 0), (0.7, 0, -0.7)


def run(stream, rate=30):
    return track(noisy(np.array(stream), 0.004), rate, Pipeline())


def started(results):
    return [e.name for result in results for e in result.events if e.event == "start"][1:]


def events(results, name):
    return [(e.event, e.reason) for result in results for e in result.events if e.name == name]


def without_legs(stream):
    stream = np.array(stream)
    stream[..., LEGS, :] = np.nan
    return stream


@pytest.mark.parametrize(
    ("pose", "names"),
    [
        (right_arm((0.6, 0.3, -0.6), (-0.1, -0.4, 1)), {"hand_at_face"}),
        (right_arm((0.2, 0.7, 0.6), (0, -0.85, 0.45)), set()),
        (bent(arms=[(0.3, 0.2, -0.9), (0.8, -0.55, 0)]), set()),
        (bent(arms=[(0.8, 0, -0.6), (0.9, -0.2, -0.4)]), set()),
        (bent(spine=45, arms=[(-0.25, 0.65, -0.7), (0.35, -0.6, -0.7)]), set()),
    ],
    ids=["drinking", "scratching the head", "a book", "a bench", "hands on thighs"],
)
def test_ordinary_things_are_no_signals(pose, names):
    results = run(through(bent(), bent(), pose, pose, pose))
    assert names <= set(started(results)) <= {"standing", "bending", "hand_at_face"}
    assert not any(result.stop for result in results)


def test_hands_on_hips_survive_a_lean_to_the_side():
    joints = bent(arms=[(-0.25, 0.65, -0.7), (0.35, -0.6, -0.7)])
    upper, pelvis = slice(j.LEFT_HIP), joints[j.HIPS].mean(axis=0)
    joints[upper] = Rotation.from_euler("z", 0.45).apply(joints[upper] - pelvis) + pelvis
    assert "hands_on_hips" in started(run([joints] * 20))


@pytest.mark.parametrize("rate", [10, 30])
@pytest.mark.parametrize("hands", [1, 2])
@pytest.mark.parametrize(
    ("upper", "swing", "seconds"), [((0.3, 0.4, -0.85), 0.55, 0.3), ((0.1, 0.5, 0.85), 1.5, 0.6)]
)
def test_a_wave_from_the_elbow_or_overhead_is_one_gesture_and_stops(
    upper, swing, seconds, hands, rate
):
    arms = [(upper, (0.2, side * swing + 0.3, 1)) for side in (1, -1)]
    ends = [bent(arms=arm) if hands == 2 else right_arm(*arm) for arm in arms]
    results = run(through(bent(), *ends * 4, *[bent()] * 5, seconds=seconds, rate=rate), rate)
    assert events(results, "waving") == [("start", "gesture"), ("end", "changed")]
    waving = [result for result in results if result.labels and result.labels[1].gesture]
    assert all(result.stop for result in waving)
    assert waving[1].labels[1].arms.endswith("_raised")


def test_pointing_has_a_start_an_end_and_one_steady_floor_target():
    pose = right_arm(DOWN, DOWN, STANDING)
    results = run(through(STANDING, STANDING, pose, pose, pose, STANDING))
    assert events(results, "pointing") == [("start", "held"), ("end", "changed")]
    rays = [ray for result in results[90:120] if (ray := result.labels[1].pointing)]
    floor = LEVEL.to_optical(np.array([3.0, 0, 0]))[1]
    drop = floor - pose[j.RIGHT_SHOULDER, 1]
    targets = np.array([ray.floor_target for ray in rays])
    assert len(rays) == 30
    assert distances(targets, pose[j.RIGHT_SHOULDER] + (0, drop, -drop)).max() < 0.12
    assert distances(targets, targets.mean(axis=0)).max() < 0.04


def test_pointing_at_the_camera_counts_and_a_swing_through_it_does_not():
    ray = run([right_arm(AHEAD, AHEAD)] * 20)[-1].labels[1].pointing
    assert (ray.direction[2] < -0.99, ray.floor_target) == (True, None)
    ways = [right_arm(way, way) for way in (DOWN, AHEAD, (0.7, 0, 0.7))]
    assert events(run(through(bent(), *ways, *ways[::-1], bent(), seconds=0.4)), "pointing") == []


@pytest.mark.parametrize("legs", ["hidden", "guessed straight"])
def test_whoever_sinks_to_a_seat_sits_whatever_the_legs_say(legs):
    sunk = STANDING + (SEATED - STANDING)[j.TORSO]
    later = through(STANDING, sunk, sunk, STANDING, STANDING)
    results = run([*[STANDING] * 30, *(without_legs(later) if legs == "hidden" else later)])
    assert started(results) == ["standing", "sitting", "standing"]


def test_guessed_legs_that_fold_under_somebody_who_stays_as_tall_are_no_crouch():
    folded = STANDING.copy()
    folded[LEGS] = bent(thighs=(70, 70), shins=(-60, -60))[LEGS] + (STANDING - bent())[0]
    assert started(run(through(STANDING, STANDING, folded, folded, folded))) == ["standing"]


@pytest.mark.parametrize(("pose", "posture"), [(STANDING, "standing"), (SEATED, "sitting")])
def test_the_floor_in_the_depth_gives_the_posture_of_somebody_never_seen_with_legs(pose, posture):
    renderer = Renderer(LEVEL, camera := Camera(pinhole(140, 140, 80, 60)), (120, 160))
    depth = DepthFrame(renderer.with_body(renderer.empty_room, pose), camera.matrix)
    pipeline, body = Pipeline(), Skeleton(1, without_legs(pose))
    *_, last = (pipeline.update(frame / 30, [body], depth) for frame in range(30))
    assert last.labels[1].posture == posture


def test_a_fall_needs_no_legs_outlasts_a_gap_and_ends_when_they_rise():
    down = on_the_floor(LYING)
    fall, rise = (without_legs(through(a, b, b)) for a, b in ((STANDING, down), (down, STANDING)))
    results = run([*[STANDING] * 30, *fall, *[np.nan * down] * 5, *rise])
    assert events(results, "fall") == [("start", "held"), ("end", "changed")]
    assert all(result.labels[1].fallen for result in results[85:100])


def test_lying_on_a_sofa_is_no_fall():
    sofa = on_the_floor(LYING, 0.45)
    results = run(through(STANDING, STANDING, SEATED, sofa, sofa, sofa))
    assert (results[-1].labels[1].posture, events(results, "fall")) == ("lying", [])


def test_confidence_grows_while_a_pose_is_held():
    labels = [result.labels[1] for result in run([posing("t_pose")] * 60)[12:]]
    assert in_turn(label.name for label in labels) == ["t_pose"]
    assert 0.5 < labels[0].confidence < labels[-1].confidence <= 1
