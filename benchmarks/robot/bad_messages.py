"""Damaged messages of every kind that the nodes read."""

import array
import time
from collections import Counter
from unittest import mock

import numpy as np
import rclpy
from rclpy.publisher import Publisher
from rclpy.serialization import deserialize_message, serialize_message
from sensor_msgs.msg import CompressedImage

from geodesic_pose_prior import DepthFrame
from geodesic_pose_prior.drivers import azure
from geodesic_pose_prior.ros.messages import driver
from geodesic_pose_prior.ros.nodes.key_pose_labeller import KeyPoseLabeller
from geodesic_pose_prior.ros.nodes.kinect_bridge import KinectBridge
from geodesic_pose_prior.ros.nodes.pose_tracker import PoseTracker
from geodesic_pose_prior.ros.tools.demo import isolate
from geodesic_pose_prior.ros.topics import header_at
from geodesic_pose_prior.simulation.kinect import still_image
from geodesic_pose_prior.simulation.scene import DEMO_SCENE

_BETWEEN_NODES = "/skeletons", "/people", "/floor/up"
_ODD_FLOATS = [np.nan, np.inf, -np.inf, 0.0, -1.0, 1e-30, 1e6, 9e6, 1e30, 1e300]
_ODD_WORDS = [
    "",
    "32FC1",
    "16UC1",
    "rgb8",
    "equidistant",
    "/",
    "é" * 300,
    "16UC1; compressedDepth rvl",
]
_JOINTS = DEMO_SCENE.to_optical(
    np.array([DEMO_SCENE.actors[0].joints(4 + n / 30) for n in range(8)])
)


def bad_messages(count, rng):
    """Through the nodes' own callbacks, where whatever is published is checked and passed on."""
    isolate()
    kinds = KinectBridge, PoseTracker, KeyPoseLabeller
    for kind in kinds:
        kind.warm_up()
    # With the longest max_age, a slow machine does not make the input stale.
    rclpy.init(args=["fuzz", "--ros-args", "--log-level", "fatal", "-p", "max_age:=60.0"])
    try:
        nodes = [*(kind() for kind in kinds), _depth_bridge(), _depth_bridge(True)]
        return _feed(nodes, count, rng)
    finally:
        rclpy.shutdown()


def _depth_bridge(is_compressed=False):
    topic = azure.DEPTH_TOPIC + "/compressedDepth" * is_compressed
    overrides = [
        rclpy.Parameter("source", value="depth"),
        rclpy.Parameter("depth_topic", value=topic),
    ]
    return KinectBridge(parameter_overrides=overrides)


def _feed(nodes, count, rng):
    listeners = [own for node in nodes for own in node.subscriptions]
    outcomes, slowest, latest = Counter(), 0.0, {}

    def deliver(topic, message):
        for own in listeners:
            if own.topic_name == topic:
                data = serialize_message(message)
                own.callback(data if own.raw else deserialize_message(data, own.msg_type))

    def publish(publisher, message):
        is_nobody_near = publisher.topic_name.endswith("distance") and message.data == np.inf
        assert is_nobody_near or _is_finite(message), (publisher.topic_name, message)
        outcomes["published, all finite"] += 1
        latest[publisher.topic_name] = message
        deliver(publisher.topic_name, message)

    still = still_image()
    small = DepthFrame(still.metres[::3, ::3], still.camera_matrix / [[3], [3], [1]])
    with mock.patch.multiple(Publisher, publish=publish, get_subscription_count=lambda _: 1):
        for frame in range(count):
            good = _from_the_driver(frame, small, rng)
            good |= {name: latest[name] for name in _BETWEEN_NODES if name in latest}
            topic = rng.choice(list(good))
            bad = deserialize_message(serialize_message(good[topic]), type(good[topic]))
            for _ in range(rng.integers(1, 5)):
                _damage(bad, rng)
            began = time.process_time()
            deliver(topic, bad)
            slowest = max(slowest, time.process_time() - began)
            # Good input in between, so that there are people for the bad to act on.
            for other in list(good)[: 3 if "info" in topic else 2]:
                if other != topic:
                    deliver(other, good[other])
    return {"sent": count, **outcomes}, slowest


def _from_the_driver(frame, depth, rng):
    header = header_at(100 + frame / 30, azure.FRAME)
    bodies = {1: azure.driver_markers(_JOINTS[frame % 8])}
    words = np.array([0, 0, 0, *depth.metres.shape[::-1], *rng.integers(1 << 32, size=99)], "<u4")
    packed = CompressedImage(
        header=header, format="16UC1; compressedDepth rvl", data=words.tobytes()
    )
    return {
        f"/{azure.CAMERA_INFO_TOPIC}": driver.camera_info(header, depth),
        f"/{azure.SKELETON_TOPIC}": driver.body_markers(header, bodies),
        f"/{azure.DEPTH_TOPIC}": driver.depth_image(header, depth),
        f"/{azure.DEPTH_TOPIC}/compressedDepth": packed,
    }


def _damage(message, rng):
    name = rng.choice(list(message.get_fields_and_field_types()))
    value, kind = getattr(message, name), message.get_fields_and_field_types()[name]
    if hasattr(value, "get_fields_and_field_types"):
        _damage(value, rng)
    elif isinstance(value, list | array.array | np.ndarray):
        _damage_sequence(value, rng)
    elif isinstance(value, bool):
        setattr(message, name, not value)
    elif isinstance(value, int):
        top = 255 if kind == "uint8" else 2**31 - 1
        setattr(
            message, name, int(rng.choice([0, 1, min(value + 1, top), top, -(kind == "int32")]))
        )
    elif isinstance(value, float):
        setattr(message, name, float(rng.choice(_ODD_FLOATS[: 10 if kind == "double" else 9])))
    elif isinstance(value, str):
        setattr(message, name, str(rng.choice(_ODD_WORDS)))


def _damage_sequence(items, rng):
    if not len(items):
        return
    index = int(rng.integers(len(items)))
    if not isinstance(items, np.ndarray) and rng.random() < 0.2:
        del items[index:]
    elif hasattr(items[index], "pose") and rng.random() < 0.6:
        _damage(items[index].pose.position, rng)
    elif isinstance(items, list):
        _damage(items[index], rng)
    elif isinstance(items[index], float):
        items[index] = rng.choice(_ODD_FLOATS)
    elif index + 8 < len(items):
        items[index // 4 * 4 : index // 4 * 4 + 4] = array.array(
            "B", np.float32(rng.choice(_ODD_FLOATS[:9])).tobytes()
        )


def _is_finite(value):
    if hasattr(value, "point_step"):
        floats = [own.offset // 4 for own in value.fields if own.datatype == own.FLOAT32]
        return np.isfinite(
            np.frombuffer(value.data, "<f4").reshape(-1, value.point_step // 4)[:, floats]
        ).all()
    if hasattr(value, "get_fields_and_field_types"):
        return all(_is_finite(getattr(value, name)) for name in value.get_fields_and_field_types())
    if isinstance(value, list | array.array | np.ndarray):
        return all(map(_is_finite, value))
    return value == value and value not in (np.inf, -np.inf, "nan")
