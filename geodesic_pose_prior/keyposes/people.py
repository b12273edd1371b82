"""The third stage: labels everybody in view, and tells when each pose starts and ends."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..body import bones
from ..body import joints as j
from ..body.level import Z_UP
from ..body.orientation import cross
from ..body.person import Person
from ..common.arrays import Array
from .labeller import Label, Labeller, LabellerSettings
from .model import KeyPoses
from .names import ARM_POSES, NO_DATA, RAISED, RESERVED, WAVING

_FACING_RAD = math.radians(60)
_ORIGIN = np.zeros(3)


@dataclass(frozen=True)
class KeyPose:
    """One person's label. In an event, `event` is "start" or "end", and `reason` says why."""

    id: int
    is_operator: bool
    name: str
    posture: str
    arms: str
    cluster: int
    confidence: float
    faces_camera: bool
    model: str
    gesture: str = ""
    event: str = ""
    reason: str = ""

    @property
    def names(self) -> tuple[str, ...]:
        return self.name, self.posture, self.arms, self.gesture


@dataclass(frozen=True)
class Result:
    """What is known of one frame.

    Attributes:
        people: Everybody who is tracked.
        labels: By person id.
        key_poses: The same, as the topic `key_poses` has them.
        events: What started or ended in this frame.
        stop: Somebody has a hand raised or waves, or the input cannot be trusted.
    """

    people: Sequence[Person]
    labels: dict[int, Label]
    key_poses: list[KeyPose]
    events: list[KeyPose]
    stop: bool


class PeopleLabeller:
    def __init__(self, model: KeyPoses, settings: LabellerSettings | None = None) -> None:
        self.model, self._settings, self.model_hash = model, settings, model.hash
        self._labellers: dict[int, Labeller] = {}
        self._poses: dict[int, KeyPose] = {}

    def update(
        self, stamp: float, people: Sequence[Person], up: Array, camera: Array = _ORIGIN
    ) -> Result:
        """`up` and the `camera`'s position are in the people's frame."""
        known, self._labellers, labels, poses = self._labellers, {}, {}, {}
        for person in people:
            id, joints = person.id, person.measured_joints
            self._labellers[id] = known.get(id) or self.model.labeller(up, self._settings)
            labels[id] = self._labellers[id].update(stamp, joints)
            poses[id] = self._key_pose(person, labels[id], _faces_origin(joints - camera))
        events, stop = self._changes_to(poses, loss="lost"), any(map(_signals, labels.values()))
        return Result(people, labels, [*poses.values()], events, stop)

    def clear(self, reason: str) -> Result:
        """Forget everybody and end their poses, since nothing can be told."""
        self._labellers = {}
        nobody = KeyPose(-1, False, NO_DATA, NO_DATA, NO_DATA, -1, 0.0, False, self.model_hash)
        return Result([], {}, [nobody], self._changes_to({}, loss=reason), stop=True)

    def _changes_to(self, poses: dict[int, KeyPose], loss: str) -> list[KeyPose]:
        before, self._poses = self._poses, poses
        was, now = _doings(before), _doings(poses)
        ends = [
            replace(before[id], name=name, event="end", reason="changed" if id in poses else loss)
            for id, name in was
            if (id, name) not in now
        ]
        starts = [
            replace(poses[id], name=name, event="start", reason=reason)
            for (id, name), reason in now.items()
            if (id, name) not in was
        ]
        return ends + starts

    def _key_pose(self, person: Person, label: Label, faces_camera: bool) -> KeyPose:
        fields = vars(replace(label, confidence=round(label.confidence, 3)))
        return KeyPose(
            person.id,
            person.is_operator,
            faces_camera=faces_camera,
            model=self.model_hash,
            **fields,
        )


def _signals(label: Label) -> bool:
    return RAISED in ARM_POSES.get(label.arms, ()) or label.gesture == WAVING


def _doings(poses: Mapping[int, KeyPose]) -> dict[tuple[int, str], str]:
    """Each person's pose and gesture, with the reason that it would start for."""
    return {
        (id, name): reason
        for id, pose in poses.items()
        for name, reason in ((pose.name, "held"), (pose.gesture, "gesture"))
        if name and name not in RESERVED
    }


def _faces_origin(joints: Array) -> bool:
    neck = joints[j.NECK]
    ahead = cross(joints[j.LEFT_SHOULDER] - neck, joints[j.HEAD] - neck)
    return bool(-ahead @ neck > math.cos(_FACING_RAD) * math.hypot(*ahead) * math.hypot(*neck))


def warm_up() -> None:
    """Run every kernel once, so that no real frame waits for compilation."""
    model, at_ease = KeyPoses.load(), bones.posed(bones.AT_EASE)
    model.teach("anything", [at_ease] * 3, Z_UP)
    labeller = model.labeller(Z_UP)
    for frame, joints in enumerate([at_ease, -at_ease]):
        labeller.update(frame / 10, joints)
    _faces_origin(at_ease)
