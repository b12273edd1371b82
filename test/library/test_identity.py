"""Several people: who is who, and who is the operator."""

import numpy as np
import pytest
from people import acted, distances, noisy, posing, track, walking

from geodesic_pose_prior import Skeleton, Tracker, TrackerSettings
from geodesic_pose_prior.body.joints import OTHER_SIDE, TORSO
from geodesic_pose_prior.simulation.scene import Cue

ANN, BOB = Skeleton(1, posing(y=0.6)), Skeleton(2, posing(y=-0.6))


def ids(frames):
    return {person.id for people in frames for person in people}


def operators(frames):
    """Each operator in turn, with None for a vacancy."""
    each = [next((p.id for p in people if p.is_operator), None) for people in frames]
    return [id for index, id in enumerate(each) if index == 0 or id != each[index - 1]]


@pytest.mark.parametrize(("gap", "expected"), [(0, {1}), (15, {1}), (900, {1, 2})])
def test_a_return_under_a_new_driver_id_is_the_same_person_only_soon(gap, expected):
    assert ids(track([[ANN]] * 30 + [[]] * gap + [[Skeleton(9, ANN.joints)]] * 30)) == expected


def test_a_swap_under_a_new_driver_id_is_the_same_person():
    joints = posing("right_hand_raised")
    frames = track([joints] * 45 + [[Skeleton(9, joints[OTHER_SIDE])]] * 10)
    assert ids(frames) == {1}
    assert distances(frames[-1][0].joints, joints).max() < 0.02


def test_someone_who_left_is_inferred_briefly_and_then_gone():
    frames = track([[ANN]] * 30 + [[]] * 40)
    assert set(frames[40][0].status) == {"inferred"}
    assert frames[-1] == []


def test_a_body_that_the_driver_moves_far_away_leaves_no_double():
    frames = track([[ANN]] * 30 + [[Skeleton(1, BOB.joints)]] * 10)
    assert {len(people) for people in frames[5:]} == {1}
    assert operators(frames) == [None, 1, None]


@pytest.mark.parametrize("driver_exchanges_ids", [False, True])
def test_people_who_cross_keep_their_tracks(driver_exchanges_ids):
    near = noisy(acted(Cue(0, 3, -1.5, np.pi / 2), Cue(4, 3, 1.5, np.pi / 2)))
    far = noisy(acted(Cue(0, 3.3, 1.5, -np.pi / 2), Cue(4, 3.3, -1.5, -np.pi / 2)), seed=1)
    stream = []
    for frame, bodies in enumerate(zip(near, far, strict=True)):
        numbers = (2, 1) if driver_exchanges_ids and frame > 60 else (1, 2)
        stream.append(list(map(Skeleton, numbers, bodies))[: 1 if 53 <= frame < 68 else 2])
    frames = track(stream)
    assert ids(frames) == {1, 2}
    assert distances(np.array([people[0].joints for people in frames[20:]]), near[20:]).max() < 0.08
    assert distances(frames[-1][1].joints[TORSO], far[-1, TORSO]) < 0.03


def test_ghosts_do_not_become_people():
    contradicted = Skeleton(3, posing(), np.zeros(15))
    assert ids(track([[BOB], [BOB], []] * 20)) == set()
    assert ids(track([[contradicted]] * 30)) == set()
    assert ids(track([[ANN]] * 10 + [[ANN, Skeleton(5, ANN.joints + 0.02)]] * 20)) == {1}


def test_a_zone_keeps_a_dummy_out():
    tracker = Tracker(settings=TrackerSettings(zone=(0, -2, 0, 2, 2, 5)))
    [person] = track([[ANN, BOB]] * 10, tracker=tracker)[-1]
    assert distances(person.joints, BOB.joints).max() < 0.01


def test_the_role_never_passes_to_a_bystander_even_one_who_steps_out():
    stream = [[ANN]] * 10 + [[BOB, ANN]] * 30 + [[BOB]] * 330 + [[]] * 60
    assert operators(track(stream + [[Skeleton(7, BOB.joints)]] * 30)) == [None, 1, None]


def test_a_newcomer_gets_the_role_only_after_its_timeout():
    frames = track([[ANN]] * 30 + [[]] * 60 + [[Skeleton(2, posing(y=-2, size=0.9))]] * 270)
    assert (operators(frames[:325]), operators(frames[335:])) == ([None, 1, None], [2])


