"""Checks a skeleton against the depth image, since drivers report guesses as measurements."""

import numpy as np

from ..body.joints import LINKS, NECK, TORSO, TRUSTED, Evidence, Skeleton
from ..common.arrays import Array
from ..common.jit import kernel, subkernel
from ..common.linalg import distance
from .frame import DepthFrame

# How far a joint may lie behind the body's surface, or in front of it.
_BEHIND_M = np.array([0.22, 0.22, 0.25, *[0.2, 0.16, 0.16] * 2, *[0.25, 0.18, 0.18] * 2])
_IN_FRONT_M = 0.1

# Where to look around a joint: drivers misplace thin limbs by their own width.
_PROBES_M = np.array(
    [(0.0, 0.0, 0.0)]
    + [
        (radius * np.cos(angle), radius * np.sin(angle), 0.0)
        for radius, count in ((0.025, 6), (0.045, 10), (0.065, 12))
        for angle in np.arange(count) * 2 * np.pi / count
    ]
)
_N_NEAR = 7  # The first probes.
_MAX_HOLE_SHARE = 0.15
_MIN_HITS = 2  # One alone may be a flying pixel.

# The least that an elbow or knee is from its limb's root, in lengths of the trunk's upper half.
_SHORTEST_IN_TRUNKS = np.array([0, 0, 0, *[0, 0.7, 0] * 2, *[0, 1.3, 0] * 2])

# How far the surface can be from each link's axis, in `LINKS` order.
_LINK_RADII_M = np.array([0.18, 0.24, *[0.16, 0.12, 0.11] * 2, *[0.24, 0.15, 0.12] * 2])

# The highest confidence that each kind of evidence leaves, in the order of `Evidence`.
_MAX_CONFIDENCE = np.array([1.0, 1.0, 0.4 * TRUSTED, 0.0])
_UNKNOWN, _SEEN, _HIDDEN, _CONTRADICTED = map(int, Evidence)


def verify(skeleton: Skeleton, depth: DepthFrame) -> Skeleton:
    """A copy whose confidence is under 0.5 where `depth` hides or contradicts a joint.

    A hole, the edge of the image and the person's own body in the way are no evidence, and leave
    the driver's confidence as it was. The skeleton must be in the camera's optical frame.
    """
    readings = depth.readings_at(skeleton.joints[:, None] + _PROBES_M)
    evidence = _evidence(skeleton.joints, readings)
    confidence = np.minimum(skeleton.confidence, _MAX_CONFIDENCE[evidence])
    return Skeleton(skeleton.id, skeleton.joints, confidence, evidence, skeleton.is_static)


@kernel
def _evidence(joints: Array, readings: Array) -> Array:
    """By a vote of each joint's probes on z - depth: at its flesh, nearer, or farther."""
    evidence = np.zeros(len(joints), np.uint8)
    for joint in range(len(joints) - 1, -1, -1):  # Wrists and ankles come before their parents.
        hits = holes = covered = foreign = empty = bordering = 0
        for probe in range(len(_PROBES_M)):
            behind = joints[joint, 2] - readings[joint, probe]
            hits += -_IN_FRONT_M <= behind <= _BEHIND_M[joint]
            holes += np.isnan(behind)
            if behind > _BEHIND_M[joint]:
                is_foreign = not _on_body(joints, joint, probe, readings[joint, probe])
                covered += probe < _N_NEAR
                foreign += probe < _N_NEAR and is_foreign
                bordering += is_foreign
            empty += probe < _N_NEAR and behind < -_IN_FRONT_M
        # Where a limb goes behind a desk, its knee is often guessed onto the visible thigh.
        is_guessed = (
            _SHORTEST_IN_TRUNKS[joint] > 0
            and evidence[joint + 1] == _HIDDEN
            and (bordering >= _MIN_HITS or 2 * covered > _N_NEAR or _is_too_near(joints, joint))
        )
        if is_guessed:
            evidence[joint] = _HIDDEN
        elif 2 * covered > _N_NEAR:
            evidence[joint] = _HIDDEN if 2 * foreign > _N_NEAR else _UNKNOWN
        elif hits >= _MIN_HITS:
            evidence[joint] = _SEEN
        # A dark limb is a hole with the far wall around it, so free space has next to no holes.
        elif 2 * empty > _N_NEAR and holes < _MAX_HOLE_SHARE * len(_PROBES_M):
            evidence[joint] = _CONTRADICTED
    return evidence


@subkernel
def _is_too_near(joints: Array, joint: int) -> bool:
    bone = distance(joints[joint], joints[joint - 1])
    return bone < _SHORTEST_IN_TRUNKS[joint] * distance(joints[NECK], joints[TORSO])


@subkernel
def _on_body(joints: Array, joint: int, probe: int, reading: float) -> bool:
    """Whether what a probe met is this body's flesh: min |p - a - t (b - a)| < r for a link."""
    for link in range(len(LINKS)):
        start, end = joints[LINKS[link, 0]], joints[LINKS[link, 1]]
        along = squared = length = 0.0
        for axis in range(3):
            surface = (joints[joint, axis] + _PROBES_M[probe, axis]) * reading / joints[joint, 2]
            offset, bone = surface - start[axis], end[axis] - start[axis]
            along, squared, length = along + offset * bone, squared + offset**2, length + bone**2
        share = min(max(along / (length + 1e-12), 0.0), 1.0)
        if squared - 2 * share * along + share**2 * length < _LINK_RADII_M[link] ** 2:
            return True
    return False
