"""Where one frame is in another."""

from typing import NamedTuple

import numpy as np

from ..common.arrays import Array
from .joints import Skeleton


class Placement(NamedTuple):
    """A frame's axes, as columns, and its origin."""

    rotation: Array
    position: Array

    def outward(self, points: Array) -> Array:
        return points @ self.rotation.T + self.position

    def inward(self, points: Array) -> Array:
        return (points - self.position) @ self.rotation

    def moved(self, body: Skeleton) -> Skeleton:
        if self is IN_PLACE:
            return body
        joints = self.outward(body.joints)
        return Skeleton(body.id, joints, body.confidence, body.evidence, body.is_static)


IN_PLACE = Placement(np.eye(3), np.zeros(3))
