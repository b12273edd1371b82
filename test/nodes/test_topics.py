"""The three nodes as processes over real DDS, started once and with no parameters."""

import time

import numpy as np
import pytest
from harness import Robot
from people import LEVEL, bent, distances, noisy, posing, raising
from rclpy.qos import qos_profile_sensor_data
from scipy.spatial.transform import Rotation
from sensor_msgs.msg import CameraInfo, Image, PointCloud2
from std_msgs.msg import Int32
from std_srvs.srv import Trigger
from visualization_msgs.msg import Marker, MarkerArray

from geodesic_pose_prior import Clip, DepthFrame, Evidence
from geodesic_pose_prior.body import joints as j
from geodesic_pose_prior.depth.camera import Camera
from geodesic_pose_prior.drivers import azure
from geodesic_pose_prior.ros import decode_key_poses, decode_people, decode_pose, decode_skeletons
from geodesic_pose_prior.ros.messages.driver import body_markers, camera_info, depth_image
from geodesic_pose_prior.ros.tools.demo import running
from geodesic_pose_prior.ros.topics import header_at
from geodesic_pose_prior.simulation.kinect import CAMERA
from geodesic_pose_prior.simulation.scene import Renderer

BEHIND_THE_DESK = posing(x=3.5, y=-1.4)


@pytest.fixture(scope="module")
def started(ros, tmp_path_factory):
    with Robot(tmp_path_factory.mktemp("logs")) as robot:
        robot.start()
        yield robot


@pytest.fixture
def robot(started):
    """The running pipeline, with nobody in view and the operator's role free."""
    started.play([{}] * 2, rate=2.2)
    started.release()
    started.play([{}] * 3, rate=2.2)
    started.heard.clear()
    kernels = started.kernels()
    yield started
    assert started.kernels() == kernels != [], "a frame waited for a kernel"
    assert [process.poll() for process in started.processes.values()] == [None] * 3


@pytest.fixture(scope="module")
def desk_depth():
    camera = Camera(CAMERA.matrix / [[2], [2], [1]], CAMERA.distortion)
    renderer = Renderer(LEVEL, camera, (288, 320))
    metres = renderer.with_body(renderer.empty_room, BEHIND_THE_DESK)
    return DepthFrame(metres, camera.matrix, camera.distortion)


def events(robot):
    messages = robot.heard["key_pose_events"]
    return [(e.event, e.name, e.reason) for m in messages for e in decode_key_poses(m)]


def test_a_raised_hand_reaches_every_topic_and_is_withdrawn_when_input_stops(robot):
    truth = raising()[30:]
    headers = robot.play([{5: joints} for joints in noisy(truth, 0.005)])
    robot.wait_for(lambda: len(robot.heard["operator/pose"]) == len(headers))
    last = {topic: messages[-1] for topic, messages in robot.heard.items() if messages}

    assert [message.header for message in robot.heard["operator/pose"]] == headers
    assert distances(decode_pose(last["operator/pose"]), truth[-1]).max() < 0.03
    assert distances(decode_pose(last["operator/forecast"]), truth[-1]).max() < 0.08
    [person], [key_pose] = decode_people(last["people"]), decode_key_poses(last["key_poses"])
    assert person.id == key_pose.id == last["operator/id"].data
    assert (person.is_signalling, decode_people(robot.heard["people"][10])[0].is_signalling) == (
        True,
        False,
    )
    assert (key_pose.name, key_pose.posture, key_pose.is_operator) == (
        robot.label,
        "standing",
        True,
    )
    assert robot.label == last["key_pose_markers"].markers[0].text == "right_hand_raised"
    assert last["operator/key_pose_cluster"].data >= 0
    assert (robot.heard["stop_requested"][10].data, robot.is_stopped) == (False, True)
    angles = dict(
        zip(last["operator/joint_states"].name, last["operator/joint_states"].position, strict=True)
    )
    assert angles["r_p_shoulder"] > 2 > 0.5 > angles["l_p_shoulder"]
    q = last["people/positions"].poses[0].orientation
    axes = Rotation.from_quat([q.x, q.y, q.z, q.w]).as_matrix().T
    np.testing.assert_allclose(axes[[0, 2]], [(0, 0, -1), (0, -1, 0)], atol=0.1)
    assert {m.ns for m in last["markers"].markers} >= {
        "bones",
        "joints",
        "forecast",
        "orientations",
    }

    robot.wait_for(lambda: robot.label == "no_data" and robot.heard["operator/id"][-1].data == -1)
    for topic in ("raw_markers", "markers", "key_pose_markers"):
        robot.wait_for(
            lambda t=topic: {m.action for m in robot.heard[t][-1].markers} == {Marker.DELETE}
        )
    assert decode_pose(robot.heard["operator/pose"][-1]) is None
    robot.wait_for(lambda: events(robot)[-1][0] == "end")
    assert events(robot) == [
        ("start", "person", "entered"),
        ("start", "standing", "held"),
        ("start", "right_hand_raised", "held"),
        ("end", "standing", "no_data"),
        ("end", "right_hand_raised", "no_data"),
        ("end", "person", "no_data"),
    ]


