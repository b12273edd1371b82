"""What a driver reports at one instant, whether it comes from a file or a simulation."""

from dataclasses import dataclass, field

from ..arrays import Array
from ..depth.frame import DepthFrame
from .azure import FRAME


@dataclass(frozen=True)
class Capture:
    """`bodies` holds each body's marker rows, or is None when only depth is reported."""

    stamp: float
    bodies: dict[int, Array] | None = None
    depth: DepthFrame | None = None
    frame: str = FRAME
    truth: dict[int, Array] = field(default_factory=dict)
