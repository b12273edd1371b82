"""Looks at a running ROS graph, and says what our nodes would make of it."""

import os
import sys
import time
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from rclpy.node import Node
from rclpy.qos import ReliabilityPolicy
from ruamel.yaml import YAML
from sensor_msgs.msg import CameraInfo, Image

from ...bridge import faults
from ...bridge.bridge import Bridge
from ...drivers import azure, images
from ...tracking.frames import ODOM
from .. import tf
from ..nodes import COMPOSED, NODES
from ..nodes.sources import BridgeSettings
from ..runtime import Spinner, named_node, ros_context
from ..topics import DriverInput

_DISCOVERY_S, _LOW_RATE_HZ = 1.5, 10
Finding = tuple[bool, str]  # Whether it is well, and what was found.


def survey(namespace: str, seconds: float) -> Iterator[Finding]:
    with ros_context():
        node = named_node(Node, "doctor", namespace)
        spinner, frames, heard = Spinner(node), tf.Frames(node, ""), defaultdict[str, list](list)
        node.create_subscription(DiagnosticArray, "/diagnostics", heard["/diagnostics"].append, 50)
        spinner.spin_for(_DISCOVERY_S)
        kinds = {
            n: own[0] for n, own in node.get_topic_names_and_types() if node.count_publishers(n)
        }
        depths = [
            n
            for n, kind in kinds.items()
            if kind.endswith("/Image") and "depth" in n and "rgb_to" not in n
        ]
        for topic in depths:
            info = images.info_topic(topic)
            DriverInput(node, CameraInfo, info, heard[info].append, is_lasting=True)
            DriverInput(node, Image, topic, _timing(heard[topic]))
        spinner.spin_for(seconds)
        yield from _drivers(node, kinds, depths)
        for topic in depths:
            yield from _depth(node, frames, topic, heard[topic], heard[images.info_topic(topic)])
        statuses = {own.name: own for message in heard["/diagnostics"] for own in message.status}
        for name, own in statuses.items():
            if name.rpartition("/")[2] in (*NODES, COMPOSED):
                yield own.level == DiagnosticStatus.OK, f"{name}: {own.message}"
        node.destroy_node()


def _timing(arrivals: list[tuple[float, Any]]) -> Any:
    """Keeps each image's time, and only the last image."""

    def note(image: Image) -> None:
        arrivals[-1:] = [(when, None) for when, _ in arrivals[-1:]] + [(time.monotonic(), image)]

    return note


def _drivers(node: Node, kinds: dict[str, str], depths: list[str]) -> Iterator[Finding]:
    fitting = []
    for file in _configs():
        own = YAML(typ="safe").load(file)["/**"]["ros__parameters"]
        inputs = {
            "markers": azure.SKELETON_TOPIC,
            "zed": BridgeSettings.zed_topic,
            "depth": own.get("depth_topic"),
        }
        if (topic := inputs.get(own["source"])) and node.resolve_topic_name(topic) in kinds:
            fitting.append(f"driver:={file.stem}")
    if node.resolve_topic_name(azure.DEPTH_TOPIC) in kinds:
        fitting.append("source:=depth")
    markers = [name for name in kinds if name.endswith(azure.SKELETON_TOPIC)]
    if fitting:
        yield True, f"the topics fit {' or '.join(fitting)}"
    elif markers:
        yield (
            False,
            f"there is {markers[0]}; launch with namespace:={markers[0].rpartition('/')[0] or '/'}",
        )
    elif depths:
        yield (
            False,
            f"no driver:= fits; set source to depth, and depth_topic to {' or '.join(depths)}",
        )
    else:
        yield (
            False,
            "no camera publishes depth or skeletons; start its driver, in this ROS_DOMAIN_ID",
        )


def _configs() -> list[Path]:
    """Under colcon, under pip, or in a checkout."""
    prefixes = [*os.environ.get("AMENT_PREFIX_PATH", "").split(":"), sys.prefix]
    folders = [Path(own, "share/geodesic_pose_prior") for own in prefixes] + [
        Path(__file__).parents[3]
    ]
    return next((found for own in folders if (found := sorted(own.glob("config/*.yaml")))), [])


def _depth(
    node: Node,
    frames: tf.Frames,
    topic: str,
    arrivals: list[tuple[float, Any]],
    infos: list[CameraInfo],
) -> Iterator[Finding]:
    offers = [own.qos_profile.reliability for own in node.get_publishers_info_by_topic(topic)]
    qos = "best effort" if ReliabilityPolicy.BEST_EFFORT in offers else "reliable"
    if len(arrivals) < 2:
        yield (False, f"{topic} is {qos}, and no images arrive; give its driver large_images.xml")
        return
    rate, image = (len(arrivals) - 1) / (arrivals[-1][0] - arrivals[0][0]), arrivals[-1][1]
    slow = "; that misses quick movements, so raise its rate" * (rate < _LOW_RATE_HZ)
    yield (
        not slow,
        f"{topic} is {image.width}x{image.height} {image.encoding}, {qos}, at {rate:.0f} Hz{slow}",
    )
    try:
        if not infos:
            raise ValueError(
                f"no {images.info_topic(topic)} arrives; publish it, or set camera_info_topic"
            )
        depth = images.depth_frame(image, infos[-1], topic)
        fault = faults.calibration_fault(depth) or Bridge().update(0, [], depth).fault
        yield not fault, f"{topic}: {fault or 'its unit and calibration are plausible'}"
    except ValueError as error:
        yield False, f"{topic}: {error}"
    if not tf.MISSING:
        frame = image.header.frame_id
        if frames.camera_at(image.header):
            yield True, f"TF has {frame} in {ODOM}, so the camera may move"
        else:
            yield True, f"TF does not lead from {frame} to {ODOM}, so the camera must stand still"
