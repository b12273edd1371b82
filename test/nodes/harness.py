"""Plays the driver and the consumers, around nodes that run as processes of their own."""

import itertools
import os
import subprocess
import sys
import time
from collections import defaultdict
from contextlib import ExitStack
from pathlib import Path

import rclpy
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import PoseArray, PoseStamped
from rclpy.executors import SingleThreadedExecutor
from sensor_msgs.msg import JointState, PointCloud2
from std_msgs.msg import Bool, Int32, String
from std_srvs.srv import Trigger
from visualization_msgs.msg import MarkerArray

from geodesic_pose_prior.drivers import azure
from geodesic_pose_prior.ros.messages.driver import body_markers
from geodesic_pose_prior.ros.nodes import NODES
from geodesic_pose_prior.ros.nodes.key_pose_labeller import KeyPoseLabeller
from geodesic_pose_prior.ros.nodes.kinect_bridge import KinectBridge
from geodesic_pose_prior.ros.nodes.pose_tracker import PoseTracker
from geodesic_pose_prior.ros.tools.demo import running
from geodesic_pose_prior.ros.topics import header_at

OUTPUTS = {
    "skeletons": PointCloud2,
    "people": PointCloud2,
    "people/positions": PoseArray,
    "operator/id": Int32,
    "operator/pose": PoseArray,
    "operator/forecast": PoseArray,
    "operator/joint_states": JointState,
    "operator/key_pose": String,
    "operator/key_pose_cluster": Int32,
    "operator/pointing": PoseStamped,
    "stop_requested": Bool,
    "key_poses": DiagnosticArray,
    "key_pose_events": DiagnosticArray,
    "raw_markers": MarkerArray,
    "markers": MarkerArray,
    "key_pose_markers": MarkerArray,
    "/diagnostics": DiagnosticArray,
}
_NUMBERS = itertools.count()


def _option(parameter):
    return ("--params-file", str(parameter)) if isinstance(parameter, Path) else ("-p", parameter)


class Robot(ExitStack):
    """`heard[topic]` lists what arrived. Each robot has a namespace of its own."""

    def __init__(self, folder):
        super().__init__()
        self.namespace, self.folder = f"/robot{next(_NUMBERS)}", folder
        self.node = rclpy.create_node("test", namespace=self.namespace)
        self.callback(self.node.destroy_node)
        self._executor = SingleThreadedExecutor()
        self._executor.add_node(self.node)
        self.heard, self.processes = defaultdict(list), {}
        for topic, kind in OUTPUTS.items():
            self.listen(topic, kind)
        self.driver = self.node.create_publisher(MarkerArray, azure.SKELETON_TOPIC, 10)

    def listen(self, topic, kind):
        self.node.create_subscription(kind, topic, lambda m: self.heard[topic].append(m), 200)

    def launch(self, name, *parameters):
        arguments = ["--ros-args", "-r", f"__ns:={self.namespace}"]
        arguments += [part for parameter in parameters for part in _option(parameter)]
        log, loads = (
            self.enter_context((self.folder / n).open("w")) for n in (name, f"{name}.out")
        )
        telling = {**os.environ, "NUMBA_DEBUG_CACHE": "1", "PYTHONUNBUFFERED": "1"}
        self.processes[name] = self.enter_context(
            running(".ros.nodes.main", name, *arguments, stderr=log, stdout=loads, env=telling)
        )
        return self.processes[name]

    def adopt(self, node):
        """Run a node in this process, which starts much sooner than one of its own."""
        self._executor.add_node(node)
        self.callback(node.destroy_node)
        return node

    def start(self, *parameters, programs=NODES):
        """Start all three nodes, and wait until an empty frame gets through them."""
        for name in programs:
            self.launch(name, *parameters)
        self.wait_for(lambda: self.label == "none", timeout=200, meanwhile=self.send)
        self.play([{}] * 15)
        self.heard.clear()

    def log(self, name):
        return (self.folder / name).read_text()

    def kernels(self):
        """What numba has said of each kernel that the nodes have compiled or loaded."""
        return [line for name in self.processes for line in self.log(f"{name}.out").splitlines()]

    @property
    def label(self):
        return next((m.data for m in reversed(self.heard["operator/key_pose"])), None)

    @property
    def is_stopped(self):
        return next((m.data for m in reversed(self.heard["stop_requested"])), None)

    def release(self, meanwhile=None):
        client = self.node.create_client(Trigger, "operator/release")
        self.wait_for(client.service_is_ready, meanwhile=meanwhile)
        self.wait_for((answer := client.call_async(Trigger.Request())).done, meanwhile=meanwhile)
        self.node.destroy_client(client)
        return answer.result()

    def diagnosis(self, name):
        statuses = (s for m in reversed(self.heard["/diagnostics"]) for s in m.status)
        return next((s.message for s in statuses if s.name == f"{self.namespace}/{name}"), "")

    def send(self, bodies=None, stamp=None):
        """Publish joints by driver id, and return the header."""
        header = header_at(stamp or time.time(), azure.FRAME)
        rows = {id: azure.driver_markers(joints) for id, joints in (bodies or {}).items()}
        self.driver.publish(body_markers(header, rows))
        return header

    def play(self, frames, rate=30):
        """Send frames at `rate`, each after the last is through, so a slow machine loses none."""
        headers = []
        for bodies in frames:
            count, started = len(self.heard["key_poses"]), time.monotonic()
            headers.append(self.send(bodies))
            self.wait_for(lambda count=count: len(self.heard["key_poses"]) > count)
            self.spin(started + 1 / rate - time.monotonic())
        return headers

    def example(self, name):
        """Run one of the examples in this robot's namespace."""
        file = Path(__file__).parents[2] / "examples" / f"{name}.py"
        command = [sys.executable, file, "--ros-args", "-r", f"__ns:={self.namespace}"]
        self.callback(self.enter_context(subprocess.Popen(command)).kill)

    def spin(self, seconds):
        end = time.monotonic() + seconds
        while time.monotonic() < end:
            # With a changing timeout rclpy starts each round anew, and starves the last topics.
            self._executor.spin_once(timeout_sec=0.002)

    def wait_for(self, condition, timeout=15, meanwhile=None):
        """`meanwhile` is called about thirty times a second."""
        end = time.monotonic() + timeout
        while not condition():
            assert time.monotonic() < end, {name: self.log(name) for name in self.processes}
            if meanwhile:
                meanwhile()
            self.spin(1 / 30 if meanwhile else 0.003)


def nodes(robot, *arguments):
    """The three, in this process."""
    for kind in (KinectBridge, PoseTracker, KeyPoseLabeller):
        kind.warm_up()
    options = ["--ros-args", *map(str, arguments)]
    return [
        robot.adopt(kind(namespace=robot.namespace, cli_args=options))
        for kind in (KinectBridge, PoseTracker, KeyPoseLabeller)
    ]
