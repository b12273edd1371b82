"""Labels everybody in view, and tells when each pose starts and ends."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Array
from ..body import joints as j
from ..body.orientation import cross
from .labeller import Label, Labeller, LabellerSettings
from .model import KeyPoses
from .names import RESERVED

_FACING = math.cos(math.radians(60))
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


class Crowd:
    def __init__(self, model: KeyPoses, settings: LabellerSettings) -> None:
        self._model, self._settings, self.model_hash = model, settings, model.hash
        self._labellers: dict[int, Labeller] = {}
        self._poses: dict[int, KeyPose] = {}

    def update(
        self,
        stamp: float,
        people: Mapping[int, Array],
        operator: int | None,
        up: Array,
        camera: Array = _ORIGIN,
    ) -> tuple[list[KeyPose], list[KeyPose]]:
        """Each person's pose, and the events. `people` has joints by id, NaN where not seen."""
        self._labellers = {
            id: self._labellers.get(id) or self._model.labeller(up, self._settings) for id in people
        }
        poses = {
            id: self._key_pose(
                id, id == operator, joints - camera, self._labellers[id].update(stamp, joints)
            )
            for id, joints in people.items()
        }
        return list(poses.values()), self._changes_to(poses, loss="lost")

    def clear(self, reason: str) -> list[KeyPose]:
        """Forget everybody, and end their poses."""
        self._labellers = {}
        return self._changes_to({}, loss=reason)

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

    def _key_pose(self, id: int, is_operator: bool, joints: Array, label: Label) -> KeyPose:
        return KeyPose(
            id, is_operator, label.name, label.posture, label.arms, label.cluster,
            round(label.confidence, 3), _faces_origin(joints), self.model_hash, label.gesture,
        )  # fmt: skip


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
    return bool(-ahead @ neck > _FACING * math.hypot(*ahead) * math.hypot(*neck))
