"""The third stage: labels everybody in view, and says whether the robot should stop."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from ..body import bones
from ..body import joints as j
from ..body.floor import Floor
from ..body.hands import body_size
from ..body.level import Z_UP, level_rotation
from ..body.orientation import cross
from ..body.person import Person
from ..common.arrays import Array
from ..common.jit import kernel
from ..common.linalg import distance, dot
from .events import EventLog, KeyPose
from .labeller import Label, Labeller, LabellerSettings
from .model import KeyPoses
from .names import NO_DATA

_FACING_RAD = math.radians(60)
_HICCUP_S = 0.15  # Frames may be unusable for this long before poses end. The robot stops at once.
_SAME_UP_COSINE = 1 - 1e-5
_ORIGIN = np.zeros(3)
_NO_LABEL = Label(-1, NO_DATA, NO_DATA, NO_DATA, 0.0)


@dataclass(frozen=True)
class Result:
    """What is known of one frame.

    Attributes:
        stop: Somebody has a hand raised or waves, or the input cannot be trusted.
        fault: Why it cannot be trusted, with the remedy; empty if it can.
        people: Everybody who is tracked.
        labels: By person id.
        key_poses: The same, as the topic `key_poses` has them.
        events: What started or ended in this frame.
    """

    stop: bool
    fault: str = ""
    people: Sequence[Person] = field(default_factory=list)
    labels: dict[int, Label] = field(default_factory=dict)
    key_poses: list[KeyPose] = field(default_factory=list)
    events: list[KeyPose] = field(default_factory=list)


class PeopleLabeller:
    def __init__(self, model: KeyPoses, settings: LabellerSettings | None = None) -> None:
        self._log, self._blind_since = EventLog(), math.inf
        self._labellers: dict[int, Labeller] = {}
        self._places: dict[int, list[float]] = {}
        self._floor, self._level = Floor(), np.zeros((3, 3))
        self.use(model, settings or LabellerSettings())

    def use(self, model: KeyPoses, settings: LabellerSettings) -> list[KeyPose]:
        """Change the model or the hold times, which ends all poses."""
        model.check(settings)
        self.model, self.model_hash, self._settings = model, model.hash, settings
        self._labellers = {}
        return self._log.end_all("reloaded", but_people=True)

    def update(
        self,
        stamp: float,
        people: Sequence[Person],
        up: Array,
        camera: Array = _ORIGIN,
        fault: str = "",
        floor: Array | None = None,
    ) -> Result:
        """All are in the people's frame. `floor` is a plane's unit normal and then its offset."""
        if fault and not people:
            return self.skip(stamp, fault)
        if people:
            self._orient(up, floor)
        known, places, self._blind_since = self._labellers, self._places, math.inf
        self._labellers, self._places, labels, poses, unseen = {}, {}, {}, [], set()
        for person in people:
            id, joints = person.id, person.measured_joints
            self._labellers[id] = known.get(id) or self.model.labeller(
                up, self._settings, self._floor
            )
            labels[id] = label = self._labellers[id].update(stamp, joints, person.joints)
            if label.cluster < 0 and not person.is_seen:
                unseen.add(id)
            pelvis = (person.joints[j.LEFT_HIP] + person.joints[j.RIGHT_HIP]) / 2
            self._places[id] = places[id] if id in unseen and id in places else pelvis.tolist()
            poses.append(self._key_pose(person, label, _faces(joints, camera)))
        if fault:
            return self._no_data(fault, NO_DATA, people)
        stop = any(own.is_signalling or self._labellers[own.id].signals for own in people)
        return Result(stop, "", people, labels, poses, self._log.update(poses, unseen))

    def skip(self, time: float, fault: str) -> Result:
        """Take a frame of which nothing can be told."""
        self._blind_since = min(self._blind_since, time)
        return self.clear(fault) if time - self._blind_since > _HICCUP_S else Result(True, fault)

    def clear(self, fault: str, reason: str = NO_DATA) -> Result:
        """Forget everybody, and end all that has started."""
        self._labellers = {}
        return self._no_data(fault, reason, [])

    def _orient(self, up: Array, floor: Array | None) -> None:
        if up @ self._level[2] < _SAME_UP_COSINE:
            self._floor, self._level = Floor(), level_rotation(up)
        if floor is not None:
            self._floor.give(self._level @ floor[:3], floor[3])

    def _no_data(self, fault: str, reason: str, people: Sequence[Person]) -> Result:
        nobody = KeyPose(-1, False, NO_DATA, NO_DATA, NO_DATA, -1, 0.0, False, self.model_hash)
        labels = {person.id: _NO_LABEL for person in people}
        return Result(True, fault, people, labels, [nobody], self._log.end_all(reason))

    def _key_pose(self, person: Person, label: Label, faces_camera: bool) -> KeyPose:
        x, y, z = (round(number, 3) for number in self._places[person.id])
        fields: dict = vars(label) | {"confidence": round(label.confidence, 3)}
        fields |= {"is_pointing": fields.pop("pointing") is not None, "model": self.model_hash}
        return KeyPose(
            person.id, person.is_operator, faces_camera=faces_camera, x=x, y=y, z=z, **fields
        )


@kernel
def _faces(joints: Array, camera: Array) -> bool:
    """(shoulder - neck) x (head - neck) is within an angle of (camera - neck)."""
    neck = joints[j.NECK]
    ahead = cross(joints[j.LEFT_SHOULDER] - neck, joints[j.HEAD] - neck)
    least = math.cos(_FACING_RAD) * math.sqrt(dot(ahead, ahead)) * distance(camera, neck)
    return dot(ahead, camera) - dot(ahead, neck) > least


def warm_up() -> None:
    """Run every kernel once, so that no real frame waits for compilation."""
    model, at_ease = KeyPoses.load(), bones.posed(bones.AT_EASE)
    model.teach("anything", [at_ease] * 3, Z_UP)
    model.teach_gesture("any way", [at_ease] + [-at_ease] * 5, Z_UP)
    labeller = model.labeller(Z_UP)
    for frame, joints in enumerate([at_ease, -at_ease, np.nan * at_ease]):
        labeller.update(frame / 10, joints)
    body_size(at_ease)
    _faces(at_ease, _ORIGIN)
