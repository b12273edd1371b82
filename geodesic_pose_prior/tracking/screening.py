"""Which joints of a reported skeleton can be a person's at all."""

from typing import NamedTuple

import numpy as np

from ..arrays import Array
from ..body.bones import INDEPENDENT_JOINTS
from ..body.joints import MAX_COORDINATE, TRUSTED, Evidence, Skeleton
from ..compiled import kernel, subkernel
from ..linear import distance
from .layout import LIMBS, N_JOINTS, TRUNK

# Metres. Generous: this refuses nonsense, and leaves glitches to the filter.
_MAX_TRUNK, _MAX_BONE, _MIN_TRUNK = 1.3, 1.0, 0.05
_CONTRADICTED = int(Evidence.CONTRADICTED)


class Sighting(NamedTuple):
    """The 13 independent joints of one skeleton in the level frame, NaN where not trusted."""

    driver_id: int
    positions: Array
    confidence: Array
    refused: Array  # Reported, but contradicted or impossible.


def screened(skeleton: Skeleton, level: Array) -> Sighting | None:
    """None unless two joints of the trunk, and a third of any kind, are to be trusted."""
    *arrays, is_person = _screen(skeleton.joints, skeleton.confidence, skeleton.evidence, level)
    return Sighting(skeleton.id, *arrays) if is_person else None


@kernel
def _screen(
    joints: Array, confidences: Array, evidence: Array, level: Array
) -> tuple[Array, Array, Array, bool]:
    positions, confidence = np.full((N_JOINTS, 3), np.nan), np.zeros(N_JOINTS)
    refused = np.zeros(N_JOINTS, np.bool_)
    for index, joint in enumerate(INDEPENDENT_JOINTS):
        x, y, z = joints[joint, 0], joints[joint, 1], joints[joint, 2]
        refused[index] = evidence[joint] == _CONTRADICTED
        if confidences[joint] >= TRUSTED and abs(x) + abs(y) + abs(z) < 3 * MAX_COORDINATE:
            confidence[index] = min(confidences[joint], 1.0)
            for axis in range(3):
                positions[index, axis] = (
                    level[axis, 0] * x + level[axis, 1] * y + level[axis, 2] * z
                )

    anchor, company = 0, 0
    for joint in TRUNK:
        near = 0
        for other in TRUNK:
            near += _MIN_TRUNK < distance(positions[joint], positions[other]) < _MAX_TRUNK
        if near > company:
            anchor, company = joint, near
    for joint in TRUNK:
        _refuse_beyond(_MAX_TRUNK, positions, refused, joint, anchor)
    for limb in LIMBS:
        for step in (1, 2):
            _refuse_beyond(
                _MAX_TRUNK + step * _MAX_BONE / 2, positions, refused, limb[step], anchor
            )
            _refuse_beyond(_MAX_BONE, positions, refused, limb[step], limb[step - 1])
    trusted = 0
    for joint in range(N_JOINTS):
        trusted += not np.isnan(positions[joint, 0])
    return positions, confidence, refused, company > 0 and trusted >= 3


@subkernel
def _refuse_beyond(limit: float, positions: Array, refused: Array, joint: int, other: int) -> None:
    if distance(positions[joint], positions[other]) > limit:
        positions[joint, :], refused[joint] = np.nan, True
