"""Labels one person's stream."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ..body.bones import pose_directions
from ..body.joints import LIMBS, NECK, as_joints
from ..common.arrays import Array
from ..common.clock import FrameClock
from ..common.settings import Settings, setting
from .classifier import PoseClassifier
from .clusters import ClusterNames, Clusters, in_own_frame
from .gestures import Gestures, Spotter
from .names import ARM_POSES, OCCLUDED, RAISED, UNKNOWN, arm_pose
from .parts import POSTURE_BONES, both_arms, part_ends
from .taught import TaughtPoses

_TRAVEL_LIMBS_PER_M = 3.0  # Whoever walks is not holding a taught pose.
_GLITCH_S = 0.3  # For which a joint may go missing without a change of name.
_LAPSE_S = 0.6  # That a name outlives its pose, when nothing else is held.
_STILL_LIMBS = 0.22
# These count on the move too: people walk, wave and fall. Any other may be only on the way.
_NEED_NO_STILLNESS = {"standing", "lying", UNKNOWN, OCCLUDED}
_NEED_NO_STILLNESS |= {name for name, arms in ARM_POSES.items() if RAISED in arms}


@dataclass(eq=False)
class Recognisers:
    """All that a key-pose model has learned."""

    clusters: Clusters
    cluster_names: ClusterNames
    arm_classifier: PoseClassifier
    posture_classifier: PoseClassifier
    taught: TaughtPoses
    gestures: Gestures


@dataclass(frozen=True)
class LabellerSettings(Settings):
    hold_time: float = setting(
        0.2, "Seconds that a pose must last to get its name.", (0, 10), live=True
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
        self._clock = FrameClock()
        self._start()

    def update(self, stamp: float, joints: ArrayLike) -> Label:
        """`joints` is (15, 3), with NaN for each joint that was not seen."""
        level_joints = as_joints(joints, ndim=2) @ self._level.T
        if (dt := self._clock.step(stamp)) is None:
            self._start()  # What was held before a jump in time says nothing now.
            dt = 0.0
        model, poses = self._model, pose_directions(level_joints[None])
        pose, own_pose, ends = poses[0], in_own_frame(poses), part_ends(poses[0])
        cluster = -1 if math.isnan(own_pose.sum()) else int(model.clusters.nearest(own_pose)[0])

        self._arms.update(self._read_arms(pose), ends[:2], dt)
        self._drop_fallen_hands(level_joints[:, 2].tolist())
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
        return Label(cluster, self._name, self._posture.name, self._arms.name, confidence, gesture)

    def _start(self) -> None:
        times = self._settings.hold_time, self._settings.hold_time_by_name()
        self._taught, self._arms, self._posture = (Debouncer(*times) for _ in range(3))
        self._name, self._spotter = UNKNOWN, Spotter(self._model.gestures)

    def _read_arms(self, pose: Array) -> tuple[str, float]:
        held = ARM_POSES.get(self._arms.name, (None, None))
        (left, left_p), (right, right_p) = self._model.arm_classifier.read(both_arms(pose), held)
        name = arm_pose(left, right)
        return name, 0.0 if name == OCCLUDED else (left_p or 1) * (right_p or 1)

    def _drop_fallen_hands(self, heights: list[float]) -> None:
        """A hand below its shoulder is not raised, and no hold time may say that it is."""
        states = ARM_POSES.get(self._arms.name, ())
        for state, (shoulder, _, wrist) in zip(states, LIMBS, strict=False):
            if state == RAISED and heights[wrist] < heights[shoulder]:
                self._arms.drop()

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
        self._hold_time = hold_time
        self._hold_times = {OCCLUDED: hold_time + _GLITCH_S, **hold_times}
        self._candidate, self._anchor = "", np.zeros(0)
        self._candidate_for = self._absent_for = self._last_dt = 0.0
        self._is_vacant = True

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
            if self._absent_for - min(dt, self._last_dt) > self._hold_time + _LAPSE_S:
                self.name, self._is_vacant = UNKNOWN, False
            # Waiting for a pose to be held is no reason to withhold what else is known.
            self.is_settled = self.name == UNKNOWN and not self._is_vacant
        self._last_dt = dt

    def _has_moved(self, name: str, places: Array) -> bool:
        if name in _NEED_NO_STILLNESS:
            return False
        return any(math.hypot(*step) > _STILL_LIMBS for step in (places - self._anchor).tolist())
