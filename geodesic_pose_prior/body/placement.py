"""Where one frame is in another."""

from collections.abc import Iterable
from typing import Any, NamedTuple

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

    def holding(self, inner: "Placement") -> "Placement":
        """Where a frame is that is at `inner` in this one."""
        return Placement(self.rotation @ inner.rotation, self.outward(inner.position))

    def inverse(self) -> "Placement":
        return Placement(self.rotation.T, self.inward(np.zeros(3)))

    def moved(self, body: Skeleton) -> Skeleton:
        if self is IN_PLACE:
            return body
        joints = self.outward(body.joints)
        return Skeleton(body.id, joints, body.confidence, body.evidence, body.is_static)


IN_PLACE = Placement(np.eye(3), np.zeros(3))


def within_root(frame: str, transforms: Iterable[Any]) -> tuple[str, Placement]:
    """The topmost frame above `frame` among `TransformStamped`s, and where `frame` is in it."""
    from scipy.spatial.transform import Rotation

    above, placement = {own.child_frame_id.lstrip("/"): own for own in transforms}, IN_PLACE
    while link := above.pop(frame.lstrip("/"), None):
        p, q = link.transform.translation, link.transform.rotation
        parent = Placement(
            Rotation.from_quat([q.x, q.y, q.z, q.w]).as_matrix(), np.array([p.x, p.y, p.z])
        )
        frame, placement = link.header.frame_id, parent.holding(placement)
    return frame, placement
