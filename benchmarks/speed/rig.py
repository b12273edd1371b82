"""A driver and a consumer in one process, around nodes that run as processes of their own."""

import gc
import itertools
import os
import time
from collections import defaultdict
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import PoseArray
from rclpy.node import Node
from rclpy.serialization import serialize_message
from sensor_msgs.msg import CameraInfo, Image
from visualization_msgs.msg import MarkerArray

from geodesic_pose_prior.drivers import azure
from geodesic_pose_prior.drivers.images import stamp_seconds
from geodesic_pose_prior.ros.messages import driver
from geodesic_pose_prior.ros.runtime import Spinner
from geodesic_pose_prior.ros.tools.demo import running
from geodesic_pose_prior.ros.topics import header_at

RATE = 30
POSE, LABEL = "operator/pose", "key_poses"

_PATIENCE = 120  # Seconds, in which the nodes may compile.


class Rig:
    """Messages are serialised ahead of their time, so the driver is as quick as one in C++."""

    def __init__(self):
        self._node, self.processes = Node("rig"), []
        self._spinner = Spinner(self._node)
        self._sent, self.delays = {}, defaultdict(list)
        self._bodies = self._node.create_publisher(MarkerArray, azure.SKELETON_TOPIC, 1)
        self._images = self._node.create_publisher(Image, azure.DEPTH_TOPIC, 1)
        self._infos = self._node.create_publisher(CameraInfo, azure.CAMERA_INFO_TOPIC, 1)
        for kind, topic in ((PoseArray, POSE), (DiagnosticArray, LABEL)):
            self._node.create_subscription(kind, topic, partial(self._note, topic), 100)

    @contextmanager
    def running(self, commands):
        quiet = "--ros-args", "--log-level", "error"
        with ExitStack() as stack:
            self.processes = [stack.enter_context(running(*own, *quiet)) for own in commands]
            yield

    @contextmanager
    def watching_markers(self):
        """As RViz does."""
        watch = partial(self._node.create_subscription, MarkerArray, raw=True)
        watchers = [watch(f"{own}markers", lambda _: None, 1) for own in ("", "raw_", "key_pose_")]
        yield
        for watcher in watchers:
            self._node.destroy_subscription(watcher)

    def play_until_answered(self, captures, *topics):
        def is_answered():
            return all(self.delays[topic] for topic in topics)

        self.play(itertools.islice(captures, _PATIENCE * RATE), is_answered)
        if not is_answered():
            raise SystemExit("the nodes do not answer")

    def play(self, captures, until=lambda: False):
        """Each image, and half a frame later its bodies. Returns how many frames were sent."""
        self._sent.clear()
        self.delays.clear()
        gc.freeze()  # A search through this process's own objects would count as delay.
        first = time.time() + 1 / RATE
        for number, capture in enumerate(captures):
            header = header_at(due := first + number / RATE, azure.FRAME)
            if capture.depth:
                info = serialize_message(driver.camera_info(header, capture.depth))
                image = serialize_message(driver.depth_image(header, capture.depth))
                self._wait(due)
                self._infos.publish(info)
                self._sent[stamp_seconds(header)] = time.perf_counter()
                self._images.publish(image)
            if capture.bodies is not None:
                self._wait(due + 0.2 / RATE)
                bodies = serialize_message(driver.body_markers(header, capture.bodies))
                self._wait(due + 0.5 / RATE)
                self._sent[stamp_seconds(header)] = time.perf_counter()
                self._bodies.publish(bodies)
            self._wait(due + 0.85 / RATE)
            if until():
                break
        self._wait(time.time() + 0.05)
        return len(self._sent)

    def cpu_seconds(self):
        stats = [Path(f"/proc/{own.pid}/stat").read_text() for own in self.processes]
        ticks = [sum(map(int, stat.rpartition(")")[2].split()[11:13])) for stat in stats]
        return np.array(ticks) / os.sysconf("SC_CLK_TCK")

    def peak_megabytes(self):
        states = [Path(f"/proc/{own.pid}/status").read_text() for own in self.processes]
        return [int(state.partition("VmHWM:")[2].split()[0]) / 1024 for state in states]

    def _wait(self, moment):
        self._spinner.spin_for(moment - time.time())
        if self._spinner.stopped:
            raise KeyboardInterrupt

    def _note(self, topic, message):
        now, sent = time.perf_counter(), self._sent.get(stamp_seconds(message.header))
        if sent and (message.poses if topic == POSE else message.status):
            self.delays[topic].append(now - sent)
