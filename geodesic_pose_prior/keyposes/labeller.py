"""Labels one person's stream."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Array
from ..body.bones import pose_directions
from ..body.joints import LEFT_SHOULDER, LEFT_WRIST, NECK, RIGHT_SHOULDER, RIGHT_WRIST, as_joints
from ..settings import Settings, setting
from .clusters import in_own_frame
from .gestures import Spotter
from .holding import Held
from .names import ARM_POSES, OCCLUDED, RAISED, UNKNOWN, arm_pose
from .parts import TRUNK_AND_LEGS, both_arms, reaches

if TYPE_CHECKING:
    from .model import KeyPoses

_SIDES = (LEFT_WRIST, LEFT_SHOULDER), (RIGHT_WRIST, RIGHT_SHOULDER)
_BREAK, _LONGEST_GAP, _LONGEST_STEP_BACK = 0.75, 2.0, 0.5
_TRAVEL_WEIGHT = 3.0  # Limb lengths a metre: whoever walks is not holding a taught pose.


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
    def __init__(self, model: "KeyPoses", level: Array, settings: LabellerSettings) -> None:
        self._model, self._level, self._settings = model, level, settings
        self._stamp, self._last_step = -math.inf, math.inf
        self._start()

    def update(self, stamp: float, joints: ArrayLike) -> Label:
        """`joints` is (15, 3), with NaN for each joint that was not seen."""
        level_joints = as_joints(joints, ndim=2) @ self._level.T
        dt, model, poses = self._step(stamp), self._model, pose_directions(level_joints[None])
        pose, own_pose = poses[0], in_own_frame(poses)
        places, cluster = reaches(pose), -1
        if not math.isnan(own_pose.sum()):
            cluster = int(model.clusters.nearest(own_pose)[0])

        self._arms.update(self._read_arms(pose), places[:2], dt)
        self._drop_fallen_hands(level_joints[:, 2].tolist())
        [posture] = model.posture_namer.read(poses.take(TRUNK_AND_LEGS, 1), [self._posture.name])
        self._posture.update(posture, places[2:], dt)
        own = model.taught.read(pose, self._own.name)
        if (
            own[0] == UNKNOWN
            and (named := model.cluster_names.read(cluster, own_pose[0])) != UNKNOWN
        ):
            own = named, 1.0
        self._own.update(
            own, np.concatenate([places, _TRAVEL_WEIGHT * level_joints[NECK, None]]), dt
        )

        source, gesture = self._most_specific(), self._spotter.update(pose, dt)
        confidence = source.confidence if source.name == self._name else 0.0
        return Label(cluster, self._name, self._posture.name, self._arms.name, confidence, gesture)

    def _start(self) -> None:
        times = self._settings.hold_time, self._settings.hold_time_by_name()
        self._own, self._arms, self._posture = Held(*times), Held(*times), Held(*times)
        self._name, self._spotter = UNKNOWN, Spotter(self._model.gestures)

    def _step(self, stamp: float) -> float:
        if not math.isfinite(stamp):
            raise ValueError(f"stamp must be a finite number of seconds, not {stamp}")
        dt, self._stamp = stamp - self._stamp, stamp
        # A slow driver's usual step is no break, but the same step among quick frames is.
        longest, self._last_step = min(max(3 * self._last_step, _BREAK), _LONGEST_GAP), dt
        if -_LONGEST_STEP_BACK < dt < longest:
            return max(dt, 0.0)
        self._start()  # What was held before a break says nothing now.
        return 0.0

    def _read_arms(self, pose: Array) -> tuple[str, float]:
        held = ARM_POSES.get(self._arms.name, (None, None))
        (left, left_chance), (right, right_chance) = self._model.arm_namer.read(
            both_arms(pose), held
        )
        name = arm_pose(left, right)
        return name, 0.0 if name == OCCLUDED else (left_chance or 1) * (right_chance or 1)

    def _drop_fallen_hands(self, heights: list[float]) -> None:
        """A hand below its shoulder is not raised, and no hold time may say that it is."""
        for state, (wrist, shoulder) in zip(
            ARM_POSES.get(self._arms.name, ()), _SIDES, strict=False
        ):
            if state == RAISED and heights[wrist] < heights[shoulder]:
                self._arms.drop()

    def _most_specific(self) -> Held:
        """Set the name. While a change is under way, no name is given that was only passed by."""
        tiers = (self._own, self._arms, self._posture)
        rank = next((rank for rank, held in enumerate(tiers) if held.name != UNKNOWN), 2)
        source = tiers[rank]
        if source.name != self._name:
            settled = all(held.is_settled for held in tiers[1 : rank + 1]) and source.is_settled
            self._name = source.name if settled else UNKNOWN
        return source