def test_an_empty_room_is_answered_less_often_and_every_frame_of_a_newcomer_is(robot):
    for frame in range(130):
        if frame == 100:
            robot.heard.clear()
        robot.send({})
        robot.spin(1 / 30)
    assert 0 < len(robot.heard["stop_requested"]) < 20
    assert not robot.is_stopped
    headers = robot.play([{1: posing()}] * 6)
    robot.wait_for(lambda: robot.heard["people"][-1].header == headers[-1])
    assert [message.header for message in robot.heard["people"][-6:]] == headers


def test_an_outstretched_arm_points(robot):
    robot.play([{1: posing("left_arm_out")}] * 20)
    q = robot.heard["operator/pointing"][-1].pose.orientation
    assert Rotation.from_quat([q.x, q.y, q.z, q.w]).apply((1, 0, 0))[0] > 0.98
    assert "pointing" in {marker.ns for marker in robot.heard["key_pose_markers"][-1].markers}


def run_beside(robot, joints, *arguments):
    with running(".cli", *map(str, arguments), "--namespace", robot.namespace) as command:
        robot.wait_for(lambda: command.poll() is not None, 120, lambda: robot.send({1: joints}))
    assert command.returncode == 0


def test_record_saves_a_clip_of_the_person(robot, tmp_path):
    run_beside(robot, posing("t_pose"), "record", tmp_path, "--seconds", 0.7)
    [clip] = map(Clip.load, tmp_path.iterdir())
    assert distances(clip.joints[-1], posing("t_pose")).max() < 0.01
    assert clip.up.tolist() == [0, -1, 0]


def test_a_recorder_that_is_killed_has_saved_its_clip(robot, tmp_path):
    with running(".cli", "record", str(tmp_path), "--namespace", robot.namespace) as recorder:
        robot.wait_for(lambda: list(tmp_path.glob("2*.npz")), 60, lambda: robot.send({1: posing()}))
        recorder.kill()
    [clip] = map(Clip.load, tmp_path.glob("2*.npz"))
    assert distances(clip.joints[-1], posing()).max() < 0.01


def test_skeletons_in_millimetres_stop_the_robot_and_the_diagnosis_has_the_remedy(robot):
    robot.play([{}] * 3)
    assert robot.is_stopped is False
    robot.wait_for(
        lambda: robot.label == "no_data" and "skeleton_unit" in robot.diagnosis("kinect_bridge"),
        meanwhile=lambda: robot.send({1: 1000 * posing()}),
    )
    assert robot.is_stopped
    robot.wait_for(lambda: not robot.is_stopped, meanwhile=robot.send)


def test_a_pose_taught_live_is_used_at_once_and_a_bad_reload_keeps_it(robot, tmp_path):
    flamingo, model = bent(thighs=(80, 0)), tmp_path / "mine.npz"
    run_beside(
        robot, flamingo, "teach", "flamingo", "--model", model, "--countdown", 1, "--seconds", 0.5
    )
    robot.play([{1: flamingo}] * 10)
    assert robot.label == "flamingo"

    model.write_bytes(b"damaged")
    reload = robot.node.create_client(Trigger, "key_pose_labeller/reload")
    robot.wait_for(reload.service_is_ready)
    answer = reload.call_async(Trigger.Request())
    robot.wait_for(answer.done)
    assert (answer.result().success, "damaged" in answer.result().message) == (False, True)
    robot.play([{1: flamingo}] * 15)
    assert robot.label == "flamingo"


def test_after_a_burst_of_late_frames_the_newest_is_answered_with_its_own_stamp(robot):
    start = time.time() - 1
    *_, newest = [robot.send({1: posing()}, start + frame / 30) for frame in range(30)]
    robot.wait_for(lambda: newest in [message.header for message in robot.heard["key_poses"]])


def test_a_slow_driver_keeps_its_track_and_label(robot):
    robot.play([{1: posing("t_pose")}] * 5, rate=1.5)
    assert [message.data for message in robot.heard["operator/key_pose"]][-2:] == ["t_pose"] * 2
    assert sorted(events(robot)) == [
        ("start", "person", "entered"),
        ("start", "standing", "held"),
        ("start", "t_pose", "held"),
    ]
    assert "rate is low" in robot.diagnosis("kinect_bridge")


