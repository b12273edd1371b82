"""The three nodes when one is killed, and when input comes far too fast."""

import time
from contextlib import ExitStack

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray
from rclpy.node import Node
from visualization_msgs.msg import MarkerArray

from geodesic_pose_prior.drivers import azure
from geodesic_pose_prior.drivers.images import stamp_seconds
from geodesic_pose_prior.ros import decode_key_poses
from geodesic_pose_prior.ros.messages.driver import body_markers
from geodesic_pose_prior.ros.nodes import NODES
from geodesic_pose_prior.ros.runtime import Spinner, ros_context
from geodesic_pose_prior.ros.tools.demo import isolate, running
from geodesic_pose_prior.ros.topics import every, header_at
from geodesic_pose_prior.simulation.scene import DEMO_SCENE, Actor, Cue

from ..tables import print_table


class Rig(ExitStack):
    """Sends one held pose at a rate, and notes each label's name, arrival and delay."""

    def __init__(self):
        super().__init__()
        isolate()
        self.enter_context(ros_context())
        self.node, self.labels, self._timer = Node("driver"), [], None
        self.spinner = Spinner(self.node)
        self._driver = self.node.create_publisher(MarkerArray, azure.SKELETON_TOPIC, 1)
        self.node.create_subscription(DiagnosticArray, "key_poses", self._note, 100)
        self.processes = {}
        for name in NODES:
            self.start(name)

    def start(self, name):
        self.processes[name] = self.enter_context(
            running(".ros.nodes.main", name, "--ros-args", "--log-level", "error")
        )

    def show(self, pose, rate=30, people=1):
        actors = [Actor((Cue(0, 3, n, pose=pose), Cue(1, 3, n, pose=pose))) for n in range(people)]
        header = header_at(0, azure.FRAME)
        rows = {
            n: azure.driver_markers(DEMO_SCENE.to_optical(a.joints(0)))
            for n, a in enumerate(actors)
        }
        message = body_markers(header, rows)

        def send():
            header.stamp = header_at(time.time()).stamp
            self._driver.publish(message)

        if self._timer:
            self.node.destroy_timer(self._timer)
        self._timer, self.labels = every(self.node, 1 / rate, send), []

    def await_label(self, name):
        self.spinner.spin_until(lambda: self.labels and self.labels[-1][0] == name)

    def _note(self, message):
        for pose in decode_key_poses(message)[:1]:
            self.labels.append(
                (pose.name, time.time(), time.time() - stamp_seconds(message.header))
            )


def restarts(repeats: int = 3, pause: float = 21):
    """Each node is killed and started at once. The pose changes while it is down.

    The default `pause` between kills is as long as DDS remembers a dead process.
    """
    rows = []
    with Rig() as rig:
        for name in NODES:
            times, stale = [], 0
            for _ in range(repeats):
                rig.show("t_pose")
                rig.await_label("t_pose")
                rig.spinner.spin_for(pause)
                rig.processes[name].kill()
                killed = time.time()
                rig.start(name)
                rig.show("left_hand_raised")
                rig.await_label("left_hand_raised")
                times.append(time.time() - killed)
                # A label is due to change within 0.3 s of the pose.
                stale += sum(
                    label == "t_pose" and when > killed + 0.3 for label, when, _ in rig.labels
                )
            rows.append([name, np.median(times), max(times), stale])
    print_table(["Killed", "Seconds to the right label", "At worst", "Stale labels"], rows, 2)


def flood(seconds: float = 10):
    """Delay from the driver's stamp to the label, early and late in a run at each rate."""
    rows = []
    with Rig() as rig:
        rig.show("t_pose")
        rig.await_label("t_pose")
        for rate in (30, 300):
            rig.show("t_pose", rate, people=2)
            rig.spinner.spin_for(seconds)
            first, second = np.array_split([1e3 * delay for *_, delay in rig.labels], 2)
            rows.append(
                [
                    rate,
                    len(rig.labels) / seconds,
                    np.median(first),
                    np.median(second),
                    max(*first, *second),
                ]
            )
    print_table(["Hz in", "Hz out", "Median ms, first half", "Second half", "Longest"], rows)
