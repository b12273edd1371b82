"""Delay, lost frames, CPU and memory of the three nodes, as processes over real DDS."""

import os
import time
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

import numpy as np
import typer
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import PoseArray
from rclpy.node import Node

from geodesic_pose_prior.drivers.images import stamp_seconds
from geodesic_pose_prior.recordings.files import read_captures
from geodesic_pose_prior.ros.processes import isolate, running
from geodesic_pose_prior.ros.programs import NODES
from geodesic_pose_prior.ros.runtime import Spinner, ros_context
from geodesic_pose_prior.simulation.kinect import SimulatedKinect

from .tables import print_table


class Listener(Node):
    """Notes the stamp and the delay of each message that holds somebody."""

    def __init__(self):
        super().__init__("listener")
        self.delays = {"operator/pose": {}, "key_poses": {}}
        for kind, topic in zip((PoseArray, DiagnosticArray), self.delays, strict=True):
            self.create_subscription(kind, topic, lambda m, t=topic: self._note(t, m), 100)

    def _note(self, topic, message):
        if message.poses if topic == "operator/pose" else message.status:
            if topic == "key_poses" and message.status[0].message == "no_data":
                return
            stamp = stamp_seconds(message.header)
            self.delays[topic][stamp] = time.time() - stamp


def cpu_seconds(process):
    fields = Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def peak_megabytes(process):
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) / 1024


def answered(stamps, heard):
    """The percentage of frames after the first second that got an answer with their stamp."""
    heard, due = np.array([*heard]), stamps[stamps > stamps[0] + 1]
    # Playback moves all stamps by one amount, and the first answer is to one of the first frames.
    return max(
        100 * np.mean(np.abs(due[:, None] - (heard - heard[0] + first)).min(axis=1) < 1e-4)
        for first in stamps[:10]
    )


def main(recording: Annotated[Path | None, typer.Argument(help="Else the simulator.")] = None):
    captures = read_captures(recording) if recording else SimulatedKinect().captures()
    stamps = np.array([capture.stamp for capture in captures if capture.bodies])
    source = ["replay", str(recording)] if recording else ["simulate"]
    isolate()
    quiet = ("--ros-args", "--log-level", "error")
    with ros_context(), ExitStack() as stack:
        listener = Listener()
        spinner, labels = Spinner(listener), listener.delays["key_poses"]
        nodes = [stack.enter_context(running("ros.programs", name, *quiet)) for name in NODES]
        driver = stack.enter_context(running("cli", *source, "--namespace", "/", "--wait", *quiet))
        spinner.spin_until(lambda: bool(labels) or driver.poll() is not None)
        began, cpu_before = time.time(), [cpu_seconds(node) for node in nodes]
        spinner.spin_until(lambda: driver.poll() is not None)
        usage = [
            (name, 100 * (cpu_seconds(node) - cpu) / (time.time() - began), peak_megabytes(node))
            for name, node, cpu in zip(NODES, nodes, cpu_before, strict=True)
        ]
    rows = [
        (topic, answered(stamps, delays), *1000 * np.percentile([*delays.values()], [50, 99]))
        for topic, delays in listener.delays.items()
    ]
    print_table(("Topic", "Frames answered, %", "Median delay, ms", "99th percentile"), rows)
    print_table(("Node", "% of one core", "Peak memory, MB"), usage)


if __name__ == "__main__":
    typer.run(main)
