"""Each file of config/, with the bridge fed as that driver would feed it."""

import array
import io
import time
from pathlib import Path

import numpy as np
import pytest
from people import LEVEL, distances, posing
from PIL import Image as Picture
from rclpy.qos import qos_profile_sensor_data, qos_profile_system_default
from sensor_msgs.msg import CameraInfo, CompressedImage, Image

from geodesic_pose_prior import DepthFrame
from geodesic_pose_prior.depth.camera import Camera, pinhole
from geodesic_pose_prior.drivers import azure
from geodesic_pose_prior.ros import decode_skeletons
from geodesic_pose_prior.ros.messages.driver import body_markers, camera_info, depth_image
from geodesic_pose_prior.ros.nodes.kinect_bridge import KinectBridge
from geodesic_pose_prior.ros.topics import header_at
from geodesic_pose_prior.simulation import kinect
from geodesic_pose_prior.simulation.scene import Renderer

CONFIG = Path(__file__).parents[2] / "config"
JOINTS = posing("left_hand_raised", x=3.4, y=0.9)
VGA = (480, 640)
V1, XTION = Camera(pinhole(587.05, 587.05, 317.39, 234.3)), Camera(pinhole(570, 570, 319.5, 239.5))
V2 = Camera(pinhole(366.95, 364.79, 242.99, 207.7), [0.0966, -0.283, 0.00016, -0.00051, 0.1052])
REALSENSE = Camera(pinhole(425, 425, 424, 240))


def as_it_is(image, info):
    return image


def as_plumb_bob(count):
    def change(image, info):
        info.distortion_model, info.d = "plumb_bob", info.d[:count]
        return image

    return change


def with_no_model(image, info):
    info.distortion_model, info.d = "", [0.0] * 5
    return image


def as_padded_big_endian_floats(image, info):
    metres = np.frombuffer(image.data, "<u2").reshape(image.height, -1) / 1000
    metres[::7, ::7] = np.nan
    image.data = array.array("B", np.pad(metres, ((0, 0), (0, 3))).astype(">f4").tobytes())
    image.encoding, image.step, image.is_bigendian = "32FC1", 4 * (image.width + 3), 1
    return image


def as_compressed(image, info):
    Picture.fromarray(np.frombuffer(image.data, "<u2").reshape(image.height, -1)).save(
        file := io.BytesIO(), "PNG"
    )
    return CompressedImage(
        header=image.header, format="16UC1; compressedDepth png", data=bytes(12) + file.getvalue()
    )


RECTIFIED = "camera/camera/depth/image_rect_raw"
# The config, the images' topic and QoS, the lens, the size, and how they differ from the Azure's.
DRIVERS = [
    ("azure_kinect", "depth/image_raw", 1, kinect.CAMERA, kinect.SHAPE, as_it_is),
    ("femto", "depth/image_raw", 1, kinect.CAMERA, kinect.SHAPE, as_it_is),
    ("kinect_ros2", "kinect/depth/image_raw", 10, V1, VGA, with_no_model),
    ("kinect2_ros2", "kinect2/sd/image_depth", 5, V2, (424, 512), as_plumb_bob(5)),
    ("openni2_camera", "camera/depth/image", 1, XTION, VGA, as_plumb_bob(5)),
    ("realsense", RECTIFIED, qos_profile_system_default, REALSENSE, (480, 848), as_plumb_bob(5)),
    ("orbbec", "camera/depth/image_raw", 10, kinect.CAMERA, kinect.SHAPE, as_plumb_bob(8)),
]  # fmt: skip
OTHER_TOPICS = [
    ("openni2_camera", "camera/depth/image", 1, XTION, VGA, as_padded_big_endian_floats),
    ("realsense", f"{RECTIFIED}/compressedDepth", qos_profile_sensor_data, REALSENSE, (480, 848),
     as_compressed),
]  # fmt: skip


def test_every_config_is_tried():
    assert {file.stem for file in CONFIG.glob("*.yaml")} == {
        "openni_tracker",
        "zed",  # In test_stacks.py.
        *(own[0] for own in DRIVERS),
    }


@pytest.mark.parametrize(
    "driver", DRIVERS + OTHER_TOPICS, ids=lambda own: f"{own[0]} {own[5].__name__}"
)
def test_the_bridge_finds_the_person(robot, driver):
    name, topic, qos, camera, shape, change = driver
    arguments = ["--ros-args", "--params-file", str(CONFIG / f"{name}.yaml")]
    arguments += ["-p", f"depth_topic:={topic}"] * (driver in OTHER_TOPICS)
    robot.adopt(KinectBridge(namespace=robot.namespace, cli_args=arguments))

    renderer = Renderer(LEVEL, camera, shape)
    depth = DepthFrame(
        renderer.with_body(renderer.empty_room, JOINTS), camera.matrix, camera.distortion
    )
    images = robot.node.create_publisher(
        CompressedImage if change is as_compressed else Image, topic, qos
    )
    infos = robot.node.create_publisher(
        CameraInfo, topic.removesuffix("/compressedDepth").rpartition("/")[0] + "/camera_info", 1
    )
    markers = azure.driver_markers(JOINTS)
    if name == "femto":  # With an early SDK's 26 joints.
        markers = np.column_stack(
            [range(26), np.delete(markers[:, 1:], [8, 9, 10, 15, 16, 17], axis=0)]
        )

    def frame():
        header = header_at(stamp := time.time() - 0.3, "optical")
        info = camera_info(header, depth)
        images.publish(change(depth_image(header, depth), info))
        infos.publish(info)
        robot.spin(0.02)
        robot.driver.publish(body_markers(header_at(stamp + 0.004, "optical"), {1: markers}))

    def checked():
        return [
            own
            for cloud in robot.heard["skeletons"]
            for own in decode_skeletons(cloud)
            if own.evidence.all()
        ]

    robot.wait_for(checked, meanwhile=frame)
    assert distances(checked()[0].joints, JOINTS).max() < 0.15
