"""What one person's arms do: a raised hand or a wave, and else the classifier's reading."""

import math
from collections.abc import Mapping

from ..body.bones import SPINE
from ..body.hands import BESIDE_HEAD, OVERHEAD, WAVES, hand_states
from ..body.joints import LIMBS
from ..common.arrays import Array
from .classifier import PoseClassifier
from .debouncer import Debouncer
from .names import ARM_POSES, OCCLUDED, ON_HIP, OUT, RAISED, RAISED_NAMES, UNKNOWN, arm_pose
from .parts import upright_arms
from .raised_hands import RaisedHands
from .waves import Wave

_RAISED_CONFIDENCES = {WAVES: 0.97, OVERHEAD: 0.97, BESIDE_HEAD: 0.85}
_LAPSING_CONFIDENCE = 0.6
# Sines of the spine's pitch. Further over, arms prop the body or balance it.
_SIGNALLING_PITCHES = {OUT: (-0.55, 0.55), ON_HIP: (-0.6, 0.42)}
_WRISTS, _CLAPPING_M = LIMBS[:2, 2], 0.15
_BENT_SINE, _WALKING_M_S, _CALMING_S = 0.55, 0.22, 0.6


class Arms:
    """`held` has the name. `signals` is whether a hand is raised, whatever the hold times."""

    def __init__(
        self, classifier: PoseClassifier, hold_time: float, hold_times: Mapping[str, float]
    ) -> None:
        self.held, self.hands = Debouncer(hold_time, hold_times), RaisedHands(hold_time, hold_times)
        self.is_waving, self._calm_for = False, math.inf
        self._classifier, self._waves = classifier, (Wave(), Wave())

    def update(self, joints: Array, pose: Array, ends: Array, speed: float, dt: float) -> None:
        """`joints` are level, `ends` are the two arms', and `speed` is the trunk's."""
        arms, (pitch, roll, _) = upright_arms(pose), pose[SPINE].tolist()
        is_moving = speed > _WALKING_M_S or math.hypot(pitch, roll) > _BENT_SINE
        self._calm_for = 0.0 if is_moving else self._calm_for + dt
        is_busy = self._calm_for < _CALMING_S
        states, self.is_waving = list(hand_states(joints)), False
        if OVERHEAD not in states and math.dist(*joints[_WRISTS].tolist()) < _CLAPPING_M:
            self._waves = Wave(), Wave()
        for side, (wave, arm) in enumerate(zip(self._waves, arms.tolist(), strict=True)):
            if wave.update(arm, dt, is_busy):
                states[side], self.is_waving = WAVES if wave.is_up else states[side], True
        self.hands.update(states, dt, is_busy)
        if self.hands.name:
            confidence = _RAISED_CONFIDENCES.get(min(states), _LAPSING_CONFIDENCE)
            return self.held.impose(self.hands.name, confidence)
        if self.held.name in RAISED_NAMES.values():
            self.held.drop()
        return self.held.update(self._reading(arms, pitch), ends, dt)

    def _reading(self, arms: Array, pitch: float) -> tuple[str, float]:
        held = ARM_POSES.get(self.held.name, (None, None))
        states, beliefs = zip(*self._classifier.read(arms, held), strict=True)
        if RAISED in states:
            return UNKNOWN, 0.5
        limits = [_SIGNALLING_PITCHES.get(state, (-1, 1)) for state in states]
        left, right = (
            UNKNOWN if pitch < back or pitch > ahead else state
            for state, (back, ahead) in zip(states, limits, strict=True)
        )
        name = arm_pose(left, right)
        return name, 0.0 if name == OCCLUDED else math.prod(beliefs)
