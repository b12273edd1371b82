"""The robot stops for a raised hand, and whenever we cannot tell. Events always pair up."""

from collections import Counter

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from people import LEVEL, acted, bent, held, noisy, posing, through, track

from geodesic_pose_prior import (
    CameraSettings,
    DepthFrame,
    KeyPoses,
    LabellerSettings,
    Pipeline,
    Skeleton,
    TrackerSettings,
)
from geodesic_pose_prior.body import joints as j
from geodesic_pose_prior.depth.camera import Camera, pinhole
from geodesic_pose_prior.simulation.scene import Cue, Renderer
from geodesic_pose_prior.tracking.prior.pose_prior import PosePrior

MODELS = {"model": KeyPoses.load(), "prior": PosePrior.load()}
MATRIX = pinhole(280, 280, 160, 120)
RENDERER = Renderer(LEVEL, Camera(MATRIX), (240, 320))
ROOM, STANDING, RAISED = RENDERER.empty_room, posing(), posing("right_hand_raised")
OCCUPIED = RENDERER.with_body(ROOM, STANDING)


def run(stream, **options):
    return track(stream, tracker=Pipeline(**MODELS, **options))


def watch(images, bodies=None, matrix=MATRIX, **options):
    """`bodies` has each frame's skeletons. Without it, people are found in the images."""
    pipeline = Pipeline(**MODELS, **options)
    return [
        pipeline.update(frame / 30, bodies and bodies[frame], DepthFrame(image, matrix))
        for frame, image in enumerate(images)
    ]


def live(image, frames=20):
    """With a sensor's noise."""
    rng = np.random.default_rng(0)
    return [image * rng.normal(1, 0.002, image.shape) for _ in range(frames)]


def stops(result):
    """By `stop`, and equally by the README's example."""
    example = any(p.arms.endswith("_raised") or p.name == "no_data" for p in result.key_poses)
    assert example == result.stop
    return example


def events(results, *kinds):
    return [(e.event, e.name, e.reason) for r in results for e in r.events if e.kind in kinds]


@pytest.mark.parametrize("bodies", [None, [[Skeleton(1, STANDING)]] * 20], ids=["depth", "driver"])
@pytest.mark.parametrize(
    ("images", "cause"),
    [
        ([0 * ROOM] * 20, "blind"),
        (live(np.full_like(ROOM, 0.05)), "covered"),
        (live(OCCUPIED, 1) * 20, "frozen"),
        (live(1000 * OCCUPIED), "millimetres; set depth_unit to 0.001"),
        (live(4 * OCCUPIED), "set depth_unit to 0.25"),
    ],
)
def test_a_camera_that_cannot_be_trusted_gives_no_data_with_the_cause(images, bodies, cause):
    last = watch(images, bodies)[-1]
    assert (stops(last), [pose.name for pose in last.key_poses]) == (True, ["no_data"])
    assert cause in last.fault


@pytest.mark.parametrize("images", [[OCCUPIED] * 30, [OCCUPIED.round(3)] * 30, live(ROOM)])
def test_a_still_simulator_and_an_empty_room_are_clear(images):
    assert not any(result.stop for result in watch(images))


def test_a_camera_is_trusted_again_once_it_is_uncovered():
    results = watch([*live(OCCUPIED), *[0 * ROOM] * 10, *live(OCCUPIED)])
    assert [result.stop for result in results[19::5]] == [False, True, True, *[False] * 4]
    assert all(result.stop or result.people for result in results[5:])
    assert events(results, "person")[1:] == [
        ("end", "person", "no_data"),
        ("start", "person", "resumed"),
    ]


def test_other_units_are_named_and_can_be_set():
    bodies, camera = [[Skeleton(1, 1000 * STANDING)]] * 20, CameraSettings(0.25, 0.001)
    assert "millimetres; set skeleton_unit to 0.001" in run(bodies)[-1].fault
    assert watch(live(4 * OCCUPIED), bodies, camera=camera)[-1].labels[1].name == "standing"


def test_a_small_room_in_another_unit_is_given_away_by_the_driver_s_skeleton():
    near = posing(x=1.7)
    image = RENDERER.with_body(np.minimum(ROOM, 2.1), near)
    assert "depth_unit" in watch(live(4 * image), [[Skeleton(1, near)]] * 20)[-1].fault


