"""Runs the simulated Kinect and the three nodes, and watches what they publish."""

from collections import defaultdict
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray
from rclpy.node import Node
from sensor_msgs.msg import Image, PointCloud2

from ..drivers import azure
from ..drivers.images import depth_pixels, stamp_seconds
from ..keyposes.crowd import KeyPose
from ..simulation.outcome import Moment
from .clouds import decode_people, decode_skeletons
from .labels import decode_key_poses
from .processes import isolate, running
from .programs import NODES
from .runtime import Spinner, ros_context

_DEPTH_EVERY, _DEPTH_STRIDE = 3, 2


class Watcher(Node):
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
        if self._images % _DEPTH_EVERY == 0:
            pixels, unit = depth_pixels(image)
            small = (unit * pixels[::_DEPTH_STRIDE, ::_DEPTH_STRIDE]).astype("f2")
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
        watcher = Watcher(on_event)
        spinner = Spinner(watcher)
        programs = {
            name: stack.enter_context(running(".ros.programs", name, *quiet, *source))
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
