"""What a driver reports at one instant, whether it comes from a file or a simulation."""

from dataclasses import dataclass, field, replace

from ..arrays import Array
from ..depth.frame import DepthFrame
from .azure import FRAME


@dataclass(frozen=True)
class Capture:
    """`bodies` holds each body's marker rows, or is None when only depth is reported.

    `is_depth_only` says that no capture of this stream has bodies.
    """

    stamp: float
    bodies: dict[int, Array] | None = None
    depth: DepthFrame | None = None
    frame: str = FRAME
    truth: dict[int, Array] = field(default_factory=dict)
    is_depth_only: bool = False

    def scaled(self, factor: float) -> "Capture":
        """With the bodies in another unit."""
        if factor == 1 or not self.bodies:
            return self
        return replace(
            self, bodies={id: rows * (1, *[factor] * 3) for id, rows in self.bodies.items()}
        )
