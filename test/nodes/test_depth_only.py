"""The three nodes behind a camera that gives no skeleton."""

import time

from people import LEVEL, posing
from sensor_msgs.msg import CameraInfo, Image

from geodesic_pose_prior import DepthFrame
from geodesic_pose_prior.depth.camera import Camera, pinhole
from geodesic_pose_prior.ros.messages.driver import camera_info, depth_image
from geodesic_pose_prior.ros.nodes import NODES
from geodesic_pose_prior.ros.topics import header_at
from geodesic_pose_prior.simulation.scene import Renderer

CAMERA = Camera(pinhole(280, 280, 160, 120))


def test_depth_alone_gives_labels_and_markers_are_never_used_instead(robot):
    renderer = Renderer(LEVEL, CAMERA, (240, 320))
    images = robot.node.create_publisher(Image, "cam/image", 2)
    infos = robot.node.create_publisher(CameraInfo, "cam/camera_info", 2)

    def show(pose, calibrated=True):
        metres = (
            renderer.with_body(renderer.empty_room, posing(pose, x=3.3, y=0.5))
            if pose
            else renderer.empty_room
        )
        header, frame = header_at(time.time(), "camera"), DepthFrame(metres, CAMERA.matrix)
        if calibrated:
            infos.publish(camera_info(header, frame))
        images.publish(depth_image(header, frame))
        robot.send({1: posing("t_pose")})
        robot.spin(0.03)

    for name in NODES:
        robot.launch(name, "source:=depth", "depth_topic:=cam/image")
    robot.wait_for(
        lambda: "cam/camera_info has arrived" in robot.diagnosis("kinect_bridge"),
        200,
        lambda: show(None, False),
    )
    robot.wait_for(lambda: all(map(robot.diagnosis, NODES)), 200)
    kernels = robot.kernels()
    robot.wait_for(lambda: robot.heard["skeletons"], meanwhile=lambda: show("standing"))
    robot.wait_for(lambda: robot.label == "left_hand_raised", 30, lambda: show("left_hand_raised"))
    robot.wait_for(
        lambda: (
            robot.label == "none"
            and "the depth detector: nobody" in robot.diagnosis("kinect_bridge")
        ),
        meanwhile=lambda: show(None),
    )
    robot.wait_for(lambda: robot.label == "no_data", meanwhile=lambda: robot.send({1: posing()}))
    assert "t_pose" not in {message.data for message in robot.heard["operator/key_pose"]}
    assert robot.kernels() == kernels, "a frame waited for a kernel"
