"""What the tracker says of one person at one instant."""

import math
from dataclasses import dataclass, field

import numpy as np

from ..common.arrays import Array

MEASURED, INFERRED, REJECTED = range(3)
STATUSES = np.array(["measured", "inferred", "rejected"])

HORIZON_S = 0.2  # How far the prior looks ahead.
_FADE_TIME_S = 0.3  # In which movement beyond the prior's horizon dies away.


@dataclass(frozen=True, eq=False)
class Person:
    """A snapshot, in the frame of the tracker's input.

    Attributes:
        id: Stays the same while the person is in view, and is never used again.
        joints: (15, 3), metres.
        velocity: (15, 3), metres a second.
        covariance: (15, 3, 3), of each joint's position.
        status: (15,) of "measured", "inferred" (not seen) or "rejected" (seen, but not believed).
        is_operator: Whether the robot should obey this person.
    """

    id: int
    joints: Array
    velocity: Array
    covariance: Array
    status: Array
    is_operator: bool
    at_horizon: Array = field(repr=False)

    @property
    def measured_joints(self) -> Array:
        """`joints`, with NaN for those that are not measured."""
        return np.where((self.status == "measured")[:, None], self.joints, np.nan)

    @property
    def is_seen(self) -> bool:
        """False while they are wholly hidden, and only predicted."""
        return "measured" in self.status

    def forecast(self, seconds: float) -> Array:
        """(15, 3): where the joints are expected that much later."""
        if not 0 <= seconds < math.inf:
            raise ValueError(f"a forecast needs a finite time that is not negative, not {seconds}")
        if seconds <= HORIZON_S:
            bend = self.at_horizon - self.joints - HORIZON_S * self.velocity
            return self.joints + seconds * self.velocity + (seconds / HORIZON_S) ** 2 * bend
        glide = -_FADE_TIME_S * math.expm1((HORIZON_S - seconds) / _FADE_TIME_S)
        return self.at_horizon + glide * (self.at_horizon - self.joints) / HORIZON_S
