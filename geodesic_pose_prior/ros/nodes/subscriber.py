"""The tracker's input: every bridge's skeletons, moved into the fixed frame and joined."""

import math
import time
from collections import deque
from collections.abc import Callable
from typing import NamedTuple

from rclpy.node import Node
from sensor_msgs.msg import PointCloud2
from std_msgs.msg import Header

from ...body.joints import Skeleton
from ...body.placement import Placement
from ...common.arrays import Array
from ...common.clock import is_jump
from ...drivers.images import stamp_seconds
from ...tracking.frames import ODOM
from ...tracking.fusion import MAX_CAMERAS, Fusion
from .. import tf
from ..messages.clouds import decode_skeletons
from ..topics import INPUT_QUEUE, every
from .diagnostics import Diagnostics

_TF_WAIT_S, _TF_RETRY_S = 0.3, 0.01  # A transform may be stamped after it is needed.
_ODOM_WAIT_S = 0.3  # After the first frame, for TF's publishers to be heard.


class _Arrival(NamedTuple):
    time: float
    header: Header
    skeletons: list[Skeleton]


class SkeletonSubscriber:
    """Calls `deliver` with a header in the fixed frame, the skeletons, and where the camera is."""

    def __init__(
        self,
        node: Node,
        frames: tf.Frames,
        diagnostics: Diagnostics,
        deliver: Callable[[Header, list[Skeleton], Array], None],
    ) -> None:
        self._frames, self._diagnostics, self._deliver = frames, diagnostics, deliver
        self._fusion, self._first, self._last = Fusion(), math.inf, ("", 0.0)
        self._waiting: deque[_Arrival] = deque(maxlen=INPUT_QUEUE * MAX_CAMERAS)
        self._rivals: dict[str, str] = {}
        self._retry = every(node, _TF_RETRY_S, self._drain)
        self._retry.cancel()
        node.create_subscription(PointCloud2, "skeletons", self._on_skeletons, INPUT_QUEUE)

    @property
    def fault(self) -> str:
        return max(self._rivals.values(), default="")

    def check(self) -> None:
        self._rivals.clear()
        report, lead = self._diagnostics.report, self._fusion.lead
        for camera in self._fusion.out_of_step:
            report("step", f"{camera} is out of step with {lead}; synchronise their clocks")
        self._fusion.out_of_step.clear()
        for camera, metres in self._fusion.misaligned().items():
            problem = f"{camera} puts people {metres:.1f} m from where {lead} does"
            report("alignment", f"{problem}; correct the transforms between the cameras")
        if self._frames.missed_odom():
            report("odom", f"{ODOM} came too late to be tracked in; set fixed_frame:={ODOM}")

    def _on_skeletons(self, cloud: PointCloud2) -> None:
        try:
            skeletons = decode_skeletons(cloud)
        except ValueError as error:
            return self._diagnostics.refuse("skeletons", f"ignoring bad skeletons: {error}")
        self._waiting.append(_Arrival(time.monotonic(), cloud.header, skeletons))
        self._rivals[cloud.header.frame_id] = self._diagnostics.rivals(cloud.header, skeletons)
        camera, stamp = cloud.header.frame_id, stamp_seconds(cloud.header)
        if camera == self._fusion.lead:
            if camera == self._last[0] and is_jump(stamp - self._last[1], math.inf):
                self._frames.forget()
            self._last = camera, stamp
        return self._drain()

    def _drain(self) -> None:
        now, arrivals = time.monotonic(), list(self._waiting)
        self._waiting.clear()
        self._first = min(self._first, now)
        for arrival in arrivals:
            camera = arrival.header.frame_id
            if placement := self._frames.place(arrival.header, now - self._first < _ODOM_WAIT_S):
                # This camera's earlier frames have been overtaken.
                others = (own for own in self._waiting if own.header.frame_id != camera)
                self._waiting = deque(others, self._waiting.maxlen)
                self._join(arrival, placement)
            elif now - arrival.time < _TF_WAIT_S or not self._frames.frame:
                self._waiting.append(arrival)
            else:
                remedy = (
                    f"install {tf.MISSING}" if tf.MISSING else "publish it, and check the clocks"
                )
                problem = f"no transform from {camera} to {self._frames.frame}; {remedy}"
                self._diagnostics.refuse("transform", problem)
        if self._waiting:
            self._retry.reset()
        else:
            self._retry.cancel()

    def _join(self, arrival: _Arrival, placement: Placement) -> None:
        header, skeletons = arrival.header, [placement.moved(own) for own in arrival.skeletons]
        try:
            joined = self._fusion.add(header.frame_id, stamp_seconds(header), skeletons)
        except ValueError as error:
            return self._diagnostics.refuse("cameras", str(error))
        if joined is not None:
            header = Header(stamp=header.stamp, frame_id=self._frames.frame)
            self._deliver(header, joined, placement.position)
        return None
