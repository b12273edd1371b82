"""What a driver reports at one instant, whether it comes from a file or a simulation."""

from dataclasses import dataclass, field, replace

import numpy as np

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
        return self if factor == 1 else self.moved(factor * np.eye(3), np.zeros(3))

    def moved(self, matrix: Array, shift: Array) -> "Capture":
        """With each point of the bodies at `point @ matrix + shift`."""
        bodies = self.bodies and {
            id: np.column_stack([rows[:, 0], rows[:, 1:] @ matrix + shift])
            for id, rows in self.bodies.items()
        }
        return replace(self, bodies=bodies)
