"""The three nodes, as processes, say what `Pipeline` says of the same frames."""

import time
from functools import partial
from itertools import islice

import numpy as np
import pytest
from sensor_msgs.msg import CameraInfo, Image

from geodesic_pose_prior import DepthFrame, Pipeline
from geodesic_pose_prior.drivers import azure
from geodesic_pose_prior.drivers.capture import Capture
from geodesic_pose_prior.drivers.images import depth_frame, stamp_seconds
from geodesic_pose_prior.ros import decode_key_poses, decode_people
from geodesic_pose_prior.ros.messages.driver import body_markers, camera_info, depth_image
from geodesic_pose_prior.ros.nodes import NODES
from geodesic_pose_prior.ros.topics import header_at
from geodesic_pose_prior.simulation.kinect import CAMERA, SHAPE, SimulatedKinect


def halved(depth):
    return DepthFrame(
        depth.metres[::2, ::2], depth.camera_matrix / [[2], [2], [1]], depth.distortion
    )


@pytest.mark.parametrize("source", ["markers", "depth"])
def test_the_simulator_gives_the_same_people_and_events(robot, source):
    images = robot.node.create_publisher(Image, azure.DEPTH_TOPIC, 2)
    infos = robot.node.create_publisher(CameraInfo, azure.CAMERA_INFO_TOPIC, 2)
    pipeline, captures = Pipeline(), list(islice(SimulatedKinect().captures(15), 30, 135))

    def send(capture, stamp):
        """Returns the arguments that `Pipeline.update` needs for the same."""
        header, depth = header_at(stamp, azure.FRAME), halved(capture.depth)
        infos.publish(info := camera_info(header, depth))
        images.publish(image := depth_image(header, depth))
        robot.spin(0.005)
        robot.driver.publish(body_markers(header, capture.bodies))
        skeletons = azure.read_skeletons(capture.bodies) if source == "markers" else None
        return stamp_seconds(header), skeletons, depth_frame(image, info)

    def is_answered(stamp):
        heard = robot.heard["people"], robot.heard["key_poses"]
        return all(own and stamp_seconds(own[-1].header) == stamp for own in heard)

    for name in NODES:
        robot.launch(name, f"source:={source}", "max_age:=60")
    wall = Capture(0, {}, DepthFrame(np.full(SHAPE, 5.0), CAMERA.matrix))
    robot.wait_for(lambda: robot.label == "none", 200, lambda: send(wall, time.time()))
    robot.spin(1)

    start, expected = time.time() + 5, []
    # Both detectors learn the empty room. An empty MarkerArray has no stamp to wait for.
    for stamp in start + np.arange(-15 * (source == "depth"), 0) / 15 + captures[0].stamp:
        stamp, *frame = send(wall, stamp)
        pipeline.update(stamp, *frame)
        robot.wait_for(partial(is_answered, stamp))
    for capture in captures:
        stamp, *frame = send(capture, start + capture.stamp)
        result = pipeline.update(stamp, *frame)
        robot.wait_for(partial(is_answered, stamp))
        people = decode_people(robot.heard["people"][-1])
        for heard, person in zip(people, result.people, strict=True):
            np.testing.assert_allclose(heard.joints, person.joints, atol=0.001)
        expected += [(stamp, e.event, e.name, e.is_operator) for e in result.events]
    robot.spin(0.2)
    assert "left_hand_raised" in {name for _, _, name, _ in expected}
    assert expected == [
        (stamp_seconds(message.header), e.event, e.name, e.is_operator)
        for message in robot.heard["key_pose_events"]
        for e in decode_key_poses(message)
    ]
