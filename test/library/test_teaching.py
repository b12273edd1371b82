"""A user's own names: taught poses, named clusters and gestures."""

import numpy as np
import pytest
from people import (
    bent,
    held,
    in_turn,
    labels,
    names,
    noisy,
    posing,
    right_arm,
    through,
    track,
    walking,
)

from geodesic_pose_prior import KeyPoses, Pipeline
from geodesic_pose_prior.body import joints as j

Y, T = [(0, 0.7, 0.7)] * 2, [(0, 1, 0)] * 2


@pytest.fixture
def model():
    return KeyPoses.load()


def hold(joints):
    return noisy(np.array([joints] * 20), 0.004)


def name_of(joints, model):
    return labels(hold(joints), model)[-1].name


def test_a_taught_pose_is_known_in_someone_else_and_masks_nothing(model, tmp_path):
    assert model.teach("y", hold(bent(arms=Y))) == ["both_hands_raised"]
    model.save(tmp_path / "model.npz")
    child = bent(arms=[(0.2, 0.8, 0.5), (0.2, 0.5, 0.8)], size=0.6)
    label = labels(hold(child), KeyPoses.load(tmp_path / "model.npz"))[-1]
    assert (label.name, label.arms, label.posture) == ("y", "both_hands_raised", "standing")
    assert name_of(bent(arms=T), model) == "t_pose"
    assert name_of(bent(arms=[(0, 0, 1)] * 2), model) == "both_hands_raised"
    model.forget("y")
    assert name_of(child, model) == "both_hands_raised"


def test_a_pose_can_differ_by_the_legs_alone(model):
    model.teach("star", hold(bent(arms=T, apart=18)))
    assert [name_of(bent(arms=T, apart=apart), model) for apart in (2, 14)] == ["t_pose", "star"]


def test_an_arm_pose_is_known_with_the_legs_hidden_but_a_leg_pose_is_not(model):
    model.teach("y", hold(bent(arms=Y)))
    model.teach("flamingo", hold(bent(thighs=(80, 0))))
    behind_a_desk = np.array([bent(arms=Y), bent(thighs=(80, 0))])
    behind_a_desk[:, j.LIMBS[2:, 1:]] = np.nan
    assert [name_of(joints, model) for joints in behind_a_desk] == ["y", "occluded"]


@pytest.mark.parametrize(("mirror", "other_side"), [(True, "flamingo"), (False, "standing")])
def test_mirroring_teaches_both_sides(model, mirror, other_side):
    model.teach("flamingo", hold(bent(thighs=(80, 0))), mirror=mirror)
    assert name_of(bent(thighs=(0, 75)), model) == other_side


def test_a_taught_pose_does_not_fire_in_a_walk_or_a_bow(model):
    model.teach("stride", hold(bent(thighs=(25, -15), shins=(10, -25))))
    model.teach("ahead", hold(bent(arms=[(0.8, 0.1, -0.5)] * 2)))
    assert "stride" not in names(noisy(walking(), 0.004)[15:-15], model)
    assert name_of(bent(spine=50, arms=[(0.6, 0.1, -0.7)] * 2), model) == "bending"


def test_a_wandering_hand_is_still_but_a_moving_one_is_not(model):
    take = hold(bent(arms=Y))
    take[:, j.LEFT_WRIST, 0] += 0.1 * np.sin(np.arange(20) / 3)
    model.teach("y", take)
    with pytest.raises(ValueError, match=r"not held still: \w+_wrist"):
        model.teach("z", through(bent(), bent(arms=Y)))
    assert model.taught.names == ("y",)


@pytest.mark.parametrize(
    ("name", "take", "cause"),
    [
        ("none", held(), "reserved"),
        ("", held(), "no name"),
        ("a", held()[:0], "3 frames"),
        ("a", held() * np.nan, "in view"),
    ],
)
def test_bad_teaching_changes_nothing(model, name, take, cause):
    with pytest.raises(ValueError, match=cause):
        model.teach(name, take)
    assert model.hash == KeyPoses.load().hash


@pytest.fixture(scope="module")
def two_clusters():
    return KeyPoses.fit([noisy(held(pose)) for pose in ("standing", "t_pose")], n_clusters=2)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_named_cluster_names_its_own_poses_and_no_distant_one(two_clusters, tmp_path, encoding):
    [cluster], [nearest] = (
        two_clusters.predict([posing("t_pose")]),
        two_clusters.predict([bent(arms=Y)]),
    )
    text = f"model: {two_clusters.clusters_hash}\r\nnames:\r\n  no: [{cluster}]\r\n"
    (tmp_path / "names.yaml").write_text(text, encoding=encoding)
    two_clusters.name_clusters(tmp_path / "names.yaml")
    assert nearest == cluster
    assert [name_of(p, two_clusters) for p in (posing("t_pose"), bent(arms=Y))] == [
        "no",
        "both_hands_raised",
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("model: 0123\nnames: {a: 0}", "for the model 0123"),
        ("model: HASH\nnames: {a: [2]}", "cluster 2"),
        ("model: HASH\nnames: {a: 0, b: [0, 1]}", "both a and b"),
        ("model: HASH\nnames: {a: 0, a: 1}", "duplicate"),
        ("model: HASH\nnames: {a: one}", "cluster numbers"),
        ("model: HASH\nnames: {no_data: 1}", "reserved"),
        ("", "must have the keys"),
    ],
)
def test_a_bad_names_file_changes_nothing(two_clusters, tmp_path, text, cause):
    before = two_clusters.hash
    (tmp_path / "names.yaml").write_text(text.replace("HASH", two_clusters.clusters_hash))
    with pytest.raises(ValueError, match=cause):
        two_clusters.name_clusters(tmp_path / "names.yaml")
    assert two_clusters.hash == before


