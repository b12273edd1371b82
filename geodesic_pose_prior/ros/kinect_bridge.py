"""The node that turns a driver's skeletons or depth into checked skeletons."""

from importlib import import_module

from rclpy.node import Node
from sensor_msgs.msg import PointCloud2
from std_msgs.msg import Header

from ..body.joints import Evidence, Skeleton
from ..depth.frame import DepthFrame
from ..depth.verification import verify
from . import markers
from .bridge_settings import BridgeSettings
from .clouds import encode_skeletons
from .parameters import declare
from .source import Source
from .topics import Output, every

# Each is imported only if it is used, since the detector's code is large.
_SOURCES = {"markers": ("marker_source", "MarkerSource"), "depth": ("depth_source", "DepthSource")}


class KinectBridge(Node):
    def __init__(self) -> None:
        super().__init__("kinect_bridge")
        settings = declare(self, BridgeSettings)
        self._skeletons = Output(self, PointCloud2, "skeletons")
        self._markers = markers.MarkerOutput(self, "raw_markers")
        module, name = _SOURCES[settings.source]
        kind: type[Source] = getattr(import_module(f".{module}", __package__), name)
        self._source = kind(self, settings, self._publish)
        self._source.health.values["source"] = settings.source
        every(self, 0.5, self._withdraw_if_stale)
        self.get_logger().info(f"ready, with skeletons from {kind.title}")

    @staticmethod
    def warm_up() -> None:
        """What there is to compile depends on the source, which does it itself."""

    def _publish(self, header: Header, skeletons: list[Skeleton], depth: DepthFrame | None) -> None:
        if depth is not None:
            skeletons = [verify(skeleton, depth) for skeleton in skeletons]
        self._skeletons.send(encode_skeletons, header, skeletons)
        self._markers.show(markers.raw_skeletons, header, skeletons)
        self._source.health.summary = f"{self._source.title}: {_summary(skeletons, depth)}"

    def _withdraw_if_stale(self) -> None:
        if self._source.health.is_stale:
            self._markers.clear()


def _summary(skeletons: list[Skeleton], depth: DepthFrame | None) -> str:
    if not skeletons:
        return "nobody in view"
    if depth is None:
        return f"{len(skeletons)} in view, with no depth of that time to check them"
    ghosts = sum((s.evidence == Evidence.CONTRADICTED).mean() > 0.5 for s in skeletons)
    return f"{len(skeletons)} in view, of which depth contradicts {ghosts}"
