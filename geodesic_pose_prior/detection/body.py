"""What a detector makes of one candidate."""

from enum import Enum
from typing import NamedTuple

import numpy as np

from ..body import joints as j
from ..common.arrays import Array, unit

MAX_CANDIDATES = 8
NO_HINTS = np.empty((0, 3))

_AXIS = [j.HEAD, j.NECK, j.TORSO]
_OVERLAP_M = 0.24  # Between two trunks' axes.


class Share(Enum):
    """How much of the network's work a frame gets. A quick camera's frames share it in pairs.

    The first half is the search and a look at each known person, and the second a mirrored look.
    A newcomer, and anybody with a doubtful wrist, gets both looks at once.
    """

    ALL, FIRST_HALF, SECOND_HALF = range(3)


class Body(NamedTuple):
    """Joints in the optical frame. `person` and `sides` are log-odds that it is one, and that its
    left and right are as named."""

    joints: Array
    confidence: Array
    person: float
    sides: float

    @property
    def torso(self) -> Array:
        return self.joints[j.TORSO]

    @property
    def left(self) -> Array:
        return unit(j.leftward(self.joints) + 1e-6)

    @property
    def profile(self) -> float:
        """1 when seen from the side, and 0 from the front or the back."""
        return float(abs(self.left @ unit(self.torso)))

    def swapped(self) -> "Body":
        return Body(
            self.joints[j.OTHER_SIDE], self.confidence[j.OTHER_SIDE], self.person, -self.sides
        )

    def skeleton(self, id: int) -> j.Skeleton:
        return j.Skeleton(id, self.joints, self.confidence)


def suppress_non_maxima(bodies: list[Body]) -> list[Body]:
    """One of each group whose trunks overlap, the likeliest first."""
    people: list[Body] = []
    for body in sorted(bodies, key=lambda body: -body.person):
        if not any(_overlap(body, other) for other in people):
            people.append(body)
    return people


def _overlap(body: Body, likelier: Body) -> bool:
    """Also if the body's trunk is drawn on the other's limbs."""
    gaps = np.linalg.norm(body.joints[_AXIS, None] - likelier.joints, axis=2)
    return bool(gaps[:, _AXIS].min() < _OVERLAP_M or gaps.min(axis=1).mean() < _OVERLAP_M)