def test_a_bad_calibration_or_frame_is_no_empty_room():
    assert "calibrate" in watch(live(OCCUPIED), matrix=MATRIX / [[2], [2], [1]])[-1].fault
    assert "optical" in watch(live(OCCUPIED), up=(0, 0, 1))[-1].fault


def test_a_seventeenth_person_makes_the_view_untrusted():
    crowd = [Skeleton(n, posing(x=3 + n // 6, y=n % 6 - 2.5)) for n in range(17)]
    assert not run([crowd[:16]] * 6)[-1].stop
    assert stops(last := run([crowd] * 6)[-1])
    assert "more than 16" in last.fault


@pytest.mark.parametrize("has_driver", [False, True])
def test_somebody_who_walks_up_to_the_camera_is_never_a_clear_room_until_they_leave(has_driver):
    cues = Cue(0, 3, 0), Cue(2, 0.7, 0), Cue(3.5, 0.7, 0), Cue(5, 3, 0), Cue(6.5, 3, 2.6)
    walk = acted(*cues)
    images = [RENDERER.with_body(ROOM, joints) for joints in walk] + [ROOM] * 20
    bodies = [[Skeleton(1, own)] * int(own[j.TORSO, 2] > 1) for own in walk] + [[]] * 20
    results = watch(images, bodies if has_driver else None)
    assert all(result.stop or result.people for result in results[5:150])
    assert not results[-1].stop


@pytest.mark.parametrize("lost", [[j.RIGHT_WRIST], range(15)])
def test_a_hand_that_drops_out_in_one_frame_of_six_stops_throughout(lost):
    stream = held("right_hand_raised", 3)
    stream[5::6, list(lost)] = np.nan
    assert all(map(stops, run(stream)[15:]))


@pytest.mark.parametrize("unseen", [[j.RIGHT_ELBOW], [j.RIGHT_SHOULDER], range(j.RIGHT_WRIST)])
def test_a_wrist_overhead_needs_neither_elbow_nor_shoulder(unseen):
    stream = held("right_hand_raised", 1)
    stream[:, list(unseen)] = np.nan
    assert run(stream)[-1].labels[1].arms == "right_hand_raised"


def test_a_wrist_seen_above_somebody_in_front_stops_the_robot():
    front, behind = posing(x=2.6), posing("right_hand_raised", x=3.2, y=-0.25)
    image = RENDERER.with_body(RENDERER.with_body(ROOM, behind), front)
    assert stops(watch(live(image), [[Skeleton(1, front), Skeleton(2, behind)]] * 20)[-1])


def test_there_is_no_gap_while_either_hand_stays_up():
    both, left = posing("both_hands_raised"), posing("left_hand_raised")
    results = run(through(both, both, both, left, left, *[both, left] * 4, seconds=0.25))
    assert all(map(stops, results[12:]))


def test_a_hand_beside_the_head_with_a_low_elbow_stops_the_robot():
    arm = (0, np.cos(np.radians(30)), -0.5), (0, 0.1, 1)
    assert stops(run([bent(arms=arm)] * 15)[-1])


BARE = {"before": 0, "flicker": 0, "swaps": 0, "new_ids": False, "others": 0, "size": 1}
FAULTS = st.fixed_dictionaries(
    {
        "seed": st.integers(0, 1000),
        "before": st.sampled_from([0, 4, 40]),
        "gone": st.sets(st.sampled_from([n for n in range(15) if n != j.RIGHT_WRIST]), max_size=12),
        "flicker": st.sampled_from([0, 0.1, 0.4]),
        "swaps": st.sampled_from([0, 0.2, 1]),
        "new_ids": st.booleans(),
        "others": st.integers(0, 2),
        "size": st.sampled_from([0.65, 1, 1.1]),
    }
).filter(lambda faults: not faults["gone"] >= {j.HEAD, j.NECK, j.TORSO, *j.TRUNK})


@given(FAULTS)
@example(BARE | {"seed": 97, "gone": {j.HEAD, *j.TRUNK}, "size": 0.65})
@example(
    BARE | {"seed": 805, "gone": {1, 2, 4, 7, 10, 11}, "before": 4, "flicker": 0.4, "swaps": 0.2}
)
@example(
    BARE | {"seed": 145, "gone": {0, 3, 5, 6, 9, 11, 13}, "size": 1.1, "flicker": 0.1, "swaps": 1}
)
def test_whatever_else_goes_wrong_a_wrist_overhead_for_half_a_second_stops_the_robot(faults):
    rng, size = np.random.default_rng(faults["seed"]), faults["size"]
    sign = min({j.HEAD, j.NECK, j.TORSO, *j.TRUNK} - faults["gone"])
    stream = [[Skeleton(1, posing(size=size))]] * faults["before"]
    for frame in range(30):
        joints = noisy(posing("right_hand_raised", size=size), 0.01, rng)
        lost = np.isin(range(15), list(faults["gone"])) | (rng.random(15) < faults["flicker"])
        lost[[sign, j.RIGHT_WRIST]] = False
        joints[lost] = np.nan
        joints = joints[j.OTHER_SIDE] if rng.random() < faults["swaps"] else joints
        others = [Skeleton(90 + n, posing(x=2.7 + n, y=n - 0.3)) for n in range(faults["others"])]
        stream.append([*others, Skeleton(1 + frame * faults["new_ids"], joints)])
    assert all(result.stop for result in run(stream)[-15:])


@given(st.lists(st.sampled_from(["t_pose", "left_hand_raised", "gone", "bad", "role"]), max_size=6))
def test_every_start_has_one_end_with_the_same_person_and_role(scenes):
    pipeline, open_events, stamp = Pipeline(**MODELS), Counter(), 0
    for scene in [*scenes, "gone", "gone", "gone"]:
        if scene == "role":
            pipeline.tracker.operator.release()
        pose = posing(scene if "_" in scene else "t_pose") * (1000 if scene == "bad" else 1)
        for _ in range(6):
            result = pipeline.update(stamp := stamp + 0.1, [Skeleton(1, pose)] * (scene != "gone"))
            for event in result.events:
                key = event.id, event.is_operator, event.name
                open_events[key] += 1 if event.event == "start" else -1
                assert open_events[key] in (0, 1)
    assert not +open_events


def test_whoever_walks_out_of_view_is_lost_where_they_were():
    walk = acted(Cue(0, 3, 0, np.pi / 2), Cue(2, 3, 2, np.pi / 2))
    results = run([*walk, *[[]] * 45])
    assert events(results, "person", "posture") == [
        ("start", "person", "entered"),
        ("start", "standing", "held"),
        ("end", "standing", "lost"),
        ("end", "person", "lost"),
    ]
    *_, last = (event for result in results for event in result.events)
    np.testing.assert_allclose((last.x, last.y, last.z), walk[-1, j.HIPS].mean(axis=0), atol=0.1)


def test_a_fall_with_the_arms_spread_has_its_own_event():
    upright = posing("t_pose")
    lying = (upright - upright[j.LEFT_ANKLE])[:, [0, 2, 1]] * (1, 1, -1) + upright[j.LEFT_ANKLE]
    started = events(run(through(upright, upright, lying, lying)), "posture")
    assert started[-1] == ("start", "lying", "held")


def test_a_long_hold_time_delays_neither_the_end_of_a_name_nor_a_stop():
    settings = LabellerSettings(hold_time=2)
    results = run(
        [*held("t_pose", 2.5), *through(posing("t_pose"), *[STANDING] * 2, seconds=0.4)],
        labelling=settings,
    )
    assert [results[frame].labels[1].arms for frame in (74, -1)] == ["t_pose", "unknown"]
    assert run([RAISED] * 15, labelling=settings)[-1].stop


def test_a_misspelt_name_is_refused_with_those_that_exist():
    with pytest.raises(ValueError, match=r"tpose.*t_pose"):
        Pipeline(labelling=LabellerSettings(hold_times="tpose=2"))
    with pytest.raises(ValueError, match=r"T_pose.*t_pose"):
        Pipeline(tracking=TrackerSettings(operator_pose="T_pose"))


def test_from_depth_alone_what_has_never_moved_gets_no_role():
    moved = RENDERER.with_body(ROOM, posing("t_pose"))
    results = watch([*live(OCCUPIED, 40), *live(moved)])
    assert [results[frame].people[0].is_operator for frame in (39, -1)] == [False, True]
