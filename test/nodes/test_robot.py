"""The nodes on a robot: its mounting, its clock, its parameters, and what goes wrong there."""

import time
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
from harness import nodes
from people import distances, posing
from rclpy.parameter import Parameter
from rclpy.publisher import Publisher
from rclpy.qos import DurabilityPolicy, QoSProfile, qos_profile_sensor_data
from rosgraph_msgs.msg import Clock
from scipy.spatial.transform import Rotation
from sensor_msgs.msg import CameraInfo, Image, PointCloud2
from std_msgs.msg import String
from visualization_msgs.msg import MarkerArray
from wire import openni_transforms, transform

from geodesic_pose_prior import DepthFrame
from geodesic_pose_prior.body.level import OPTICAL_UP, level_rotation
from geodesic_pose_prior.depth.camera import Camera, pinhole
from geodesic_pose_prior.drivers import azure
from geodesic_pose_prior.ros import decode_key_poses, decode_people, decode_pose
from geodesic_pose_prior.ros.messages.clouds import decode_scene
from geodesic_pose_prior.ros.messages.driver import camera_info, depth_image
from geodesic_pose_prior.ros.nodes import NODES
from geodesic_pose_prior.ros.nodes.key_pose_labeller import KeyPoseLabeller
from geodesic_pose_prior.ros.nodes.kinect_bridge import KinectBridge
from geodesic_pose_prior.ros.nodes.pose_tracker import PoseTracker
from geodesic_pose_prior.ros.topics import header_at
from geodesic_pose_prior.simulation.scene import Actor, Cue, Renderer, Scene

LEVEL = level_rotation(OPTICAL_UP)


def test_only_topics_with_a_subscriber_get_messages(robot):
    robot.listen("quiet/operator/key_pose", String)
    robot.driver = robot.node.create_publisher(MarkerArray, f"quiet/{azure.SKELETON_TOPIC}", 1)
    for kind in (KinectBridge, PoseTracker, KeyPoseLabeller):
        kind.warm_up()
        robot.adopt(kind(namespace=f"{robot.namespace}/quiet"))
    with mock.patch.object(
        Publisher, "publish", autospec=True, side_effect=Publisher.publish
    ) as spy:
        robot.wait_for(
            lambda: String(data="left_arm_out") in robot.heard["quiet/operator/key_pose"],
            meanwhile=lambda: robot.send({1: posing("left_arm_out")}),
        )
    topics = {call.args[0].topic_name.rpartition("quiet/")[2] for call in spy.call_args_list}
    chain = {azure.SKELETON_TOPIC, "skeletons", "people", "operator/key_pose"}
    assert topics - {"/diagnostics", "/tf_static"} == chain


def test_a_wall_mounted_camera_takes_up_from_the_floor_and_says_so(robot):
    scene = Scene((), camera_height=2.4, camera_pitch=np.radians(40))
    camera = Camera(pinhole(140, 140, 80, 60))
    joints = scene.to_optical(Actor((Cue(0, 2.4, 0.3), Cue(1, 2.4, 0.3))).joints(0))
    renderer = Renderer(scene, camera, (120, 160))
    depth = DepthFrame(renderer.with_body(renderer.empty_room, joints), camera.matrix)
    images = robot.node.create_publisher(Image, azure.DEPTH_TOPIC, 1)
    infos = robot.node.create_publisher(CameraInfo, azure.CAMERA_INFO_TOPIC, 1)

    def frame():
        header = robot.send({1: joints})
        infos.publish(camera_info(header, depth))
        images.publish(depth_image(header, depth))

    nodes(robot)
    said = "from the floor"
    robot.wait_for(
        lambda: robot.label == "standing" and said in robot.diagnosis("pose_tracker"),
        meanwhile=frame,
    )
    np.testing.assert_allclose(
        decode_scene(robot.heard["people"][-1])[1], scene.camera_axes[:, 2], atol=0.02
    )


