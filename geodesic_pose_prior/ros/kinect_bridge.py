"""The node that turns a driver's skeletons and depth into checked skeletons."""

import time
from dataclasses import dataclass

from rclpy.node import Node
from sensor_msgs.msg import CameraInfo, Image, PointCloud2
from std_msgs.msg import Header
from visualization_msgs.msg import MarkerArray

from ..body.joints import Evidence, Skeleton
from ..depth.frame import DepthFrame
from ..depth.history import SPAN, TOLERANCE, DepthHistory
from ..depth.verification import verify
from ..drivers import azure, images
from ..settings import setting
from . import markers
from .clouds import encode_skeletons
from .health import Health
from .parameters import InputSettings, declare
from .stamps import header_at, now
from .topics import DriverInput, Output, every

_DEPTH_WAIT = 0.02  # Seconds. An image is larger than its skeleton, and can be overtaken by it.
_DEPTH_SILENCE = 3.0


@dataclass(frozen=True)
class BridgeSettings(InputSettings):
    use_depth: bool = setting(True, "Whether to check joints against depth, where there is any.")
    depth_history: float = setting(SPAN, "Seconds of depth kept for late skeletons.", (0.1, 10))
    depth_tolerance: float = setting(
        TOLERANCE, "Seconds by which a skeleton's stamp and its image's may differ.", (0, 1)
    )


class KinectBridge(Node):
    def __init__(self) -> None:
        super().__init__("kinect_bridge")
        self._settings = declare(self, BridgeSettings)
        self._history = DepthHistory[Image](
            self._settings.depth_history, self._settings.depth_tolerance
        )
        self._info: CameraInfo | None = None
        self._waiting: tuple[Header, list[Skeleton]] | None = None
        self._frame, self._delay = "", 0.0
        self._depth_arrived = time.monotonic()

        self._skeletons = Output(self, PointCloud2, "skeletons")
        self._markers = markers.MarkerOutput(self, "raw_markers")
        remedy = "start the driver with body_tracking_enabled:=true"
        self._health = Health(
            self, azure.SKELETON_TOPIC, remedy, self._settings.max_age, self._check
        )
        self._wait = every(self, _DEPTH_WAIT, self._publish_waiting)
        self._wait.cancel()
        self._depth = None
        if self._settings.use_depth:
            self._depth = DriverInput(self, Image, azure.DEPTH_TOPIC, self._on_depth)
            DriverInput(self, CameraInfo, azure.CAMERA_INFO_TOPIC, self._on_info)
        DriverInput(self, MarkerArray, azure.SKELETON_TOPIC, self._on_bodies)

    @staticmethod
    def warm_up() -> None:
        """Nothing here is compiled."""

    def _on_bodies(self, message: MarkerArray) -> None:
        self._publish_waiting()
        skeletons, refusals = azure.read_skeletons(azure.group_markers(message.markers))
        if refusals:
            self._health.report("bodies", f"ignoring bad input: {refusals[0]}")
            if not skeletons:
                return  # An empty cloud would say that the room is empty.
        header = self._header_of(message)
        self._health.accepts(header)
        self._waiting = header, skeletons
        if skeletons and self._history.is_about_to_have(images.stamp_seconds(header)):
            self._wait.reset()
        else:
            self._publish_waiting()

    def _on_depth(self, image: Image) -> None:
        self._depth_arrived = time.monotonic()
        self._history.add(images.stamp_seconds(image.header), image, len(image.data))
        if self._waiting and not self._history.is_about_to_have(
            images.stamp_seconds(self._waiting[0])
        ):
            self._publish_waiting()

    def _on_info(self, info: CameraInfo) -> None:
        self._info = info

    def _publish_waiting(self) -> None:
        if self._waiting is None:
            return
        (header, skeletons), self._waiting = self._waiting, None
        self._wait.cancel()
        depth = self._depth_for(header) if skeletons else None
        if depth is not None:
            skeletons = [verify(skeleton, depth) for skeleton in skeletons]
        self._skeletons.send(encode_skeletons, header, skeletons)
        self._markers.show(markers.raw_skeletons, header, skeletons)
        self._health.summary = _summary(skeletons, depth)

    def _header_of(self, message: MarkerArray) -> Header:
        """An empty array has no header, so it gets the frame and the delay of the last body."""
        if message.markers:
            header = message.markers[0].header
            self._frame = header.frame_id
            if stamp := images.stamp_seconds(header):
                self._delay = now(self) - stamp
                return header
        return header_at(now(self) - self._delay, self._frame)

    def _depth_for(self, header: Header) -> DepthFrame | None:
        image = self._history.nearest(images.stamp_seconds(header))
        if image is None:
            return None
        try:
            if self._info is None:
                raise ValueError(f"no {azure.CAMERA_INFO_TOPIC} has arrived")
            if image.header.frame_id != header.frame_id:
                raise ValueError(
                    f"depth is in the frame {image.header.frame_id!r}, "
                    f"and skeletons in {header.frame_id!r}"
                )
            return images.depth_frame(image, self._info)
        except ValueError as error:
            self._health.report(f"depth {str(error)[:14]}", f"tracking without depth: {error}")
            return None

    def _check(self) -> None:
        if self._health.is_stale:
            self._markers.clear()
        if self._depth is None or not self._depth.has_publisher or self._health.is_stale:
            self._depth_arrived = time.monotonic()
        elif time.monotonic() - self._depth_arrived > _DEPTH_SILENCE:
            self._health.report(
                "images",
                f"{self._depth.name} has a publisher but no image arrives; make the driver "
                "reliable, or give it the Fast DDS profile large_images.xml",
            )


def _summary(skeletons: list[Skeleton], depth: DepthFrame | None) -> str:
    if not skeletons:
        return "nobody in view"
    if depth is None:
        return f"{len(skeletons)} in view, with no depth of that time to check them"
    ghosts = sum((s.evidence == Evidence.CONTRADICTED).mean() > 0.5 for s in skeletons)
    return f"{len(skeletons)} in view, of which depth contradicts {ghosts}"
