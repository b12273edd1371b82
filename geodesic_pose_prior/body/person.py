"""What the tracker says of one person at one instant."""

import math
from dataclasses import dataclass, field

import numpy as np

from ..common.arrays import Array
from .joints import HIPS

MEASURED, INFERRED, REJECTED = range(3)
STATUSES = np.array(["measured", "inferred", "rejected"])

HORIZON_S = 0.2  # How far the prior looks ahead.
COURSE_S = 1.0  # How far the pelvis's own forecast does.
# In which movement dies away beyond those: a limb's, and the whole body's.
_FADE_TIME_S, _COURSE_FADE_TIME_S = 0.3, 3.0
_COURSE_VARIANCE_POWER = 2.3  # Of time. A constant error in velocity gives 2, and a random walk 3.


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
        is_signalling: The sensor keeps reporting a wrist of theirs overhead, believed or not.
    """

    id: int
    joints: Array
    velocity: Array
    covariance: Array
    status: Array
    is_operator: bool
    at_horizon: Array = field(repr=False)
    course: Array = field(repr=False)  # The pelvis's step in COURSE_S, over that step's covariance.
    is_signalling: bool = False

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
        steps = self.at_horizon - self.joints
        shared = steps[HIPS].mean(axis=0)
        swing = _faded(seconds - HORIZON_S, _FADE_TIME_S) / HORIZON_S * (steps - shared)
        travel = min(seconds, COURSE_S) + _faded(max(seconds - COURSE_S, 0), _COURSE_FADE_TIME_S)
        onward = (travel - HORIZON_S) / (COURSE_S - HORIZON_S) * (self.course[0] - shared)
        return self.at_horizon + swing + onward

    def forecast_pelvis(self, seconds: float) -> tuple[Array, Array]:
        """The point between the hips of `forecast`, and its covariance (3, 3)."""
        position, now = (
            own[HIPS].mean(axis=0) for own in (self.forecast(seconds), self.covariance)
        )
        return position, now + (seconds / COURSE_S) ** _COURSE_VARIANCE_POWER * self.course[1:]


def _faded(seconds: float, fade_time: float) -> float:
    """The distance covered at a speed that starts at one, and decays."""
    return -fade_time * math.expm1(-seconds / fade_time)