def test_a_bag_that_loops_under_simulated_time_gives_the_same_labels_each_pass(robot):
    nodes(robot, "-p", "use_sim_time:=true")
    clock = robot.node.create_publisher(Clock, "/clock", 1)
    robot.wait_for(lambda: robot.label == "none", meanwhile=robot.send)
    robot.send({1: posing(y=1.5)}, 999)  # A bag's first frames come before its clock.
    robot.spin(0.2)
    for _ in range(2):
        robot.heard.clear()
        for frame in range(30):
            clock.publish(Clock(clock=header_at(stamp := 1000 + frame / 15).stamp))
            robot.send({1: posing("t_pose" if frame < 15 else "left_arm_out")}, stamp)
            # The labeller answers all but the frame at which time jumps back.
            robot.wait_for(lambda due=frame: len(robot.heard["key_poses"]) >= due)
        robot.spin(0.2)
        events = [
            e
            for m in robot.heard["key_pose_events"]
            for e in decode_key_poses(m)
            if (e.event, e.kind) == ("start", "arms")
        ]
        assert [event.name for event in events] == ["t_pose", "left_arm_out"]


def test_safe_parameters_change_while_running_and_others_are_refused(robot):
    _, tracker, labeller = nodes(robot)
    robot.wait_for(
        lambda: robot.label == "t_pose", meanwhile=lambda: robot.send({1: posing("t_pose")})
    )

    def accepts(node, name, value):
        return node.set_parameters([Parameter(name, value=value)])[0].successful

    assert not any(
        accepts(tracker, *own)
        for own in [("fixed_frame", "map"), ("forecast_time", 9), ("zone", [1.0])]
    )
    assert accepts(labeller, "hold_times", "t_pose=30")
    robot.wait_for(
        lambda: robot.label == "unknown", meanwhile=lambda: robot.send({1: posing("t_pose")})
    )
    assert accepts(tracker, "operator_zone", [5.0, 5.0, 5.0, 6.0, 6.0, 6.0])
    robot.wait_for(
        lambda: robot.label == "none", meanwhile=lambda: robot.send({1: posing("t_pose")})
    )
    described = tracker.describe_parameter("forecast_time")
    assert (described.floating_point_range[0].to_value, "Seconds" in described.description) == (
        2,
        True,
    )


def test_a_missing_transform_and_qos_mismatches_are_told_apart_from_silence(robot):
    nodes(robot, "-p", "fixed_frame:=map")
    robot.node.create_publisher(PointCloud2, "people", qos_profile_sensor_data)
    lasting = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
    robot.node.create_subscription(PointCloud2, "skeletons", print, lasting)
    said = {
        "kinect_bridge": "skeletons transient local; make it volatile",
        "pose_tracker": f"no transform from {azure.FRAME} to map",
        "key_pose_labeller": "people best effort; make it reliable",
    }
    robot.wait_for(
        lambda: (
            robot.label == "no_data" and all(text in robot.diagnosis(n) for n, text in said.items())
        ),
        meanwhile=lambda: robot.send({1: posing()}),
    )
    assert "silent" not in robot.diagnosis("pose_tracker")
    robot.wait_for(lambda: "is silent" in robot.diagnosis("kinect_bridge"))


@pytest.fixture
def broadcast(robot):
    message = pytest.importorskip("tf2_msgs.msg").TFMessage
    publisher = robot.node.create_publisher(message, "/tf", 100)
    return lambda *transforms: publisher.publish(message(transforms=transforms))


def test_people_stay_still_in_odom_until_the_transform_is_lost(robot, broadcast):
    world, start = posing("t_pose") @ LEVEL.T + np.array([-9, 0, 0]), time.time()

    def drive(with_tf=True):
        now = time.time()
        position = np.array([-9 + 0.1 * (now - start), 0, 0])
        rotation = Rotation.from_euler("z", 0.3 * np.sin(2 * (now - start))).as_matrix() @ LEVEL
        robot.send({1: (world - position) @ rotation}, now)
        robot.spin(0.01)  # The transform comes after the skeleton that needs it.
        if with_tf:
            broadcast(transform("odom", azure.FRAME, now, position, rotation))

    nodes(robot)
    robot.wait_for(
        lambda: robot.label == "t_pose" and len(robot.heard["people"]) > 40, meanwhile=drive
    )
    [person] = decode_people(robot.heard["people"][-1])
    assert robot.heard["people"][-1].header.frame_id == "odom"
    assert distances(person.joints, world).max() < 0.01
    assert np.abs(person.velocity).max() < 0.03
    assert decode_key_poses(robot.heard["key_poses"][-1])[0].faces_camera
    robot.wait_for(
        lambda: robot.label == "no_data" and "no transform" in robot.diagnosis("pose_tracker"),
        meanwhile=lambda: drive(False),
    )
    robot.wait_for(lambda: robot.label == "t_pose", meanwhile=drive)