@pytest.mark.parametrize("gap", [0, 5, 27])
@pytest.mark.parametrize("driver_id", [1, 2])
@pytest.mark.parametrize(("y", "size"), [(0.6, 0.65), (-0.6, 1.0), (0.2, 0.85)])
def test_whoever_replaces_the_operator_is_a_new_person_with_no_role(gap, driver_id, y, size):
    other = Skeleton(driver_id, posing(y=y, size=size))
    frames = track([[ANN]] * 30 + [[]] * gap + [[other]] * 60)
    assert [(person.id, person.is_operator) for person in frames[-1]] == [(2, False)]


def test_a_hidden_operator_gets_the_role_back_and_nobody_has_it_meanwhile():
    back = Skeleton(9, ANN.joints)
    frames = track([[ANN]] * 10 + [[ANN, BOB]] * 30 + [[BOB]] * 45 + [[BOB, back]] * 30)
    assert operators(frames) == [None, 1, None, 3]


def test_the_role_stays_when_a_newcomer_hides_the_operator_and_walks_off():
    cues = Cue(0, 2.6, -1), Cue(1.5, 2.6, 0.6), Cue(2, 2.6, 0.6), Cue(4, 2.6, 2.5)
    stream = [[ANN]] * 10 + [
        [Skeleton(2, joints), *[ANN] * int(abs(joints[TORSO, 0] - ANN.joints[TORSO, 0]) > 0.15)]
        for joints in noisy(acted(*cues), 0.004)
    ]
    frames = track(stream)
    held = [p.joints[TORSO] for people in frames for p in people if p.is_operator]
    assert distances(np.array(held), ANN.joints[TORSO]).max() < 0.1
    assert any(person.is_operator for person in frames[-1])


def test_two_people_who_both_shift_are_not_exchanged():
    def pair(shift):
        return [Skeleton(1, posing(y=shift)), Skeleton(2, posing(y=0.5 + shift))]

    first, _ = track([pair(0)] * 30 + [pair(0.35)] * 30)[-1]
    assert (first.id, distances(first.joints, posing(y=0.35)).max() < 0.05) == (1, True)


def test_the_operator_can_be_named_by_id():
    track([[ANN, BOB]] * 10, tracker=(tracker := Tracker()))
    with pytest.raises(ValueError, match="no person 5; the tracker has 1, 2"):
        tracker.operator.assign(5)
    tracker.operator.assign(2)
    assert [person.is_operator for person in tracker.update(10 / 30, [ANN, BOB])] == [False, True]


@pytest.mark.parametrize("steps", [[0.2] + [0.002] * 6, [0.0] * 6 + [0.23], [0.001, 0.0657] * 9])
def test_a_walker_is_followed_whatever_the_spacing_of_stamps(steps):
    truth, gaps = noisy(walking(), 0.008), np.full(120, 1 / 30)
    gaps[50 : 50 + len(steps)] = steps
    tracker = Tracker()
    frames = [
        tracker.update(t, [Skeleton(1, own)]) for t, own in zip(gaps.cumsum(), truth, strict=True)
    ]
    assert ids(frames) == {1}
    assert distances(np.array([people[0].joints for people in frames[9:]]), truth[9:]).max() < 0.3


def test_a_released_operator_does_not_get_the_role_back():
    tracker, frames = Tracker(), []
    for frame in range(90):
        if frame == 20:
            tracker.operator.release()
        frames.append(tracker.update(frame / 30, [ANN, BOB] if frame > 60 else [ANN]))
    assert operators(frames) == [None, 1, None, 2]


def test_the_role_can_be_limited_to_a_zone():
    tracker = Tracker(settings=TrackerSettings(operator_zone=(0, -2, 0, 2, 2, 5)))
    leaving = acted(Cue(0, 3, -0.6), Cue(1, 3, -0.6), Cue(3, 4, 0.6))
    frames = track([[ANN, Skeleton(2, joints)] for joints in leaving], tracker=tracker)
    assert operators(frames) == [None, 2, None]


def test_the_role_can_be_limited_to_whoever_makes_a_pose():
    tracker, frames = Tracker(settings=TrackerSettings(operator_pose="t_pose")), []
    for frame in range(60):
        tracker.operator.note_poses({1: ["standing"], 2: ["t_pose" if frame == 30 else "standing"]})
        frames.append(tracker.update(frame / 30, [ANN, BOB]))
    assert (operators(frames[:30]), operators(frames[30:])) == ([None], [2])


@pytest.mark.parametrize(
    "bad",
    [{"absence_timeout": -1}, {"zone": (1, 2)}, {"zone": (1, 0, 0, 0, 1, 1)}, {"learn_habits": 1}],
)
def test_bad_settings_are_named(bad):
    with pytest.raises(ValueError, match=f"{next(iter(bad))} must"):
        TrackerSettings(**bad)
