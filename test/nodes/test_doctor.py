import subprocess
import sys
import time

import numpy as np
from harness import nodes
from rclpy.qos import DurabilityPolicy, QoSProfile
from sensor_msgs.msg import CameraInfo, Image

from geodesic_pose_prior import DepthFrame
from geodesic_pose_prior.depth.camera import pinhole
from geodesic_pose_prior.ros.messages.driver import camera_info, depth_image
from geodesic_pose_prior.ros.topics import header_at


def camera(robot, topic, metres):
    """It latches its calibration once."""
    depth = DepthFrame(np.full((60, 80), metres), pinhole(70, 70, 40, 30))
    latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
    infos = robot.node.create_publisher(
        CameraInfo, f"{topic.rpartition('/')[0]}/camera_info", latched
    )
    infos.publish(camera_info(header_at(0, "camera"), depth))
    images = robot.node.create_publisher(Image, topic, 1)
    return lambda: images.publish(depth_image(header_at(time.time(), "camera"), depth))


def test_the_doctor_names_the_driver_and_a_wrong_unit(robot):
    frame = camera(robot, "camera/camera/depth/image_rect_raw", 45.0)
    command = [
        sys.executable,
        "-m",
        "geodesic_pose_prior.cli",
        "doctor",
        "--namespace",
        robot.namespace,
    ]
    with subprocess.Popen(
        [*command, "--seconds", "2"], stdout=subprocess.PIPE, text=True
    ) as doctor:
        robot.wait_for(lambda: doctor.poll() is not None, 100, frame)
        report = doctor.stdout.read()
    assert doctor.returncode == 1
    for words in (
        "every Python package",
        "driver:=realsense",
        "80x60 16UC1, reliable",
        "set depth_unit",
    ):
        assert words in report, report


def test_a_calibration_that_was_latched_once_is_used(robot):
    frame = camera(robot, "depth/image_raw", 3.0)
    nodes(robot, "-p", "source:=depth")
    robot.wait_for(lambda: robot.label == "none", 100, frame)
