"""Labels one person's stream."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ..body.bones import pose_directions
from ..body.floor import Floor
from ..body.joints import CORE, NECK, as_joints
from ..common.arrays import Array
from ..common.clock import FrameClock
from ..common.settings import Settings, setting
from .arms import Arms
from .classifier import PoseClassifier
from .cluster_names import ClusterNames
from .clusters import Clusters
from .debouncer import GLITCH_S, Debouncer
from .gestures import Gestures, Spotter
from .names import OCCLUDED, UNKNOWN, WAVING, check_known
from .ordinary import Ordinary
from .parts import part_ends
from .pointing import Pointer, Pointing
from .posture import Posture
from .raised_hands import USUAL_HOLD_S
from .taught import TaughtPoses

_TRAVEL_LIMBS_PER_M = 3.0  # Whoever walks is not holding a taught pose.
_SPEED_TIME_S = 0.4


@dataclass(eq=False)
class Recognisers:
    """All that a key-pose model has learned."""

    clusters: Clusters
    cluster_names: ClusterNames
    arm_classifier: PoseClassifier
    posture_classifier: PoseClassifier
    ordinary: Ordinary
    taught: TaughtPoses
    gestures: Gestures

    @property
    def names(self) -> set[str]:
        """The user's names, and the gestures."""
        return {*self.cluster_names.names, *self.taught.names, *self.gesture_names} - {UNKNOWN}

    @property
    def gesture_names(self) -> set[str]:
        return {*self.gestures.names, *[WAVING] * self.gestures.waves}

    def check(self, settings: "LabellerSettings") -> None:
        for name in settings.hold_time_by_name():
            check_known("hold_times", name, self.names - self.gesture_names)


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
        confidence: About how often `name` is right when it is this high, from 0 to 1.
        gesture: The one being made or just made, or empty.
        pointing: The ray and its floor target, while they mean to point.
        fallen: Whether they lie on the floor, and not on furniture.
    """

    cluster: int
    name: str
    posture: str
    arms: str
    confidence: float
    gesture: str = ""
    pointing: Pointing | None = None
    fallen: bool = False


class Labeller:
    def __init__(
        self, model: Recognisers, level: Array, settings: LabellerSettings, floor: Floor
    ) -> None:
        self._model, self._level, self._settings, self._floor = model, level, settings, floor
        model.check(settings)
        self._clock = FrameClock()
        self._start()

    @property
    def signals(self) -> bool:
        """Whether a hand is raised or waves, whatever the hold times."""
        return self._arms.hands.signals or self._gesture == WAVING

    def update(self, stamp: float, joints: ArrayLike, estimate: Array | None = None) -> Label:
        """`joints` is (15, 3), with NaN where not seen. A tracker's `estimate` places the trunk."""
        seen = as_joints(joints, ndim=2) @ self._level.T
        if (dt := self._clock.step(stamp)) is None:
            self._start()  # What was held before a jump in time says nothing now.
            dt = 0.0
        [pose] = poses = pose_directions(seen[None])
        ends, placed, speed = part_ends(pose), seen, self._speed(seen[NECK], dt)
        cluster = -1 if math.isnan(pose.sum()) else int(self._model.clusters.nearest(poses)[0])
        if estimate is not None and cluster < 0:
            placed = seen.copy()
            placed[CORE] = estimate[CORE] @ self._level.T

        self._arms.update(placed, pose, ends[:2], speed, dt)
        self._posture.update(seen, pose, ends[2:], speed, dt)
        travel = _TRAVEL_LIMBS_PER_M * placed[NECK, None]
        self._taught.update(self._own_name(cluster, pose), np.concatenate([ends, travel]), dt)
        is_waving = self._arms.is_waving and self._model.gestures.waves
        self._gesture = self._spotter.update(pose, dt) or WAVING * is_waving
        pointing = self._pointer.update(seen, pose, ends[:2], dt)
        name, confidence = self._most_specific()
        posture, arms = self._posture, self._arms.held.name
        return Label(
            cluster,
            name,
            posture.held.name,
            arms,
            confidence,
            self._gesture,
            pointing and self._unlevelled(pointing),
            posture.has_fallen,
        )

    def _start(self) -> None:
        model, times = self._model, (self._settings.hold_time, self._settings.hold_time_by_name())
        self._taught, self._arms = Debouncer(*times), Arms(model.arm_classifier, *times)
        self._posture = Posture(model.posture_classifier, self._floor, *times)
        self._spotter, self._pointer = Spotter(model.gestures), Pointer(self._floor)
        self._name, self._gesture, self._trail = UNKNOWN, "", complex(math.nan)

    def _speed(self, neck: Array, dt: float) -> float:
        """Over the floor, from the distance to a point that trails behind."""
        if math.isnan(neck[0]):
            return 0.0
        place = complex(neck[0], neck[1])
        lag = 0j if math.isnan(self._trail.real) else place - self._trail
        self._trail = place - lag * math.exp(-dt / _SPEED_TIME_S)
        return abs(lag) / (_SPEED_TIME_S + dt / 2)

    def _own_name(self, cluster: int, pose: Array) -> tuple[str, float]:
        reading = self._model.taught.read(pose, self._taught.name)
        return self._model.cluster_names.read(cluster, pose) if reading[0] == UNKNOWN else reading

    def _most_specific(self) -> tuple[str, float]:
        """While a change is under way, no name is given that was only passed by."""
        tiers = (self._taught, self._arms.held, self._posture.held)
        rank = next((rank for rank, held in enumerate(tiers) if held.name != UNKNOWN), 2)
        source = tiers[rank]
        if source.name != self._name:
            settled = all(held.is_settled for held in tiers[1 : rank + 1]) and source.is_settled
            self._name = source.name if settled else UNKNOWN
        # A raised hand that is out of sight still stops the robot, but is no basis for a command.
        if self._arms.hands.unseen_for > USUAL_HOLD_S + GLITCH_S:
            return OCCLUDED, 0.0
        return self._name, source.confidence if source.name == self._name else 0.0

    def _unlevelled(self, pointing: Pointing) -> Pointing:
        origin, direction, target = pointing
        target = None if target is None else target @ self._level
        return Pointing(origin @ self._level, direction @ self._level, target)
