import numpy as np
import pytest
from people import bent, distances, in_turn, posing
from scipy.spatial.transform import Rotation

from benchmarks.robot.cameras import hidden_limb_errors
from geodesic_pose_prior import Evidence, KeyPoses, Skeleton, Tracker
from geodesic_pose_prior.body import joints as j
from geodesic_pose_prior.body.level import OPTICAL_UP, Vertical, level_rotation
from geodesic_pose_prior.body.placement import Placement
from geodesic_pose_prior.drivers.images import stamp_seconds
from geodesic_pose_prior.ros.topics import header_at
from geodesic_pose_prior.tracking.frames import FrameResolver
from geodesic_pose_prior.tracking.fusion import Fusion, fused

LEVEL = level_rotation(OPTICAL_UP)
PITCHED = np.array([0, -np.cos(0.6), -np.sin(0.6)])


def tree(**cameras):
    """A lookup, in which each named parent has a function from time to the camera's pose."""

    def lookup(target, source, stamp):
        seconds = 0 if stamp is None else stamp.sec + stamp.nanosec * 1e-9
        pose = cameras[target](seconds) if target in cameras and source == "camera" else None
        return pose and Placement(pose[1], np.array(pose[0]))

    return lookup


def watched(world, camera, seconds=2.0):
    """Each frame's people and labels, when a camera with that pose in odom sees `world`."""
    frames, tracker = FrameResolver("", tree(odom=camera)), Tracker((0, 0, 1))
    labeller, people, names = KeyPoses.load().labeller((0, 0, 1)), [], []
    for stamp in np.arange(0, seconds, 1 / 30):
        position, rotation = camera(stamp)
        header, seen = header_at(stamp, "camera"), Skeleton(1, (world - position) @ rotation)
        people += tracker.update(stamp_seconds(header), [frames.place(header).moved(seen)])
        names += [labeller.update(stamp, person.joints).name for person in people[-1:]]
    assert (frames.frame, *frames.up_in("odom")) == ("odom", 0, 0, 1)
    return people, in_turn(names)


@pytest.mark.parametrize(("pitch", "roll"), [(0, 0), (0, 90), (0, 180), (35, 0)])
@pytest.mark.parametrize(
    ("joints", "name"),
    [(posing("left_hand_raised"), "left_hand_raised"), (bent(spine=80), "bending")],
)
def test_any_mounting_gives_the_same_labels(joints, name, pitch, roll):
    rotation = LEVEL @ Rotation.from_euler("XZ", (-pitch, roll), degrees=True).as_matrix()
    assert watched(joints @ LEVEL.T, lambda _: ((0, 0, 1.2), rotation), 0.6)[1] == [name]


def test_a_still_person_stays_still_while_the_robot_drives_and_turns():
    def driving(time):
        return (0.4 * time, 0, 0), Rotation.from_euler("z", 0.5 * time).as_matrix() @ LEVEL

    people, _ = watched(posing() @ LEVEL.T, driving)
    assert {person.id for person in people} == {1}
    assert max(np.abs(person.velocity).max() for person in people[15:]) < 0.02


def test_the_frame_is_chosen_once():
    poses = {"odom": None}
    frames = FrameResolver("", tree(odom=lambda _: poses["odom"]))
    assert frames.place(header_at(0, "camera"), may_wait=True) is None
    assert frames.place(header_at(1, "camera"))
    poses["odom"] = (0, 0, 0), LEVEL
    assert frames.place(header_at(2, "another")) is None
    assert (frames.frame, frames.missed_odom()) == ("camera", True)

    frames = FrameResolver("", tree(odom=lambda _: poses["odom"]))
    assert frames.place(header_at(0, "camera"))
    poses["odom"] = None
    assert (frames.place(header_at(1, "camera")), frames.frame) == (None, "odom")


@pytest.mark.parametrize(
    ("has_tf", "parameter", "floor", "up", "source"),
    [
        (True, (1.0, 0.0, 0.0), PITCHED, OPTICAL_UP, "TF"),
        (False, (1.0, 0.0, 0.0), PITCHED, (1, 0, 0), "the parameter"),
        (False, OPTICAL_UP, PITCHED, PITCHED, "the floor"),
        (False, OPTICAL_UP, np.full(3, np.nan), OPTICAL_UP, "the default"),
    ],
)
def test_up_comes_from_tf_else_the_parameter_else_the_floor(has_tf, parameter, floor, up, source):
    lookup = tree(base_link=lambda _: ((0, 0, 1), LEVEL)) if has_tf else None
    vertical = Vertical(parameter)
    vertical.from_tf = FrameResolver("", lookup).up_in("camera")
    vertical.note_floor(np.append(floor, 1.2))
    vertical.settle()
    np.testing.assert_allclose(vertical.up, up, atol=1e-9)
    assert vertical.source == source


def test_one_stray_plane_does_not_move_the_floor():
    vertical = Vertical()
    for floor in (PITCHED, PITCHED, np.array(OPTICAL_UP)):
        vertical.note_floor(np.append(floor, 1.2))
        vertical.settle()
    np.testing.assert_allclose(vertical.up, PITCHED)


def test_a_person_seen_twice_is_one_and_a_hidden_limb_comes_from_the_other_camera():
    joints, hidden = posing("left_hand_raised"), np.isin(np.arange(15), j.LEFT_ARM[1:])
    front = Skeleton(
        1,
        np.where(hidden[:, None], posing(), joints),
        1 - 0.8 * hidden,
        np.where(hidden, Evidence.HIDDEN, Evidence.SEEN),
    )
    behind = Skeleton(7, joints[j.OTHER_SIDE] + 0.03)
    person, other = fused([[front], [Skeleton(8, posing(y=1)), behind]])
    assert (person.id, other.id) == (1, 8)
    assert distances(person.joints, joints).max() < 0.03
    assert person.confidence.min() == 1


def test_one_camera_leads_until_it_stops_and_a_wrong_clock_is_named():
    cameras, led = Fusion(), []
    for frame in range(20):
        stamps = {"a": frame / 30, "b": frame / 30 + 0.01, "c": frame / 30 - 60}
        for name in "abc" if frame < 10 else "bc":
            if cameras.add(name, stamps[name], [Skeleton(1, posing())]) is not None:
                led.append(name)
    assert "".join(led) == "a" * 10 + "b" * 8
    assert cameras.out_of_step == {"c"}


def test_a_camera_that_sees_somebody_takes_the_lead_from_one_that_may_rest():
    cameras = Fusion()
    assert cameras.add("empty", 0.0, []) == []
    assert cameras.add("other", 0.01, []) is None
    assert len(cameras.add("other", 0.04, [Skeleton(1, posing())])) == 1
    assert cameras.add("empty", 0.1, []) is None


def test_two_cameras_at_least_halve_the_error_of_hidden_limbs():
    one, two, counts = hidden_limb_errors(seconds=2.0, rate=15)
    assert two < one / 2
    assert counts == {1}


@pytest.mark.parametrize(("offset", "expected"), [(0.05, {}), (0.3, {"side": pytest.approx(0.3)})])
def test_cameras_whose_transforms_disagree_are_named(offset, expected):
    fusion = Fusion()
    for frame in range(10):
        fusion.add("front", frame / 30, [Skeleton(1, posing())])
        fusion.add("side", frame / 30, [Skeleton(1, posing(y=offset))])
    assert fusion.misaligned() == expected
