"""OpenNI trackers, which send each joint as a transform of its own, with a stamp of its own."""

import re
from typing import Any, NamedTuple

import numpy as np

from ..body import joints as j
from ..common.arrays import Array
from .images import stamp_seconds

# Their hands and feet are the nearest that they have to wrists and ankles.
_JOINTS = {
    name.replace("wrist", "hand").replace("ankle", "foot"): n for n, name in enumerate(j.JOINTS)
}
_CHILD = re.compile(rf"/?({'|'.join(_JOINTS)})_(\d{{1,9}})")
_LONGEST_FRAME_S = 0.025  # Between the first stamp of a frame and its last.


class Bodies(NamedTuple):
    header: Any
    skeletons: list[j.Skeleton]


def is_joint(transform: Any) -> bool:
    return bool(_CHILD.fullmatch(transform.child_frame_id))


class Assembler:
    """Gathers joints into frames. With `swap_sides`, their "left" is the person's right."""

    def __init__(self, swap_sides: bool = True) -> None:
        self._order = j.OTHER_SIDE if swap_sides else np.arange(15)
        self._header: Any = None
        self._users: dict[int, Array] = {}

    def add(self, transform: Any) -> Bodies | None:
        """Take any TransformStamped. If it starts a new frame, the last one is returned."""
        if not (match := _CHILD.fullmatch(transform.child_frame_id)):
            return None
        joint, user, header = self._order[_JOINTS[match[1]]], int(match[2]), transform.header
        is_new = self._users and (
            (user in self._users and not np.isnan(self._users[user][joint, 0]))
            or abs(stamp_seconds(header) - stamp_seconds(self._header)) > _LONGEST_FRAME_S
        )
        finished = self.finish() if is_new else None
        self._header = self._header or header
        has_room = user in self._users or len(self._users) < j.MAX_BODIES
        if has_room and header.frame_id == self._header.frame_id:
            place = transform.transform.translation
            joints = self._users.setdefault(user, np.full((15, 3), np.nan))
            joints[joint] = place.x, place.y, place.z
        return finished

    def finish(self) -> Bodies | None:
        """End the frame that is being gathered, if there is one."""
        users, header, self._users, self._header = self._users, self._header, {}, None
        skeletons = [
            j.Skeleton(user, j.with_neck_and_torso(j.as_joints(own, 2)))
            for user, own in users.items()
        ]
        return Bodies(header, skeletons) if skeletons else None
