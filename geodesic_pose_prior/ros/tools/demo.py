"""Runs the simulated Kinect and the three nodes as processes, out of any robot's hearing."""

import os
import random
import signal
import socket
import subprocess
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from importlib.util import resolve_name
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray
from rclpy.node import Node
from sensor_msgs.msg import Image, PointCloud2

from ...drivers import azure
from ...drivers.images import depth_pixels, stamp_seconds
from ...evaluation.demo import Moment
from ...keyposes.events import KeyPose
from ..messages.clouds import decode_people, decode_skeletons
from ..messages.labels import decode_key_poses
from ..nodes import NODES
from ..runtime import Spinner, ros_context

_FRAMES_PER_PICTURE, _PICTURE_STRIDE_PX = 3, 2


class _Watcher(Node):
    """Gathers each frame's messages by their stamp."""

    def __init__(self, on_event: Callable[[float, KeyPose], None]) -> None:
        super().__init__("demo_watcher")
        self.moments: dict[float, Moment] = defaultdict(Moment)
        self._on_event, self._images = on_event, 0
        topics: list[tuple[type, str, Callable]] = [
            (PointCloud2, "truth", decode_skeletons),
            (PointCloud2, "skeletons", decode_skeletons),
            (PointCloud2, "people", decode_people),
            (DiagnosticArray, "key_poses", decode_key_poses),
        ]
        for kind, topic, decode in topics:
            self.create_subscription(kind, topic, partial(self._keep, topic, decode), 100)
        self.create_subscription(Image, azure.DEPTH_TOPIC, self._keep_depth, 5)
        self.create_subscription(DiagnosticArray, "key_pose_events", self._announce, 100)

    def _keep(self, topic: str, decode: Callable, message: Any) -> None:
        setattr(self.moments[stamp_seconds(message.header)], topic, decode(message))

    def _keep_depth(self, image: Image) -> None:
        self._images += 1
        if self._images % _FRAMES_PER_PICTURE == 0:
            pixels, unit = depth_pixels(image)
            small = (unit * pixels[::_PICTURE_STRIDE_PX, ::_PICTURE_STRIDE_PX]).astype("f2")
            self.moments[stamp_seconds(image.header)].depth = small

    def _announce(self, message: DiagnosticArray) -> None:
        stamp = stamp_seconds(message.header)
        start = min((when for when, moment in self.moments.items() if moment.truth), default=stamp)
        for event in decode_key_poses(message):
            self._on_event(stamp - start, event)


def run_demo(on_event: Callable[[float, KeyPose], None], depth_only: bool) -> list[Moment] | None:
    """Every simulated frame with what the nodes made of it; None after Ctrl-C."""
    isolate()
    quiet = ("--ros-args", "--log-level", "error")
    source = ("-p", f"source:={'depth' if depth_only else 'markers'}")
    with ros_context(), ExitStack() as stack:
        watcher = _Watcher(on_event)
        spinner = Spinner(watcher)
        programs = {
            name: stack.enter_context(running(".ros.nodes.main", name, *quiet, *source))
            for name in NODES
        }
        simulate = running(
            ".cli", "simulate", "--namespace", "/", "--wait", *["--depth-only"] * depth_only, *quiet
        )
        programs["the simulator"] = stack.enter_context(simulate)
        if not spinner.spin_until(lambda: any(p.poll() is not None for p in programs.values())):
            return None
        for name, program in programs.items():
            if program.returncode or (program.returncode == 0 and name in NODES):
                raise ValueError(f"{name} stopped early, with exit code {program.returncode}")
    return [moment for _, moment in sorted(watcher.moments.items()) if moment.truth]


def isolate() -> None:
    """Put this process and its children on loopback, in a ROS domain that nobody here uses."""
    taken = os.environ.get("ROS_DOMAIN_ID")
    domains = (d for d in random.sample(range(1, 102), 101) if str(d) != taken and _is_unused(d))
    os.environ["ROS_DOMAIN_ID"] = str(next(domains))
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
    if os.environ.get("ROS_DISTRO") == "humble":
        os.environ["ROS_LOCALHOST_ONLY"] = "1"
    for reaches_out in ("ROS_STATIC_PEERS", "ROS_DISCOVERY_SERVER"):
        os.environ.pop(reaches_out, None)


@contextmanager
def running(module: str, *arguments: str, **options: Any) -> Iterator[subprocess.Popen]:
    """A module as a program, stopped as by Ctrl-C at the end. A leading dot is this package."""
    command = [sys.executable, "-m", resolve_name(module, "geodesic_pose_prior"), *arguments]
    with subprocess.Popen(command, **options) as process:
        try:
            yield process
        finally:
            process.send_signal(signal.SIGINT)
            try:
                process.wait(timeout=5)
            except subprocess.TimeoutExpired:
                process.kill()


def _is_unused(domain: int) -> bool:
    """Whether the discovery ports of a domain's first participants are free (RTPS 9.6.1)."""
    try:
        for participant in range(8):
            with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as probe:
                probe.bind(("127.0.0.1", 7410 + 250 * domain + 2 * participant))
    except OSError:
        return False
    return True