def test_an_openni_tracker_is_followed_and_its_frames_stop_when_the_person_leaves(robot, broadcast):
    for name in NODES:
        robot.launch(name, Path(__file__).parents[2] / "config/openni_tracker.yaml")
    robot.listen("/tf", pytest.importorskip("tf2_msgs.msg").TFMessage)
    joints = posing("left_hand_raised") @ LEVEL.T

    def frame():
        for own in openni_transforms(joints, 1, time.time()):
            broadcast(own)

    def wrists():
        return sum(
            t.child_frame_id.startswith("l_wrist_")
            for m in robot.heard["/tf"]
            for t in m.transforms
        )

    robot.wait_for(lambda: robot.label == "left_hand_raised" and wrists(), 60, meanwhile=frame)
    assert distances(decode_pose(robot.heard["operator/pose"][-1]), joints).max() < 0.01
    robot.wait_for(lambda: robot.label == "no_data")
    robot.heard.clear()
    robot.spin(0.3)
    assert not wrists()


def test_two_bridges_with_cameras_on_their_sides_feed_one_tracker(robot):
    tf2_ros = pytest.importorskip("tf2_ros")
    cue, camera = Cue(0, 3, 0.3, pose="left_hand_raised"), Camera(pinhole(250, 250, 150, 150))
    world, feeds, mounts = Actor((cue, Cue(1, 0, 0))).joints(0), [], []
    for name, heading, place in (("front", 0.0, (0.0, 0.0)), ("side", -0.6, (0.5, 2.0))):
        scene = Scene((), camera_place=place, camera_heading=heading)
        renderer = Renderer(scene, camera, (301, 301))
        metres = np.rot90(renderer.with_body(renderer.empty_room, scene.to_optical(world)))
        axes = scene.camera_axes.T @ Rotation.from_euler("z", 90, degrees=True).as_matrix()
        mounts.append(transform("odom", name, 0, scene.camera_position, axes))
        options = [
            "--ros-args",
            "-r",
            f"skeletons:={robot.namespace}/skeletons",
            "-p",
            "source:=depth",
        ]
        robot.adopt(KinectBridge(namespace=f"{robot.namespace}/{name}", cli_args=options))
        images = robot.node.create_publisher(Image, f"{name}/{azure.DEPTH_TOPIC}", 1)
        infos = robot.node.create_publisher(CameraInfo, f"{name}/{azure.CAMERA_INFO_TOPIC}", 1)
        feeds.append((name, DepthFrame(metres, camera.matrix), images, infos))
    tf2_ros.StaticTransformBroadcaster(robot.node).sendTransform(mounts)
    for name in NODES[1:]:
        robot.launch(name)

    def frame():
        for name, depth, images, infos in feeds:
            infos.publish(camera_info(header := header_at(time.time(), name), depth))
            images.publish(depth_image(header, depth))
        robot.spin(0.06)

    def names():
        return [status.message for own in robot.heard["key_poses"][-1:] for status in own.status]

    robot.wait_for(lambda: names() == ["left_hand_raised"], 60, frame)
    [person] = decode_people(robot.heard["people"][-1])
    assert distances(person.joints, world).max() < 0.15
    assert {cloud.header.frame_id for cloud in robot.heard["skeletons"] if cloud.width} == {
        "front",
        "side",
    }
    del feeds[0]
    robot.heard.clear()
    robot.wait_for(lambda: len(robot.heard["people"]) > 10, meanwhile=frame)
    [same] = decode_people(robot.heard["people"][-1])
    assert (names(), same.id) == (["left_hand_raised"], person.id)
    # What has never moved is not the operator.
    assert (robot.label, robot.heard["operator/id"][-1].data) == ("none", -1)


@pytest.mark.parametrize("rival", [PoseTracker, KinectBridge])
def test_a_second_tracker_or_camera_of_the_same_name_stops_the_robot(robot, rival):
    nodes(robot)
    robot.wait_for(lambda: robot.is_stopped is False, meanwhile=lambda: robot.send({1: posing()}))
    robot.adopt(rival(namespace=robot.namespace, cli_args=["--ros-args", "-r", "__node:=rival"]))
    robot.wait_for(
        lambda: "rival publishers" in robot.diagnosis("key_pose_labeller"),
        meanwhile=lambda: robot.send({1: posing()}),
    )
    assert (robot.label, robot.is_stopped) == ("no_data", True)
