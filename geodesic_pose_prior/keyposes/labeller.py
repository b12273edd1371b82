"""Labels one person's stream."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ..body.bones import pose_directions
from ..body.hands import hand_states
from ..body.joints import NECK, TRUNK, as_joints
from ..common.arrays import Array
from ..common.clock import FrameClock
from ..common.settings import Settings, setting
from .classifier import PoseClassifier
from .clusters import ClusterNames, Clusters, in_own_frame
from .gestures import Gestures, Spotter
from .names import ARM_POSES, OCCLUDED, RAISED, RAISED_NAMES, UNKNOWN, WAVING, arm_pose, check_known
from .parts import POSTURE_BONES, both_arms, part_ends
from .raised_hands import USUAL_HOLD_S, RaisedHands
from .taught import TaughtPoses

_AXIS = np.array([NECK, *TRUNK])
_RAISED_CONFIDENCE = 0.95
_TRAVEL_LIMBS_PER_M = 3.0  # Whoever walks is not holding a taught pose.
_GLITCH_S = 0.3  # For which a joint may go missing without a change of name.
_LAPSE_S = 0.6  # That a name outlives its pose, when nothing else is held.
_STILL_LIMBS = 0.22
# These count on the move too: people walk and fall. Any other may be only on the way.
_NEED_NO_STILLNESS = {"standing", "lying", UNKNOWN, OCCLUDED}


@dataclass(eq=False)
class Recognisers:
    """All that a key-pose model has learned."""

    clusters: Clusters
    cluster_names: ClusterNames
    arm_classifier: PoseClassifier
    posture_classifier: PoseClassifier
    taught: TaughtPoses
    gestures: Gestures

    @property
    def names(self) -> set[str]:
        """The user's names, and the gestures."""
        return {*self.cluster_names.names, *self.taught.names, *self.gestures.names} - {UNKNOWN}

    def check(self, settings: "LabellerSettings") -> None:
        for name in settings.hold_time_by_name():
            check_known("hold_times", name, self.names - {*self.gestures.names})


