"""Checks a skeleton against the depth image, since drivers report guesses as measurements."""

import numpy as np

from ..arrays import Array
from ..body.joints import LINKS, TRUSTED, Evidence, Skeleton
from .frame import DepthFrame

# Metres that a joint may lie behind the body's surface, or in front of it.
_BEHIND = np.array([0.22, 0.22, 0.25, *[0.2, 0.16, 0.16] * 2, *[0.25, 0.18, 0.18] * 2])
_IN_FRONT = 0.1

# Where to look around a joint, in metres: drivers misplace thin limbs by their own width.
_PROBES = np.array(
    [(0.0, 0.0, 0.0)]
    + [
        (radius * np.cos(angle), radius * np.sin(angle), 0.0)
        for radius, count in ((0.025, 6), (0.045, 10), (0.065, 12))
        for angle in np.arange(count) * 2 * np.pi / count
    ]
)
_NEAR = slice(0, 7)
_MIN_HITS = 2  # One alone may be a flying pixel.

# How far the surface can be from each link's axis, in `LINKS` order.
_LINK_RADII = np.array([0.18, 0.24, *[0.16, 0.12, 0.11] * 2, *[0.24, 0.15, 0.12] * 2])

# The highest confidence that each kind of evidence leaves, in the order of `Evidence`.
_CEILINGS = np.array([1.0, 1.0, 0.4 * TRUSTED, 0.0])


def verify(skeleton: Skeleton, depth: DepthFrame) -> Skeleton:
    """A copy whose confidence is under 0.5 where `depth` hides or contradicts a joint.

    A hole, the edge of the image and the person's own body in the way are no evidence, and leave
    the driver's confidence as it was. The skeleton must be in the camera's optical frame.
    """
    joints = skeleton.joints
    probes = joints[:, None] + _PROBES
    readings = depth.readings_at(probes)
    behind = joints[:, None, 2] - readings
    covered, empty = behind > _BEHIND[:, None], behind < -_IN_FRONT
    holes = np.isnan(readings)
    hits = ~(covered | empty | holes)

    evidence = np.full(len(joints), Evidence.UNKNOWN)
    # A dark limb is a hole with the far wall around it, so free space must have next to no holes.
    evidence[_most(empty[:, _NEAR]) & (holes.mean(axis=1) < 0.15)] = Evidence.CONTRADICTED
    evidence[hits.sum(axis=1) >= _MIN_HITS] = Evidence.SEEN
    if (blocked := _most(covered[:, _NEAR])).any():
        surface = (probes * (readings / probes[..., 2])[..., None])[blocked, _NEAR]
        foreign = _most(covered[blocked, _NEAR] & ~_on_body(surface, joints))
        evidence[blocked] = np.where(foreign, Evidence.HIDDEN, Evidence.UNKNOWN)
    confidence = np.minimum(skeleton.confidence, _CEILINGS[evidence])
    return Skeleton(skeleton.id, joints, confidence, evidence)


def _most(votes: Array) -> Array:
    return 2 * votes.sum(axis=1) > votes.shape[1]


def _on_body(points: Array, joints: Array) -> Array:
    """Whether each point is on this skeleton's own flesh."""
    starts, axes = joints[LINKS[:, 0]], joints[LINKS[:, 1]] - joints[LINKS[:, 0]]
    offsets = points[..., None, :] - starts
    along = (offsets * axes).sum(axis=-1) / ((axes * axes).sum(axis=-1) + 1e-12)
    gaps = offsets - along.clip(0, 1)[..., None] * axes
    return ((gaps * gaps).sum(axis=-1) < _LINK_RADII**2).any(axis=-1)
