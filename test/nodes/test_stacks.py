"""The topics for robots' own stacks, and other makers' skeletons.

Some run only where those makers' message packages are installed.
"""

import itertools
import time

import numpy as np
import pytest
from harness import nodes
from nav_msgs.msg import Odometry
from people import LEVEL, distances, posing
from scipy.spatial.transform import Rotation
from sensor_msgs.msg import CameraInfo, Image, JointState, PointCloud2
from std_msgs.msg import Float32, String
from visualization_msgs.msg import Marker, MarkerArray

from geodesic_pose_prior import DepthFrame
from geodesic_pose_prior.body.level import OPTICAL_UP, level_rotation
from geodesic_pose_prior.depth.camera import Camera, pinhole
from geodesic_pose_prior.drivers import azure
from geodesic_pose_prior.drivers.keypoints import COCO_OF_HRI, to_coco
from geodesic_pose_prior.ros import decode_pose
from geodesic_pose_prior.ros.messages.driver import camera_info, depth_image
from geodesic_pose_prior.ros.nodes.kinect_bridge import KinectBridge
from geodesic_pose_prior.ros.topics import header_at, is_installed
from geodesic_pose_prior.simulation.scene import Renderer

RAISED = posing("left_hand_raised")
CAMERA = Camera(pinhole(280, 280, 160, 120))
RENDERER = Renderer(LEVEL, CAMERA, (240, 320))
DEPTH = DepthFrame(RENDERER.with_body(RENDERER.empty_room, RAISED), CAMERA.matrix)


def xyz(vector):
    return np.array([vector.x, vector.y, vector.z])


def show(robot, topic, bodies=None, until=lambda message: True):
    robot.wait_for(
        lambda: robot.heard[topic] and until(robot.heard[topic][-1]),
        meanwhile=lambda: robot.send({1: RAISED} if bodies is None else bodies),
    )
    return robot.heard[topic][-1]


def test_the_operators_position_is_on_the_floor_with_their_own_velocity(robot):
    robot.listen("operator/position", Odometry)
    nodes(robot)
    show(robot, "operator/key_pose", {}, lambda m: m.data == "none")
    start = time.time()
    for frame in range(45):
        robot.send({1: (joints := posing(x=4 - 0.5 * frame / 30))}, start + frame / 30)
        robot.spin(1 / 30)
    last = robot.heard["operator/position"][-1]
    q = last.pose.pose.orientation
    np.testing.assert_allclose(
        xyz(last.pose.pose.position), (0, LEVEL.camera_height, joints[9, 2]), atol=0.08
    )
    np.testing.assert_allclose(
        Rotation.from_quat([q.x, q.y, q.z, q.w]).apply((1, 0, 0)), (0, 0, -1), atol=0.05
    )
    np.testing.assert_allclose(xyz(last.twist.twist.linear), (0.5, 0, 0), atol=0.15)
    assert last.child_frame_id == f"{robot.namespace[1:]}/operator"
    for own in last.pose, last.twist:
        assert np.linalg.eigvalsh(own.covariance.reshape(6, 6)).min() > 0


def test_obstacles_cover_a_person_and_go_silent_when_the_input_does(robot):
    robot.listen("people/obstacles", PointCloud2)
    robot.listen("people/distance", Float32)
    nodes(robot, "-p", "max_age:=0.5")
    assert show(robot, "people/distance", {}, lambda m: m.data > 0).data == np.inf
    assert 2.3 < show(robot, "people/distance", until=lambda m: 0 < m.data < 9).data < 2.9
    cloud = show(robot, "people/obstacles", until=lambda m: m.width)
    points = np.frombuffer(cloud.data, "<f4").reshape(-1, 3)
    assert [field.name for field in cloud.fields] == ["x", "y", "z"]
    assert (points.min(axis=0) < RAISED.min(axis=0)).all()
    assert (points.max(axis=0) > RAISED.max(axis=0)).all()
    robot.wait_for(lambda: robot.heard["people/distance"][-1].data == 0)
    assert robot.heard["people/obstacles"][-1].width


def test_rviz_is_told_of_a_dead_camera_and_a_raised_hand_and_gets_a_floor(robot):
    def shown(ns):
        markers = (m for own in robot.heard["scene_markers"] for m in own.markers)
        return [m for m in markers if m.ns == ns and m.action == Marker.ADD]

    robot.listen("scene_markers", MarkerArray)
    nodes(robot)
    robot.wait_for(lambda: shown("notice"))
    assert "no_data" in shown("notice")[-1].text
    robot.play([{1: RAISED}] * 40)
    assert "hand is raised" in shown("notice")[-1].text
    np.testing.assert_allclose(
        [p.y for p in shown("floor")[-1].points], LEVEL.camera_height, atol=0.05
    )


@pytest.mark.skipif(is_installed("vision_msgs"), reason="it needs absent packages")
def test_an_absent_message_package_costs_one_line_when_it_is_asked_for(robot):
    nodes(robot)
    robot.listen("people/detections", String)
    robot.wait_for(lambda: "needs the package vision_msgs" in robot.diagnosis("key_pose_labeller"))
    assert "moveit" not in robot.diagnosis("pose_tracker")
    with pytest.raises(ValueError, match="needs the package zed_msgs"):
        KinectBridge(namespace="/elsewhere", cli_args=["--ros-args", "-p", "source:=zed"])


