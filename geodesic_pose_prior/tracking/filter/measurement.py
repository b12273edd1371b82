"""From a reported skeleton to a measurement: validation, and swap correction."""

from typing import NamedTuple

import numpy as np

from ...body.bones import INDEPENDENT_JOINTS
from ...body.hands import OVERHEAD, UPRIGHT_ADULT, body_size, hand_states
from ...body.joints import CORE, MAX_COORDINATE_M, SHOULDERS, TRUNK, TRUSTED, Evidence, Skeleton
from ...common.arrays import Array
from ...common.jit import kernel, subkernel
from ...common.linalg import distance
from ..state import N_TRACKED, STATE_LIMBS, STATE_OTHER_SIDE, STATE_TRUNK

# Generous: validation refuses nonsense, and leaves outliers to the filter.
_MIN_TRUNK_M, _MAX_TRUNK_M, _MAX_BONE_M = 0.05, 1.3, 1.0
_MIN_JOINTS = 3
_GUESS_CONFIDENCE = 0.3
_IS_AXIS = np.isin(np.arange(15), CORE)
_CONTRADICTED = int(Evidence.CONTRADICTED)

# When the credit is spent, the sensor was right and the track wrong.
_FIRST_CREDIT_S, _MAX_CREDIT_S = 0.11, 1.31
_SWAP_ERROR_SHARE, _SWAP_GAIN_M = 0.6, 0.08  # A swap must cut the error to this, and by that.
_MAX_JOINT_ERROR_M = 0.5
_FROM_ROOT, _FROM_MIDDLE, _NOWHERE = 0, 1, 3  # From where along two limbs they are swapped.


class Measurement(NamedTuple):
    """The 13 independent joints of one skeleton in the level frame, NaN where not trusted."""

    driver_id: int
    positions: Array
    confidence: Array
    refused: Array  # Reported, but contradicted or impossible.
    is_static: bool
    is_signalling: bool  # A wrist is overhead.
    is_guessed: bool  # Too little else was seen, so the trunk is filled in.


def validated(skeleton: Skeleton, level: Array) -> Measurement | None:
    """None without two trusted joints of the trunk and a third of any kind, or a wrist overhead."""
    joints, evidence = skeleton.joints, skeleton.evidence
    results = np.empty((N_TRACKED, 3)), np.zeros(N_TRACKED), np.zeros(N_TRACKED, bool)
    is_person, is_signalling = _validate(joints, skeleton.confidence, evidence, level, results)
    positions, confidence, refused = results
    if not is_person:
        if not is_signalling:
            return None
        positions, confidence = _around_wrist(skeleton, level)
    return Measurement(
        skeleton.id,
        positions,
        confidence,
        refused,
        skeleton.is_static,
        is_signalling,
        not is_person,
    )


def _around_wrist(skeleton: Skeleton, level: Array) -> tuple[Array, Array]:
    """The trusted joints, and a trunk as the driver guesses it, or else upright by its one sign."""
    is_trusted, joints = skeleton.confidence >= TRUSTED, skeleton.joints @ level.T
    is_sign = _IS_AXIS & (skeleton.evidence != _CONTRADICTED)
    joints[~(is_trusted | is_sign)] = np.nan
    if np.isfinite(joints[TRUNK, 0]).sum() < 2:
        facing = UPRIGHT_ADULT * (-1, -1, 1) * body_size(joints)
        guess = facing + np.nanmean((joints - facing)[_IS_AXIS], axis=0)
        joints[SHOULDERS] = np.where(np.isnan(joints), guess, joints)[SHOULDERS]
    confidence = np.where(is_trusted, skeleton.confidence, _GUESS_CONFIDENCE)
    return joints[INDEPENDENT_JOINTS], confidence[INDEPENDENT_JOINTS]


class SwapCorrector:
    """Undoes an exchange of left and right. Agreement earns credit, and each swap spends it."""

    def __init__(self) -> None:
        self._credit, self._order = _FIRST_CREDIT_S, np.arange(N_TRACKED)

    def corrected(self, reported: Measurement, predicted: Array, dt: float) -> Measurement | None:
        """With the track's sides; None once the track should take the sensor's."""
        if not _best_order(reported.positions, predicted, self._order):
            self._credit = min(self._credit + 2 * dt, _MAX_CREDIT_S)
            return reported
        self._credit -= dt
        if self._credit < 0:
            return None
        positions, confidence, refused = (part[self._order] for part in reported[1:4])
        return reported._replace(positions=positions, confidence=confidence, refused=refused)


