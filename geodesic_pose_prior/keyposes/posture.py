"""One person's posture. Their height above the floor overrules legs that are hidden or guessed."""

import math
from collections import defaultdict
from collections.abc import Mapping

import numpy as np

from ..body import joints as j
from ..body.bones import ADULT_BONES_M, ANKLE_HEIGHT_M, LEG_BONES, SPINE
from ..body.floor import Floor
from ..body.hands import body_size
from ..common.arrays import Array
from ..common.jit import kernel
from ..common.linalg import distance
from .classifier import PoseClassifier
from .debouncer import Debouncer
from .names import BENDING, CROUCHING, LYING, OCCLUDED, SITTING, STANDING, UNKNOWN
from .parts import POSTURE_BONES

_ADULT_LEG_M = float(ADULT_BONES_M[LEG_BONES[0]].sum())
# The hips' height, as a share of what it is in standing.
_STANDS, _IS_DOWN, _SQUATS = 0.81, 0.78, 0.33
_HALF_SQUAT, _SQUAT_S = 0.5, 1.0
_BENT_COSINE, _FLAT_COSINE = math.cos(0.65), math.cos(1.1)
_STRAIGHT_LEG, _PLUMB_COSINE = 0.9, math.cos(math.radians(12))
_WALKING_M_S, _LENGTH_TIME_S = 0.35, 2.0
_SAME_HEIGHT_M, _LONGEST_VOTE_S = 0.1, 10.0
_HEIGHT_CONFIDENCE = 0.9
# Of the trunk's middle. A sofa's seat is at 0.4 m or more, and a body on it at 0.5.
_ON_THE_FLOOR_M, _RISEN_M, _FALL_HOLD_S = 0.28, 0.5, 0.3
_BY_THE_LEGS = STANDING, SITTING, CROUCHING


class Posture:
    """`held` has the name. `has_fallen` ends only when the trunk is seen off the floor."""

    def __init__(
        self,
        classifier: PoseClassifier,
        floor: Floor,
        hold_time: float,
        hold_times: Mapping[str, float],
    ) -> None:
        self.held, self.has_fallen = Debouncer(hold_time, hold_times), False
        self._classifier, self._floor = classifier, floor
        self._leg = self._spine = math.nan
        self._votes: dict[str, float] = defaultdict(float)
        self._voted_at, self._contrary_for = math.inf, 0.0

    def update(self, joints: Array, pose: Array, ends: Array, speed: float, dt: float) -> None:
        """`joints` are level, with NaN where unseen. `ends` are those of the legs and spine."""
        [(name, belief)] = self._classifier.read(
            pose.take(POSTURE_BONES, 0)[None], [self.held.name]
        )
        leg, spine, is_plumb = _stance(joints, points := np.empty((3, 3)))
        pelvis, feet, axis = points[0], points[1], points[2]
        hips, neck = pelvis.item(2), joints.item(j.NECK, 2)
        if name == STANDING and is_plumb:
            self._floor.note_standing(feet, axis, speed > _WALKING_M_S, dt)
            self._spine = _averaged(self._spine, spine, dt)
        elif name == STANDING:
            self._floor.guess(min(joints[j.LEFT_ANKLE], joints[j.RIGHT_ANKLE], key=lambda p: p[2]))
        self._leg = _averaged(self._leg, leg, dt)
        upright = pose.item(SPINE, 2)
        leg = self._leg if self._leg > 0 else _ADULT_LEG_M * body_size(joints)
        height, sigma = self._floor.height(pelvis)
        # Some drivers shorten a seated person's spine, and leave their hips too high.
        height = min(height, height + neck - hips - self._spine * upright)
        ruled = _ruled(name, (height - ANKLE_HEIGHT_M) / leg, sigma / leg, upright)
        if ruled != name:
            name, belief, ends = ruled, _HEIGHT_CONFIDENCE, np.broadcast_to(ends[-1], ends.shape)
            self._votes.clear()
        elif name == CROUCHING and self._is_propped(hips - feet[2], leg):
            name = SITTING
        if name in _BY_THE_LEGS:
            name, share = self._vote(name, hips, dt)
            belief *= share
        self.held.update((name, belief), ends, dt)
        self._watch_for_fall(joints, upright, dt)

    def _is_propped(self, hips: float, leg: float) -> bool:
        """Nobody keeps still in half a squat."""
        return hips > _HALF_SQUAT * leg and self._votes[CROUCHING] > _SQUAT_S

    def _vote(self, name: str, height: float, dt: float) -> tuple[str, float]:
        """Nobody sits or rises without their hips moving, so until then the commonest wins."""
        if abs(height - self._voted_at) > _SAME_HEIGHT_M:
            self._votes.clear()
            self._voted_at = height
        votes = self._votes
        votes[name] += dt + 1e-9
        if (total := sum(votes.values())) > _LONGEST_VOTE_S:
            votes.update({other: count / 2 for other, count in votes.items()})
            total /= 2
        winner = max(votes, key=votes.__getitem__)
        return winner, votes[winner] / total

    def _watch_for_fall(self, joints: Array, upright: float, dt: float) -> None:
        if not (self.has_fallen or upright < _FLAT_COSINE):
            self._contrary_for = 0.0
            return
        height, sigma = self._floor.height(joints[j.TORSO])
        is_down, is_up = height < _ON_THE_FLOOR_M, height > _RISEN_M + sigma / 2
        is_contrary = is_up if self.has_fallen else is_down
        self._contrary_for = self._contrary_for + dt if is_contrary else 0.0
        if self._contrary_for >= _FALL_HOLD_S:
            self.has_fallen, self._contrary_for = not self.has_fallen, 0.0