def test_detections_have_the_id_a_box_and_the_names(robot):
    robot.listen("people/detections", pytest.importorskip("vision_msgs.msg").Detection3DArray)
    nodes(robot)
    [found] = show(
        robot,
        "people/detections",
        until=lambda m: m.detections and len(m.detections[0].results) > 3,
    ).detections
    assert found.id == str(robot.heard["operator/id"][-1].data)
    assert [own.hypothesis.class_id for own in found.results] == [
        "person",
        "left_hand_raised",
        "standing",
        "operator",
    ]
    assert 1.9 < found.bbox.size.z < 2.3


def test_a_collision_object_is_added_and_removed_when_the_person_has_gone(robot):
    kind = pytest.importorskip("moveit_msgs.msg").CollisionObject
    robot.listen("people/collision_objects", kind)
    nodes(robot)
    added = show(robot, "people/collision_objects")
    assert len(added.primitives) == len(added.primitive_poses) == 14
    assert (
        show(robot, "people/collision_objects", {}, lambda m: m.operation == kind.REMOVE).id
        == added.id
    )


def test_a_body_has_rep_155s_topics(robot):
    msgs, folder = pytest.importorskip("hri_msgs.msg"), "/humans/bodies"
    infos = robot.node.create_publisher(CameraInfo, azure.CAMERA_INFO_TOPIC, 1)
    robot.listen(f"{folder}/tracked", msgs.IdsList)
    nodes(robot)
    [id] = show(robot, f"{folder}/tracked", until=lambda m: m.ids).ids
    kinds = {
        "skeleton2d": msgs.Skeleton2D,
        "roi": msgs.NormalizedRegionOfInterest2D,
        "joint_states": JointState,
        "posture": msgs.BodyPosture,
        "gesture": msgs.Gesture,
    }
    for name, kind in kinds.items():
        robot.listen(f"{folder}/{id}/{name}", kind)
    robot.node.create_timer(
        0.1, lambda: infos.publish(camera_info(header_at(0, azure.FRAME), DEPTH))
    )
    skeleton, roi, angles, posture, gesture = (show(robot, f"{folder}/{id}/{n}") for n in kinds)
    wrist = skeleton.skeleton[skeleton.LEFT_WRIST]
    np.testing.assert_allclose((320 * wrist.x, 240 * wrist.y), CAMERA.project(RAISED)[5], atol=3)
    assert roi.xmin < wrist.x < roi.xmax
    assert f"l_elbow_{id}" in angles.name
    assert (posture.posture, gesture.gesture) == (posture.STANDING, gesture.LEFT_HAND_RAISED)


def test_a_zeds_body_is_labelled(robot):
    msgs = pytest.importorskip("zed_msgs.msg")
    body = msgs.Object(
        label_id=3, tracking_available=True, tracking_state=1, skeleton_available=True
    )
    for own, point in zip(body.skeleton_3d.keypoints, to_coco(RAISED)[COCO_OF_HRI], strict=False):
        own.kp = (level_rotation(OPTICAL_UP) @ point).astype("f4")
    driver = robot.node.create_publisher(msgs.ObjectsStamped, "zed/zed_node/body_trk/skeletons", 1)
    nodes(robot, "-p", "source:=zed", "-p", "up:=[0,0,1]")
    robot.wait_for(
        lambda: robot.label == "left_hand_raised",
        meanwhile=lambda: driver.publish(
            msgs.ObjectsStamped(header=header_at(time.time(), "zed"), objects=[body])
        ),
    )


@pytest.mark.parametrize("package", ["yolo_msgs", "hri_msgs"])
def test_keypoints_are_lifted_and_labelled(robot, package):
    msgs, make = pytest.importorskip(f"{package}.msg"), robot.node.create_publisher
    images, infos = make(Image, azure.DEPTH_TOPIC, 1), make(CameraInfo, azure.CAMERA_INFO_TOPIC, 1)
    pixels = to_coco(CAMERA.project(RAISED))
    if package == "yolo_msgs":
        person = msgs.Detection(id="7", class_name="person")
        for id, (x, y) in zip(itertools.count(1), pixels.tolist()):
            person.keypoints.data.append(
                msgs.KeyPoint2D(id=id, point=msgs.Point2D(x=x, y=y), score=0.9)
            )
        messages = {"yolo/tracking": msgs.DetectionArray(detections=[person])}
    else:
        points = [
            msgs.NormalizedPointOfInterest2D(x=x / 320, y=y / 240, c=0.9)
            for x, y in pixels[COCO_OF_HRI].tolist()
        ]
        messages = {
            "/humans/bodies/tracked": msgs.IdsList(ids=["abcde"]),
            "/humans/bodies/abcde/skeleton2d": msgs.Skeleton2D(skeleton=points),
        }
    publishers = [(make(type(own), topic, 1), own) for topic, own in messages.items()]

    def frame():
        infos.publish(camera_info(header := header_at(time.time(), "colour"), DEPTH))
        images.publish(depth_image(header, DEPTH))
        for publisher, message in publishers:
            message.header = header
            publisher.publish(message)

    nodes(robot, "-p", "source:=keypoints", "-p", f"keypoints_topic:={next(iter(messages))}")
    robot.wait_for(lambda: robot.label == "left_hand_raised", 60, frame)
    assert distances(decode_pose(robot.heard["operator/pose"][-1]), RAISED).max() < 0.1
    assert robot.node.count_publishers("/humans/bodies/tracked") == is_installed("hri_msgs")
