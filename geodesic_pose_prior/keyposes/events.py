"""What is published of each person, and the events that pair each start with one end."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

from .names import FALL, OCCLUDED, POINTING, RESERVED

PERSON = "person"  # The name and the kind of the events that say who is there.


@dataclass(frozen=True)
class KeyPose:
    """One person's label, with their pelvis where it was last seen.

    In an event, `name` is what starts or ends, `kind` is the field that it is from, `event` is
    "start" or "end", and `reason` says why.
    """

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
    kind: str = ""
    x: float = 0.0
    y: float = 0.0
    z: float = 0.0
    is_pointing: bool = False
    fallen: bool = False

    @property
    def names(self) -> tuple[str, ...]:
        return self.name, self.posture, self.arms, self.gesture


class _Key(NamedTuple):
    id: int
    is_operator: bool
    kind: str
    name: str


class EventLog:
    """Each end has the `is_operator` of its start. So when the role changes, all starts anew."""

    def __init__(self) -> None:
        self._open: dict[_Key, KeyPose] = {}
        self._interrupted: set[int] = set()

    def update(self, poses: Iterable[KeyPose], unseen: set[int]) -> list[KeyPose]:
        """`unseen` are the people who are still tracked, and wholly out of sight."""
        by_id, before = {pose.id: pose for pose in poses}, self._open
        self._open = {
            _Key(pose.id, pose.is_operator, kind, name): pose
            for pose in by_id.values()
            for name, kind in _doings(pose)
        }
        if self._open.keys() == before.keys():
            return []
        ends = [
            _event(key, pose, "end", _why_ended(key, self._open, by_id.get(pose.id), unseen))
            for key, pose in reversed(before.items())
            if key not in self._open
        ]
        starts = [
            _event(key, pose, "start", self._why_started(key, before))
            for key, pose in self._open.items()
            if key not in before
        ]
        self._interrupted = set()
        return ends + starts

    def end_all(self, reason: str, but_people: bool = False) -> list[KeyPose]:
        ending = [key for key in reversed(self._open) if not (but_people and key.kind == PERSON)]
        self._interrupted |= {key.id for key in ending}
        return [_event(key, self._open.pop(key), "end", reason) for key in ending]

    def _why_started(self, key: _Key, before: Mapping[_Key, KeyPose]) -> str:
        if _with_other_role(key) in before:
            return "role"
        if key.kind == PERSON:
            return "resumed" if key.id in self._interrupted else "entered"
        return "gesture" if key.kind == "gesture" else "held"


def _doings(pose: KeyPose) -> list[tuple[str, str]]:
    kinds = {pose.name: "pose", pose.posture: "posture", pose.arms: "arms", pose.gesture: "gesture"}
    acts = [PERSON, *[FALL] * pose.fallen, *[POINTING] * pose.is_pointing]
    named = ((name, kind) for name, kind in kinds.items() if name and name not in RESERVED)
    return [*((act, act) for act in acts), *named]


def _why_ended(
    key: _Key, now: Mapping[_Key, KeyPose], pose: KeyPose | None, unseen: set[int]
) -> str:
    if _with_other_role(key) in now:
        return "role"
    if pose is None or pose.id in unseen:
        return "lost"
    field = {"pose": "name", POINTING: "arms", FALL: "kind"}.get(key.kind, key.kind)
    return "occluded" if getattr(pose, field) == OCCLUDED else "changed"


def _with_other_role(key: _Key) -> _Key:
    return key._replace(is_operator=not key.is_operator)


def _event(key: _Key, pose: KeyPose, event: str, reason: str) -> KeyPose:
    return replace(pose, name=key.name, kind=key.kind, event=event, reason=reason)
