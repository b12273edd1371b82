"""The tracker's input: every bridge's skeletons, moved into the fixed frame and joined."""

import math
import time
from collections import deque
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from geometry_msgs.msg import Vector3Stamped
from rclpy.node import Node
from sensor_msgs.msg import PointCloud2
from std_msgs.msg import Header

from ..arrays import Array
from ..body.joints import Skeleton
from ..drivers.images import stamp_seconds
from ..tracking.cameras import MAX_CAMERAS, Cameras
from . import tf
from .clouds import decode_skeletons
from .health import Health
from .mounting import ODOM, Mounting, MountSettings, Placement
from .topics import FLOOR, INPUT_QUEUE, every

_TF_WAIT, _TF_RETRY = 0.3, 0.01  # Seconds: a transform may be stamped after it is needed.
_ODOM_WAIT = 0.3  # Seconds after the first frame, for TF's publishers to be heard.
_LOOP_STEP = 0.5


class _Arrival(NamedTuple):
    time: float
    header: Header
    skeletons: list[Skeleton]


class Arrivals:
    """Calls `deliver` with a header in the fixed frame, the skeletons, and where the camera is."""

    def __init__(
        self, node: Node, settings: MountSettings, health: Health,
        deliver: Callable[[Header, list[Skeleton], Array], None],
    ) -> None:  # fmt: skip
        self._health, self._deliver, self._first = health, deliver, math.inf
        self._listener = tf.Listener(node) if tf.IS_INSTALLED else None
        self.mounting = Mounting(settings, self._listener.lookup if self._listener else None)
        self._cameras = Cameras()
        self._waiting: deque[_Arrival] = deque(maxlen=INPUT_QUEUE * MAX_CAMERAS)
        self._last = "", 0.0
        self._retry = every(node, _TF_RETRY, self._drain)
        self._retry.cancel()
        node.create_subscription(PointCloud2, "skeletons", self._on_skeletons, INPUT_QUEUE)
        node.create_subscription(Vector3Stamped, FLOOR, self._on_floor, 1)

    def check(self) -> None:
        for camera in self._cameras.out_of_step:
            self._health.report(
                "step",
                f"{camera} is out of step with {self._cameras.lead}; synchronise their clocks",
            )
        self._cameras.out_of_step.clear()
        if self.mounting.missed_odom():
            self._health.report(
                "odom",
                f"{ODOM} came too late to be tracked in; set fixed_frame:={ODOM}",
            )

    def _on_skeletons(self, cloud: PointCloud2) -> None:
        try:
            self._waiting.append(_Arrival(time.monotonic(), cloud.header, decode_skeletons(cloud)))
        except ValueError as error:
            return self._health.refuse("skeletons", f"ignoring bad skeletons: {error}")
        camera, stamp = cloud.header.frame_id, stamp_seconds(cloud.header)
        if self._listener and camera == self._cameras.lead:
            if camera == self._last[0] and stamp < self._last[1] - _LOOP_STEP:
                self._listener.forget()
            self._last = camera, stamp
        return self._drain()

    def _drain(self) -> None:
        now, arrivals = time.monotonic(), list(self._waiting)
        self._waiting.clear()
        self._first = min(self._first, now)
        for arrival in arrivals:
            camera = arrival.header.frame_id
            if placement := self.mounting.place(arrival.header, now - self._first < _ODOM_WAIT):
                # This camera's earlier frames have been overtaken.
                others = (own for own in self._waiting if own.header.frame_id != camera)
                self._waiting = deque(others, self._waiting.maxlen)
                self._join(arrival, placement)
            elif now - arrival.time < _TF_WAIT or not self.mounting.frame:
                self._waiting.append(arrival)
            else:
                remedy = (
                    "publish it, and check the clocks"
                    if self._listener
                    else "tf2_ros is not installed"
                )
                self._health.refuse(
                    "transform", f"no transform from {camera} to {self.mounting.frame}; {remedy}"
                )
        if self._waiting:
            self._retry.reset()
        else:
            self._retry.cancel()

    def _join(self, arrival: _Arrival, placement: Placement) -> None:
        header, skeletons = arrival.header, [placement.moved(own) for own in arrival.skeletons]
        try:
            joined = self._cameras.add(header.frame_id, stamp_seconds(header), skeletons)
        except ValueError as error:
            return self._health.refuse("cameras", str(error))
        if joined is not None:
            self._deliver(
                Header(stamp=header.stamp, frame_id=self.mounting.frame), joined, placement.position
            )
        return None

    def _on_floor(self, message: Vector3Stamped) -> None:
        up = np.array([message.vector.x, message.vector.y, message.vector.z])
        self.mounting.note_floor(message.header.frame_id, np.clip(up, -2, 2))
