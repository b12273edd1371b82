"""The bridge's parameters."""

from dataclasses import dataclass

from ..body.level import OPTICAL_UP
from ..depth.history import SPAN, TOLERANCE
from ..drivers import azure
from ..settings import choice, setting
from .parameters import InputSettings


@dataclass(frozen=True)
class BridgeSettings(InputSettings):
    source: str = choice(
        "markers", "Where skeletons come from: the driver's markers, or our own detector.",
        ("markers", "depth"),
    )  # fmt: skip
    depth_topic: str = setting(
        azure.DEPTH_TOPIC, "The depth images. Their camera_info is beside them."
    )
    use_depth: bool = setting(True, "Whether to check a driver's joints against depth.")
    depth_history: float = setting(SPAN, "Seconds of depth kept for late skeletons.", (0.1, 10))
    depth_tolerance: float = setting(
        TOLERANCE, "Seconds by which a skeleton's stamp and its image's may differ.", (0, 1)
    )
    up: tuple[float, ...] = setting(OPTICAL_UP, "Roughly against gravity, in the input's frame.")
    detector: str = setting(
        "", "A file from `geodesic-pose train-detector`. Empty is the shipped one."
    )
