"""Publishes captures at their own pace, as the Azure Kinect driver would."""

import itertools
import math
import time
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from rclpy.node import Node
from sensor_msgs.msg import CameraInfo, Image, PointCloud2
from std_msgs.msg import String
from std_srvs.srv import Trigger
from visualization_msgs.msg import MarkerArray

from ...body.joints import Skeleton
from ...common.clock import is_jump
from ...depth.frame import DepthFrame
from ...drivers import azure
from ...drivers.capture import Capture
from ...keyposes.names import NO_DATA
from ...recordings.captures import opening
from ..messages import driver
from ..messages.clouds import encode_skeletons
from ..runtime import LARGE_IMAGES_PROFILE, Spinner, named_node, ros_context
from ..topics import Output, every, header_at

_DISCOVERY_S = 1.0
_LOOP_PAUSE_S = 2.5  # Longer than a track survives, so each pass starts afresh.
_LONGEST_PAUSE_S = 60.0
_WALL_M, _DELIVERY_S = 5.0, 0.3


class Playback(Node):
    def __init__(self, name: str, namespace: str, first: list[Capture], **options: Any) -> None:
        super().__init__(name, namespace=namespace, **options)
        self._bodies = Output(self, MarkerArray, azure.SKELETON_TOPIC)
        depth = next((capture.depth for capture in first if capture.depth), None)
        # A depth topic that stays silent would be reported as a fault.
        self._depth = self._depth_outputs() if depth else None
        blank = depth and DepthFrame(np.full(depth.shape, _WALL_M), depth.camera_matrix)
        self._empty_room = Capture(0, None if first[0].is_depth_only else {}, blank, first[0].frame)
        self.release: Any = self.create_client(Trigger, "operator/release")
        self._truth = Output(self, PointCloud2, "truth")

    def publish(self, capture: Capture, stamp: float) -> None:
        header = header_at(stamp, capture.frame)
        if capture.depth is not None:
            info, image = self._depth = self._depth or self._depth_outputs()
            info.send(driver.camera_info, header, capture.depth)
            image.send(driver.depth_image, header, capture.depth)
        if capture.bodies is not None:
            self._bodies.send(driver.body_markers, header, capture.bodies)
        if capture.truth:
            truth = [Skeleton(id, joints) for id, joints in capture.truth.items()]
            self._truth.send(encode_skeletons, header, truth)

    def _depth_outputs(self) -> tuple[Output, Output]:
        info = Output(self, CameraInfo, azure.CAMERA_INFO_TOPIC)
        return info, Output(self, Image, azure.DEPTH_TOPIC, queue=2)

    def await_pipeline(self, spinner: Spinner) -> None:
        """Report an empty room until a label comes back, which proves every link."""
        labels: list[String] = []
        listener = self.create_subscription(String, "operator/key_pose", labels.append, 1)
        knocker = every(self, 0.1, lambda: self.publish(self._empty_room, time.time()))
        spinner.spin_until(lambda: bool(labels) and labels.pop().data != NO_DATA)
        self.destroy_timer(knocker)
        self.destroy_subscription(listener)


def play(
    source: Callable[[], Iterable[Capture]],
    name: str,
    namespace: str,
    loop: bool,
    wait: bool,
    make: Callable[..., Playback] = Playback,
) -> None:
    """With `wait`, hold the first frame until all three nodes are up."""
    # This also refuses a bad file before any waiting.
    if not (first := opening(source())):
        raise ValueError("the recording has nothing of the kind to play")
    with ros_context(LARGE_IMAGES_PROFILE):
        node = named_node(make, name, namespace, first=first)
        spinner = Spinner(node)
        node.get_logger().info(f"publishing under {node.get_namespace()}")
        if wait:
            node.await_pipeline(spinner)
        for pause in itertools.chain(
            [_DISCOVERY_S], itertools.repeat(_LOOP_PAUSE_S) if loop else []
        ):
            if not _one_pass(node, spinner, source(), time.time() + pause):
                break
            if loop:  # So that the next pass does not wait for this one's operator.
                spinner.spin_for(_DELIVERY_S)
                node.release.call_async(Trigger.Request())
        else:
            node.get_logger().info("finished")
            spinner.spin_for(_DELIVERY_S)
        node.destroy_node()


def _one_pass(node: Playback, spinner: Spinner, captures: Iterable[Capture], start: float) -> bool:
    """Stamps keep their spacing, and move to the present."""
    shift, latest, last = 0.0, -math.inf, dict[bool, float]()
    for capture in captures:
        kind = capture.bodies is None  # Skeletons come after their depth, so each has its own time.
        if not last or is_jump(capture.stamp - last.get(kind, capture.stamp), _LONGEST_PAUSE_S):
            shift, last = max(start, latest) - capture.stamp, {}
        last[kind] = capture.stamp
        latest = max(latest, capture.stamp + shift)
        if not spinner.spin_for(latest - time.time()):
            return False
        node.publish(capture, capture.stamp + shift)
    return True
