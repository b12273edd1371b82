"""What motion-capture formats share: turning about named axes, and naming their joints."""

import re
from collections.abc import Mapping

import numpy as np
from scipy.spatial.transform import Rotation

from ..arrays import Array
from ..body import joints as j

Y_UP = np.array([0.0, 1, 0])

# What the bone that starts at each joint is called, the least ambiguous name first.
_LIMB_NAMES = {
    "shoulder": ("upperarm", "uparm", "humerus", "shldr", "arm", "shoulder"),
    "elbow": ("forearm", "lowerarm", "lowarm", "radius", "elbow"),
    "wrist": ("wrist", "hand"),
    "hip": ("upleg", "upperleg", "thigh", "femur", "hip"),
    "knee": ("lowerleg", "lowleg", "shin", "tibia", "calf", "knee", "leg"),
    "ankle": ("ankle", "foot"),
}


def turned(axes: str, radians: Array) -> Array:
    """(T, 3, 3) from angles (T, axes), with the first axis's rotation leftmost."""
    if not axes:
        return np.tile(np.eye(3), (len(radians), 1, 1))
    return Rotation.from_euler(axes.upper(), radians).as_matrix()


def named_joints(starts: Mapping[str, Array], ends: Mapping[str, Array]) -> Array:
    """(T, 15, 3) from where each bone starts and ends (T, 3). The head is mid-bone."""
    names = {re.sub(r"[^a-z0-9]", "", name.rpartition(":")[2].lower()): name for name in starts}

    def find(joint: str, spellings: list[str]) -> str:
        for spelling in spellings:
            if spelling in names:
                return names[spelling]
        raise ValueError(f"its skeleton has no {joint}; expected a bone such as {spellings[0]}")

    head = find("head", ["head"])
    joints = np.full((len(starts[head]), 15, 3), np.nan)
    joints[:, j.HEAD] = (starts[head] + ends.get(head, starts[head])) / 2
    for joint in j.LIMBS.ravel():
        side, part = j.JOINTS[joint].split("_")
        spellings = [s for n in _LIMB_NAMES[part] for s in (side + n, side[0] + n, n + side[0])]
        joints[:, joint] = starts[find(j.JOINTS[joint], spellings)]
    return j.with_neck_and_torso(joints)