@dataclass(frozen=True)
class LabellerSettings(Settings):
    hold_time: float = setting(
        USUAL_HOLD_S, "Seconds that a pose must last to get its name.", (0, 10), live=True
    )
    hold_times: str = setting(
        "", "Other hold times for some names, as in 't_pose=1, lying=0.5'.", live=True
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        self.hold_time_by_name()

    def hold_time_by_name(self) -> dict[str, float]:
        pairs = [entry.partition("=") for entry in self.hold_times.split(",") if entry.strip()]
        try:
            times = {name.strip(): float(seconds) for name, _, seconds in pairs}
            if all(0 <= seconds <= 60 for seconds in times.values()):
                return times
        except ValueError:
            pass
        raise ValueError(f"hold_times must be like 't_pose=1, lying=0.5', not {self.hold_times!r}")


@dataclass(frozen=True)
class Label:
    """What one person is doing.

    Attributes:
        cluster: The nearest cluster, or -1 where a joint is missing.
        name: The most specific that fits: a user's pose, else `arms`, else `posture`.
        confidence: The model's belief in `name`, from 0 to 1.
        gesture: The one being made or just made, or empty.
    """

    cluster: int
    name: str
    posture: str
    arms: str
    confidence: float
    gesture: str = ""


class Labeller:
    def __init__(self, model: Recognisers, level: Array, settings: LabellerSettings) -> None:
        self._model, self._level, self._settings = model, level, settings
        model.check(settings)
        self._clock = FrameClock()
        self._start()

    @property
    def signals(self) -> bool:
        """Whether a hand is raised or waves, whatever the hold times."""
        return self._hands.signals or self._spotter.gesture == WAVING

    def update(self, stamp: float, joints: ArrayLike, estimate: Array | None = None) -> Label:
        """`joints` is (15, 3), with NaN where not seen. A tracker's `estimate` places the trunk."""
        level_joints = as_joints(joints, ndim=2) @ self._level.T
        if (dt := self._clock.step(stamp)) is None:
            self._start()  # What was held before a jump in time says nothing now.
            dt = 0.0
        model, poses = self._model, pose_directions(level_joints[None])
        pose, own_pose, ends = poses[0], in_own_frame(poses), part_ends(poses[0])
        cluster = -1 if math.isnan(own_pose.sum()) else int(model.clusters.nearest(own_pose)[0])

        if estimate is not None and cluster < 0:
            level_joints[_AXIS] = estimate[_AXIS] @ self._level.T
        self._update_arms(hand_states(level_joints), pose, ends[:2], dt)
        [posture] = model.posture_classifier.read(
            poses.take(POSTURE_BONES, 1), [self._posture.name]
        )
        self._posture.update(posture, ends[2:], dt)
        taught = model.taught.read(pose, self._taught.name)
        if taught[0] == UNKNOWN:
            taught = model.cluster_names.read(cluster, own_pose[0])
        travel = _TRAVEL_LIMBS_PER_M * level_joints[NECK, None]
        self._taught.update(taught, np.concatenate([ends, travel]), dt)

        source, gesture = self._most_specific(), self._spotter.update(pose, dt)
        confidence = source.confidence if source.name == self._name else 0.0
        # A raised hand that is out of sight still stops the robot, but is no basis for a command.
        name = OCCLUDED if self._hands.unseen_for > USUAL_HOLD_S + _GLITCH_S else self._name
        return Label(
            cluster,
            name,
            self._posture.name,
            self._arms.name,
            confidence * (name != OCCLUDED),
            gesture,
        )

    def _start(self) -> None:
        times = self._settings.hold_time, self._settings.hold_time_by_name()
        self._taught, self._arms, self._posture = (Debouncer(*times) for _ in range(3))
        self._hands = RaisedHands(*times)
        self._name, self._spotter = UNKNOWN, Spotter(self._model.gestures)

    def _update_arms(self, hands: tuple[int, int], pose: Array, ends: Array, dt: float) -> None:
        self._hands.update(hands, dt)
        if self._hands.name:
            return self._arms.impose(self._hands.name, _RAISED_CONFIDENCE)
        if self._arms.name in RAISED_NAMES.values():
            self._arms.drop()
        held = ARM_POSES.get(self._arms.name, (None, None))
        (left, left_p), (right, right_p) = self._model.arm_classifier.read(both_arms(pose), held)
        name = UNKNOWN if RAISED in (left, right) else arm_pose(left, right)
        return self._arms.update(
            (name, (left_p or 1) * (right_p or 1) * (name != OCCLUDED)), ends, dt
        )

    def _most_specific(self) -> "Debouncer":
        """Set the name. While a change is under way, no name is given that was only passed by."""
        tiers = (self._taught, self._arms, self._posture)
        rank = next((rank for rank, held in enumerate(tiers) if held.name != UNKNOWN), 2)
        source = tiers[rank]
        if source.name != self._name:
            settled = all(held.is_settled for held in tiers[1 : rank + 1]) and source.is_settled
            self._name = source.name if settled else UNKNOWN
        return source


class Debouncer:
    """A name that changes only when another is held. It is not settled while it is giving way."""

    def __init__(self, hold_time: float, hold_times: Mapping[str, float]) -> None:
        self.name, self.confidence, self.is_settled = UNKNOWN, 0.0, False
        # A long hold time makes a name slow to start, and never slow to end.
        self._hold_time, self._release = hold_time, min(hold_time, USUAL_HOLD_S)
        self._hold_times = {
            **hold_times,
            UNKNOWN: self._release,
            OCCLUDED: self._release + _GLITCH_S,
        }
        self._candidate, self._anchor = "", np.zeros(0)
        self._candidate_for = self._absent_for = self._last_dt = 0.0
        self._is_vacant = True

    def impose(self, name: str, confidence: float) -> None:
        self.name, self.confidence, self.is_settled, self._candidate = name, confidence, True, ""

    def drop(self) -> None:
        """The name is plainly wrong. Nothing is settled until some reading has been held."""
        self.name, self.confidence, self._is_vacant = UNKNOWN, 0.0, True

    def update(self, reading: tuple[str, float], places: Array, dt: float) -> None:
        """`places` (N, 3) must keep still for most names to count."""
        name, confidence = reading
        self._candidate_for += dt
        self._absent_for += dt
        if name != self._candidate or (name != self.name and self._has_moved(name, places)):
            self._candidate, self._candidate_for, self._anchor = name, 0.0, places
        is_held = self._candidate_for >= self._hold_times.get(name, self._hold_time) - 1e-3
        self.is_settled = is_held or (name == self.name and not self._is_vacant)
        if self.is_settled:
            self.name, self.confidence = reading
            self._absent_for, self._is_vacant = 0.0, False
        else:
            self.confidence = min(self.confidence, 1 - confidence)
            # A slow driver's usual step is no lapse, but the same step among quick frames is.
            has_lapsed = self._absent_for - min(dt, self._last_dt) > self._release + _LAPSE_S
            if has_lapsed or (name != OCCLUDED and self._candidate_for > self._release):
                self.name, self._is_vacant = UNKNOWN, False
            # Waiting for a pose to be held is no reason to withhold what else is known.
            self.is_settled = self.name == UNKNOWN and not self._is_vacant
        self._last_dt = dt

    def _has_moved(self, name: str, places: Array) -> bool:
        if name in _NEED_NO_STILLNESS:
            return False
        return any(math.hypot(*step) > _STILL_LIMBS for step in (places - self._anchor).tolist())