def circle(turn, seconds=0.25, rate=30, radius=0.6):
    angles = turn * np.arange(9) * np.pi / 4
    ways = [(1, radius * np.sin(angle), -radius * np.cos(angle)) for angle in angles]
    path = through(
        bent(), *(right_arm(way, way) for way in ways), bent(), seconds=seconds, rate=rate
    )
    return np.concatenate([path, [bent()] * rate])


@pytest.mark.parametrize(("seconds", "rate"), [(0.1, 30), (0.25, 30), (0.7, 30), (0.4, 5)])
def test_gestures_are_told_apart_at_any_speed(model, seconds, rate):
    model.teach_gesture("left", circle(1))
    model.teach_gesture("right", circle(-1))
    stream = np.concatenate([circle(turn, seconds, rate) for turn in (1, -1, -1)])
    spotted = in_turn(label.gesture for label in labels(noisy(stream, 0.004), model, rate))
    assert spotted == ["left", "right", "right"]


def test_a_long_wave_starts_once_and_ends_once_and_a_raised_hand_is_none(model):
    ends = [right_arm((0.4, 0.8, -0.1), (0.2, side, 0.8)) for side in (0.55, -0.55)]
    stream = np.concatenate([through(*ends * 8, seconds=0.3), [ends[1]] * 30])
    events = [
        event for result in track(stream, tracker=Pipeline(model=model)) for event in result.events
    ]
    assert [e.event for e in events if e.name == "waving"] == ["start", "end"]
    assert not any(
        label.gesture for label in labels(through(bent(), ends[0], ends[0], bent()), model)
    )


def test_standing_still_is_no_gesture(model):
    with pytest.raises(ValueError, match="too little movement"):
        model.teach_gesture("nothing", held())


def test_a_names_file_with_aliases_is_refused(model, tmp_path):
    levels = [f"a{n}: &a{n} [{f'*a{n - 1},' * 9}]" for n in range(1, 10)]
    (tmp_path / "names.yaml").write_text("\n".join(["a0: &a0 [1]", *levels, "model: *a9"]))
    with pytest.raises(ValueError, match="alias"):
        model.name_clusters(tmp_path / "names.yaml")


def test_a_counter_example_narrows_a_pose_and_is_kept_in_its_file(model, tmp_path):
    low_y = bent(arms=[(0, 0.9, 0.45)] * 2)
    with pytest.raises(ValueError, match="teach y first"):
        model.teach("y", hold(low_y), counter=True)
    model.teach("y", hold(bent(arms=Y)))
    assert name_of(low_y, model) == "y"
    model.teach("y", hold(low_y), counter=True)
    model.save(tmp_path / "model.npz")
    model = KeyPoses.load(tmp_path / "model.npz")
    assert (name_of(bent(arms=Y), model), name_of(low_y, model) == "y") == ("y", False)


def test_a_counter_example_silences_a_gesture_for_that_movement_only(model, tmp_path):
    def spotted(stream):
        return in_turn(label.gesture for label in labels(stream, model))

    small = circle(1, radius=0.3)
    model.teach_gesture("round", circle(1))
    assert spotted(small) == ["round"]
    model.teach_gesture("round", small, counter=True)
    model.save(tmp_path / "model.npz")
    model = KeyPoses.load(tmp_path / "model.npz")
    assert (spotted(small), spotted(circle(1, seconds=0.35))) == ([], ["round"])


def test_teaching_says_what_it_will_be_confused_with(model):
    assert "ordinary activity" in model.teach("idle", hold(bent()))
    assert model.teach_gesture("round", circle(1)) == []
    assert model.teach_gesture("again", circle(1, radius=0.5)) == ["round"]
    assert "ordinary activity" in model.teach_gesture("stroll", walking())


def test_a_named_cluster_does_not_fire_for_the_same_pose_lying_down(tmp_path):
    upright = [noisy(held(pose)) for pose in ("standing", "t_pose")]
    lying = posing("t_pose")[:, [0, 2, 1]] * (1, 1, -1)
    model = KeyPoses.fit(upright, n_clusters=2)
    [cluster] = model.predict([posing("t_pose")])
    (tmp_path / "names.yaml").write_text(f"model: {model.hash}\nnames: {{cross: {cluster}}}")
    model.name_clusters(tmp_path / "names.yaml")
    assert (name_of(posing("t_pose"), model), name_of(lying, model) == "cross") == ("cross", False)
    both = KeyPoses.fit([*upright, hold(lying)], n_clusters=3)
    assert len(set(both.predict([posing("t_pose"), lying]))) == 2
