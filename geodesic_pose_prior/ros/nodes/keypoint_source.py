"""The bridge's input from a colour camera: yolo_ros's or ROS4HRI's keypoints, and aligned depth."""

import zlib
from collections.abc import Callable
from functools import partial
from typing import Any

from rclpy.node import Node
from std_msgs.msg import Header

from ...body.joints import MAX_BODIES
from ...common.arrays import Array
from ...depth.frame import DepthFrame
from ...drivers import keypoints
from ...drivers.images import stamp_seconds
from ...lifting import lift, warm_up
from ..topics import DriverInput, every, needed
from .diagnostics import Diagnostics
from .sources import BridgeSettings, Deliver, PairedSource

_GATHERING_S = 0.03  # For the bodies of one frame, which come on topics of their own.

# By the detector's id, each body's keypoints for an image of some shape.
_Bodies = dict[str, Callable[[tuple[int, ...]], Array]]


class KeypointSource(PairedSource):
    title = "2D keypoints"
    _remedy = "start yolo_ros with a pose model, or name the topic with keypoints_topic"

    def __init__(self, node: Node, settings: BridgeSettings, deliver: Deliver) -> None:
        topic, self._settings = settings.keypoints_topic, settings
        if not settings.use_depth:
            raise ValueError("source:=keypoints needs use_depth")
        super().__init__(
            node, settings, deliver, Diagnostics(node, topic, self._remedy, settings.max_age)
        )
        if topic.endswith("tracked"):
            _HriBodies(node, topic, self._on_keypoints)
        else:
            kind = needed("yolo_msgs", "source:=keypoints").DetectionArray
            DriverInput(node, kind, topic, self._on_detections)
        warm_up()

    def _on_detections(self, message: Any) -> None:
        people = [own for own in message.detections if own.keypoints.data]
        if not people and any(own.class_name == "person" for own in message.detections):
            return self._refuse("a person has no keypoints; give yolo_ros a pose model")
        bodies: _Bodies = {
            own.id or f"place {place}": partial(keypoints.from_yolo, own)
            for place, own in enumerate(people)
        }
        return self._on_keypoints(message.header, bodies)

    def _on_keypoints(self, header: Header, bodies: _Bodies) -> None:
        if len(bodies) > MAX_BODIES:
            return self._refuse(f"a message has more than {MAX_BODIES} bodies")
        self.diagnostics.accepts(header)
        return self._add(header, header.frame_id if bodies else "", bodies)

    def _on_bodies(self, header: Header, bodies: _Bodies, depth: DepthFrame | None) -> None:
        try:
            if depth is None:
                raise ValueError("no aligned depth of their time has arrived; set depth_topic")
            metric = self._settings.corrected(depth)
            skeletons = [
                lift(own(depth.shape), metric, self._settings.up, id=zlib.crc32(name.encode()) >> 1)
                for name, own in bodies.items()
            ]
        except ValueError as error:
            return self.diagnostics.refuse("lifting", f"cannot lift keypoints: {error}")
        return self._deliver(header, skeletons, depth)

    def _go_without_depth(self, problem: str) -> None:
        self.diagnostics.report(f"depth {problem[:14]}", f"depth is unusable: {problem}")


class _HriBodies:
    """Follows the list of tracked bodies, and passes on each frame once all of it has come."""

    def __init__(self, node: Node, topic: str, deliver: Callable[[Header, _Bodies], None]) -> None:
        self._msgs = needed("hri_msgs", f"keypoints_topic:={topic}")
        self._node, self._deliver = node, deliver
        self._inputs: dict[str, DriverInput] = {}
        self._skeletons: dict[str, Any] = {}
        self._folder = DriverInput(node, self._msgs.IdsList, topic, self._on_ids).name.removesuffix(
            "tracked"
        )
        self._wait = every(node, _GATHERING_S, self._pass_on)
        self._wait.cancel()

    def _on_ids(self, message: Any) -> None:
        ids = [own for own in message.ids[: MAX_BODIES + 1] if own.isascii() and own.isidentifier()]
        for id in self._inputs.keys() - ids:
            self._inputs.pop(id).close()
        for id in ids - self._inputs.keys():
            topic, keep = f"{self._folder}{id}/skeleton2d", partial(self._on_skeleton, id)
            self._inputs[id] = DriverInput(self._node, self._msgs.Skeleton2D, topic, keep)
        if not message.ids:
            self._deliver(message.header, {})

    def _on_skeleton(self, id: str, skeleton: Any) -> None:
        if id not in self._inputs:
            return
        if id in self._skeletons:
            self._pass_on()
        self._skeletons[id] = skeleton
        if self._skeletons.keys() >= self._inputs.keys():
            self._pass_on()
        else:
            self._wait.reset()

    def _pass_on(self) -> None:
        self._wait.cancel()
        if skeletons := self._skeletons:
            self._skeletons, header = (
                {},
                max((own.header for own in skeletons.values()), key=stamp_seconds),
            )
            self._deliver(
                header, {id: partial(keypoints.from_hri, own) for id, own in skeletons.items()}
            )