def _averaged(mean: float, length: float, dt: float) -> float:
    """Either may be NaN."""
    if math.isnan(mean + length):
        return length if math.isnan(mean) else mean
    return mean + min(dt / _LENGTH_TIME_S, 1) * (length - mean)


def _ruled(name: str, hips: float, sigma: float, upright: float) -> str:
    """The legs' reading, unless the `hips`' height says otherwise. NaN says nothing."""
    margin = 0.0 if name == OCCLUDED else sigma
    if math.isnan(upright):
        return name
    if hips - margin / 2 > _STANDS and name in (SITTING, CROUCHING, OCCLUDED, UNKNOWN):
        return STANDING if upright > _BENT_COSINE else BENDING
    if hips + margin < _IS_DOWN and name in (STANDING, OCCLUDED, UNKNOWN):
        return LYING if upright < _FLAT_COSINE else SITTING if hips > _SQUATS else CROUCHING
    if hips + sigma < _SQUATS and name == BENDING and upright < _FLAT_COSINE:
        return LYING
    return name


@kernel
def _stance(joints: Array, points: Array) -> tuple[float, float, bool]:
    """Set `points` to the pelvis, the feet, and the unit axis from those to the neck.

    Returns a leg's length, the spine's, and whether both legs are straight and along that axis.
    """
    (pelvis, feet, axis), neck, leg, along = points, joints[j.NECK], 0.0, 0.0
    for index in range(3):
        pelvis[index] = (joints[j.LEFT_HIP, index] + joints[j.RIGHT_HIP, index]) / 2
        feet[index] = (joints[j.LEFT_ANKLE, index] + joints[j.RIGHT_ANKLE, index]) / 2
    for hip, knee, ankle in j.LIMBS[2:]:
        leg += (distance(joints[hip], joints[knee]) + distance(joints[knee], joints[ankle])) / 2
    for index in range(3):
        axis[index] = (neck[index] - feet[index]) / distance(neck, feet)
        along += axis[index] * (pelvis[index] - feet[index])
    is_plumb = along > max(_STRAIGHT_LEG * leg, _PLUMB_COSINE * distance(pelvis, feet))
    return leg, distance(neck, pelvis), is_plumb