@kernel
def _validate(
    joints: Array,
    confidences: Array,
    evidence: Array,
    level: Array,
    results: tuple[Array, Array, Array],
) -> tuple[bool, bool]:
    """Level the trusted joints, and refuse those too far from the best-supported trunk joint."""
    positions, confidence, refused = results
    positions.fill(np.nan)
    usable = np.full((15, 3), np.nan)  # For a hand's height, a guess at the trunk will do.
    for joint in range(15):
        x, y, z = joints[joint, 0], joints[joint, 1], joints[joint, 2]
        is_sign = _IS_AXIS[joint] and evidence[joint] != _CONTRADICTED
        if (is_sign or confidences[joint] >= TRUSTED) and abs(x) + abs(y) + abs(
            z
        ) < MAX_COORDINATE_M:
            for row in range(3):
                usable[joint, row] = level[row, 0] * x + level[row, 1] * y + level[row, 2] * z
    for index, joint in enumerate(INDEPENDENT_JOINTS):
        refused[index] = evidence[joint] == _CONTRADICTED
        if confidences[joint] >= TRUSTED:
            confidence[index] = min(confidences[joint], 1.0)
            for axis in range(3):
                positions[index, axis] = usable[joint, axis]
    anchor, support = 0, 0
    for joint in STATE_TRUNK:
        near = 0
        for other in STATE_TRUNK:
            near += _MIN_TRUNK_M < distance(positions[joint], positions[other]) < _MAX_TRUNK_M
        if near > support:
            anchor, support = joint, near
    for joint in STATE_TRUNK:
        _refuse_beyond(_MAX_TRUNK_M, positions, refused, joint, anchor)
    for limb in STATE_LIMBS:
        for step in (1, 2):
            reach = _MAX_TRUNK_M + step * _MAX_BONE_M / 2
            _refuse_beyond(reach, positions, refused, limb[step], anchor)
            _refuse_beyond(_MAX_BONE_M, positions, refused, limb[step], limb[step - 1])
    trusted = 0
    for joint in range(N_TRACKED):
        trusted += not np.isnan(positions[joint, 0])
    is_person = support > 0 and trusted >= _MIN_JOINTS
    return is_person, OVERHEAD in hand_states(usable)


@subkernel
def _refuse_beyond(limit: float, positions: Array, refused: Array, joint: int, other: int) -> None:
    if distance(positions[joint], positions[other]) > limit:
        positions[joint, :], refused[joint] = np.nan, True


@kernel
def _best_order(positions: Array, predicted: Array, order: Array) -> bool:
    """Set the `order` s that minimises sum |z_s(i) - p_i - shift|. True if it swaps any joints."""
    # Compare shapes: where the whole body is says nothing about its sides.
    shifted, shift, count = predicted.copy(), np.zeros(3), 0
    for joint in STATE_TRUNK:
        if not np.isnan(positions[joint, 0] + positions[STATE_OTHER_SIDE[joint], 0]):
            count += 1
            for axis in range(3):
                shift[axis] += positions[joint, axis] - predicted[joint, axis]
    for joint in range(N_TRACKED):
        order[joint] = joint
        for axis in range(3):
            shifted[joint, axis] += shift[axis] / max(count, 1)
    is_swapped = False
    for limbs in (STATE_LIMBS[:2], STATE_LIMBS[2:]):
        kept = _swap_error(positions, shifted, limbs, _NOWHERE)
        whole = _swap_error(positions, shifted, limbs, _FROM_ROOT)
        lower = _swap_error(positions, shifted, limbs, _FROM_MIDDLE)
        if min(whole, lower) < min(_SWAP_ERROR_SHARE * kept, kept - _SWAP_GAIN_M):
            is_swapped, first = True, _FROM_ROOT if whole <= lower else _FROM_MIDDLE
            for step in range(first, 3):
                order[limbs[0, step]], order[limbs[1, step]] = limbs[1, step], limbs[0, step]
    return is_swapped


@subkernel
def _swap_error(positions: Array, predicted: Array, limbs: Array, first_swapped: int) -> float:
    total = 0.0
    for side in range(2):
        for step in range(3):
            source = limbs[1 - side if step >= first_swapped else side, step]
            if not np.isnan(positions[source, 0]):
                error = distance(positions[source], predicted[limbs[side, step]])
                total += min(error, _MAX_JOINT_ERROR_M)
    return total
