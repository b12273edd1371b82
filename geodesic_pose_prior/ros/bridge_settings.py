"""The bridge's parameters."""

from dataclasses import dataclass

from ..depth.history import SPAN, TOLERANCE
from ..drivers import azure
from ..settings import choice, setting
from .mounting import MountSettings
from .parameters import InputSettings


@dataclass(frozen=True)
class BridgeSettings(InputSettings, MountSettings):
    source: str = choice(
        "markers", "The Azure driver's markers, an OpenNI tracker's TF, or our detector.",
        ("markers", "tf", "depth"),
    )  # fmt: skip
    depth_topic: str = setting(
        azure.DEPTH_TOPIC, "The depth images. Their camera_info is beside them."
    )
    use_depth: bool = setting(True, "Whether to check a driver's joints against depth.")
    depth_history: float = setting(SPAN, "Seconds of depth kept for late skeletons.", (0.1, 10))
    depth_tolerance: float = setting(
        TOLERANCE, "Seconds by which a skeleton's stamp and its image's may differ.", (0, 1)
    )
    swap_sides: bool = setting(
        True, "Whether an OpenNI tracker calls the person's right their left."
    )
    detector: str = setting(
        "", "A file from `geodesic-pose train-detector`. Empty is the shipped one."
    )