def test_a_bystander_gets_a_released_role_only_when_named(robot):
    both = {1: posing("t_pose", y=1), 2: posing("left_hand_raised", y=-1)}
    assign = robot.node.create_publisher(Int32, "operator/assign", 1)
    robot.play([{1: both[1]}] * 5 + [dict(reversed(both.items()))] * 15)
    assert robot.label == "t_pose"
    assert robot.release(meanwhile=lambda: robot.send(both)).success
    robot.play([both] * 25)
    assert robot.label == "none"
    [bystander] = [p for p in decode_key_poses(robot.heard["key_poses"][-1]) if p.name != "t_pose"]
    assign.publish(Int32(data=bystander.id))
    robot.wait_for(lambda: robot.label == "left_hand_raised", meanwhile=lambda: robot.send(both))


def test_bad_bodies_get_one_message_and_reach_no_output(robot):
    rows = azure.driver_markers(posing())
    for bad in [rows[:17], rows * [1, np.nan, 1, 1], rows * [1, 1, np.inf, 1]] * 5:
        robot.driver.publish(body_markers(header_at(time.time(), azure.FRAME), {1: bad}))
        robot.spin(0.03)
    assert robot.heard["skeletons"] == []
    assert robot.log("kinect_bridge").count("ignoring bad input") == 1

    joints = posing()
    joints[j.LEFT_WRIST] = np.nan
    robot.play([{1: joints}] * 10)
    assert np.isfinite(decode_pose(robot.heard["operator/pose"][-1])).all()
    assert decode_people(robot.heard["people"][-1])[0].status[j.LEFT_WRIST] == "inferred"
    assert "uncertainty" in {marker.ns for marker in robot.heard["markers"][-1].markers}


@pytest.mark.parametrize(
    ("topic", "name"), [("skeletons", "pose_tracker"), ("people", "key_pose_labeller")]
)
def test_a_foreign_cloud_is_refused(robot, topic, name):
    stranger = robot.node.create_publisher(PointCloud2, topic, 1)
    cloud = PointCloud2(width=1, height=1, point_step=4, data=bytes(4))
    robot.wait_for(
        lambda: "lacks the 32-bit fields" in robot.log(name),
        meanwhile=lambda: stranger.publish(cloud),
    )
    robot.node.destroy_publisher(stranger)


@pytest.mark.parametrize("qos", [5, qos_profile_sensor_data], ids=["reliable", "best effort"])
def test_late_skeletons_meet_their_own_depth_and_bad_depth_is_survived(robot, desk_depth, qos):
    images = robot.node.create_publisher(Image, azure.DEPTH_TOPIC, qos)
    infos = robot.node.create_publisher(CameraInfo, azure.CAMERA_INFO_TOPIC, qos)
    far_wall = DepthFrame(np.full_like(desk_depth.metres, 8), desk_depth.camera_matrix)

    def frame(encoding="16UC1", calibration=1):
        """The body's image, a later one of an empty room, and then the body itself."""
        stamp = time.time() - 0.3
        for offset, depth in ((0.004, desk_depth), (0.5, far_wall)):
            header = header_at(stamp + offset, azure.FRAME)
            image, info = depth_image(header, depth), camera_info(header, desk_depth)
            image.encoding, info.k = encoding, calibration * info.k
            infos.publish(info)
            images.publish(image)
            robot.spin(0.02)
        robot.send({1: BEHIND_THE_DESK}, stamp)

    def knee_is(evidence):
        clouds = robot.heard["skeletons"]
        return clouds and [s.evidence[j.LEFT_KNEE] for s in decode_skeletons(clouds[-1])] == [
            evidence
        ]

    robot.wait_for(lambda: knee_is(Evidence.HIDDEN), meanwhile=frame)
    for fault, message in (
        ({"encoding": "rgb8"}, "unknown encoding"),
        ({"calibration": 0}, "calibrate"),
    ):
        robot.heard.clear()
        robot.wait_for(
            lambda m=message: knee_is(Evidence.UNKNOWN) and m in robot.diagnosis("kinect_bridge"),
            meanwhile=lambda f=fault: frame(**f),
        )
        assert robot.log("kinect_bridge").count(message) == 1
    robot.node.destroy_publisher(images)
    robot.node.destroy_publisher(infos)


def test_a_best_effort_skeleton_driver_connects(robot):
    reliable = robot.driver
    robot.driver = robot.node.create_publisher(
        MarkerArray, azure.SKELETON_TOPIC, qos_profile_sensor_data
    )
    robot.wait_for(
        lambda: robot.label == "t_pose", meanwhile=lambda: robot.send({1: posing("t_pose")})
    )
    robot.node.destroy_publisher(robot.driver)
    robot.driver = reliable
