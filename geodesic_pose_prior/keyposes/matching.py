"""How well a pose fits one taught take."""

import math

import numpy as np

from ..arrays import Array
from ..compiled import kernel
from .parts import LEGS, NEUTRAL, PART_MEANS, reaches

# For each arm, each leg and the spine, in radians. A part that is further than _DISTINCT from
# standing at ease makes the pose. It must be seen, be within _CLOSE of the take, and be nearer to
# it than to ease. The other parts need only be within _LOOSE.
_DISTINCT = np.array([0.6, 0.6, 0.45, 0.45, 0.4])
_CLOSE = np.array([0.8, 0.8, 0.8, 0.8, 0.5])
_LOOSE = np.array([1.0, 1.0, 0.6, 0.6, 0.45])
_CLOSE_SHARE, _WIDEST = 0.5, 0.95  # The further a part is from ease, the more people differ.
_WRIST_REACH = 0.6  # Arm lengths. It keeps a Y apart from a T, however far both are from ease.
_DISTINCT_STANCE = 0.45


@kernel
def misfits(takes: Array, pose: Array) -> tuple[Array, Array]:
    """For each take: the worst part's share of its tolerance, and the sum of squared angles."""
    worst, squares = np.zeros(len(takes)), np.zeros(len(takes))
    from_ease, ends = part_angles(pose, NEUTRAL), reaches(pose)
    for index, take in enumerate(takes):
        angles, departures = part_angles(take, pose), part_angles(take, NEUTRAL)
        for part, angle in enumerate(angles):
            distinct = departures[part] > _DISTINCT[part]
            if np.isnan(angle):
                worst[index] = np.inf if distinct else worst[index]
                continue
            close = min(max(_CLOSE_SHARE * departures[part], _CLOSE[part]), _WIDEST)
            limit = min(close, 1.1 * from_ease[part] + 1e-6) if distinct else _LOOSE[part]
            worst[index], squares[index] = (
                max(worst[index], angle / limit),
                squares[index] + angle**2,
            )
        gaps = (reaches(take) - ends) ** 2
        for arm in (0, 1):
            if departures[arm] > _DISTINCT[arm] and not np.isnan(angles[arm]):
                worst[index] = max(worst[index], math.sqrt(gaps[arm].sum()) / _WRIST_REACH)
        # Feet apart is a small angle for each leg, but plain from one leg to the other.
        subtle = departures[2] <= _DISTINCT[2] and departures[3] <= _DISTINCT[3]
        if subtle and _stance_gap(take, NEUTRAL) > _DISTINCT_STANCE:
            share = _stance_gap(pose, take) / (_stance_gap(pose, NEUTRAL) + 1e-6)
            worst[index] = np.inf if np.isnan(share) else max(worst[index], share)
    return worst, squares


@kernel
def part_angles(first: Array, second: Array) -> Array:
    """(5,): each part's root mean square angle between two poses; NaN where a bone is unseen."""
    squares = np.zeros(len(PART_MEANS))
    for part, bone in np.ndindex(PART_MEANS.shape):
        if PART_MEANS[part, bone] > 0:
            cosine = 0.0
            for axis in range(3):
                cosine += first[bone, axis] * second[bone, axis]
            squares[part] += PART_MEANS[part, bone] * np.arccos(cosine * (1 - 1e-9)) ** 2
    return np.sqrt(squares)


@kernel
def _stance_gap(first: Array, second: Array) -> float:
    """How much two poses differ in the way that their legs part."""
    squares = 0.0
    for step, axis in np.ndindex(2, 3):
        left, right = LEGS[0, step], LEGS[1, step]
        squares += (
            first[left, axis] - first[right, axis] - second[left, axis] + second[right, axis]
        ) ** 2
    return math.sqrt(squares)
