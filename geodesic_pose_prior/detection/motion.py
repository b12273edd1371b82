"""What has moved between two depth images, also when the camera has."""

from typing import NamedTuple

import numpy as np

from ..body import joints as j
from ..body.placement import Placement
from ..common.arrays import Array
from ..depth.frame import DepthFrame
from .body import Body

_FLESH_M, _SAME_M = 0.2, 0.07
_PROBES_M = 0.03 * np.array([(0, 0, 0), (1, 0, 0), (-1, 0, 0), (0, 1, 0), (0, -1, 0)])
_GRID = np.stack(
    np.meshgrid(np.linspace(-0.5, 0.5, 12), np.linspace(-0.4, 0.4, 9), [1.0]), -1
).reshape(-1, 3)
_MIN_GRID_POINTS, _MAX_CHANGED_SHARE = 30, 0.3


class Snapshot(NamedTuple):
    """`camera` is in a frame that does not move, as far as is known."""

    stamp: float
    depth: DepthFrame
    camera: Placement

    def kept(self) -> "Snapshot":
        """Drivers reuse their buffers."""
        return self._replace(depth=self.depth.copy())

    def clearances(self, points: Array) -> Array:
        """How far the surface was behind points of the fixed frame.

        NaN at a hole, and minus infinity out of view, where anything might have been.
        """
        own = self.camera.inward(points)
        pixels = self.depth.camera.project(own)
        in_view = ((pixels >= 0) & (pixels < self.depth.shape[::-1])).all(axis=-1)
        return np.where(in_view, self.depth.readings_at(own) - own[..., 2], -np.inf)

    def surface(self, points: Array) -> Array:
        """What is seen towards points of the optical frame, in the fixed frame."""
        seen = points * (self.depth.readings_at(points) / points[..., 2])[..., None]
        return self.camera.outward(seen[~np.isnan(seen[..., 0])])


def is_same_view(now: Snapshot, before: Snapshot) -> bool:
    """False if so much has changed that the camera must have moved more than it says."""
    gaps = before.clearances(now.surface(_GRID))
    gaps = np.abs(gaps[np.isfinite(gaps)])
    return len(gaps) < _MIN_GRID_POINTS or bool(np.mean(gaps > _FLESH_M) < _MAX_CHANGED_SHARE)


def has_moved(body: Body, now: Snapshot, before: Snapshot) -> bool:
    """Joints wander about in furniture, so only a joint on flesh where there was none counts."""
    points = body.joints[body.confidence >= j.TRUSTED, None] + _PROBES_M
    is_flesh = (
        np.mean(np.abs(now.depth.readings_at(points) - points[..., 2]) < _FLESH_M, axis=1) > 0.5
    )
    was_free = ~(before.clearances(now.camera.outward(points)) < _FLESH_M).any(axis=1)
    return bool((is_flesh & was_free).any())


def is_still_there(body: Body, then: Snapshot, now: Snapshot) -> bool:
    """Whether the surface on which a body was found has not changed since."""
    trunk = body.joints[[j.HEAD, j.NECK, j.TORSO, *j.SHOULDERS, *j.HIPS], None] + _PROBES_M
    on_body = np.abs(then.depth.readings_at(trunk) - trunk[..., 2]) < _FLESH_M
    gaps = now.clearances(then.surface(trunk[on_body]))
    return len(gaps) >= len(_PROBES_M) and bool(np.mean(np.abs(gaps) < _SAME_M) > 0.8)
