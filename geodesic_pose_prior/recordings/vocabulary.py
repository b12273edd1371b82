"""What files call our joints, whether as a table's columns or as a skeleton's bones."""

import re
from collections import defaultdict
from collections.abc import Iterable

from ..body import joints as j

# Least ambiguous first: a rig's "shoulder" is the collar bone. A bone starts at its joint.
_PARTS = {
    "shoulder": ("upperarm", "uparm", "humerus", "shldr", "arm", "shoulder"),
    "elbow": ("forearm", "lowerarm", "lowarm", "radius", "elbow"),
    "wrist": ("wrist", "hand"),
    "hip": ("upleg", "upperleg", "thigh", "femur", "hip"),
    "knee": ("lowerleg", "lowleg", "shin", "tibia", "calf", "knee", "leg"),
    "ankle": ("ankle", "foot"),
}
_SPELLINGS = {
    **{name: (j.HEAD, rank) for rank, name in enumerate(("head", "face", "skull", "nose"))},
    "neck": (j.NECK, 0),
    **{
        spelling: (j.JOINTS.index(f"{side}_{part}"), rank)
        for part, names in _PARTS.items()
        for rank, name in enumerate(names)
        for side in ("left", "right")
        for mark in (side, side[0])
        for spelling in (mark + name, name + mark)
    },
}
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
_FILLERS = {"pos", "position", "positions", "joint", "jnt", "bind", "bone", "m", "cm", "mm"}


def words_of(name: str) -> list[str]:
    """In lower case, parted at separators, capitals and digits."""
    return [word.lower() for word in _WORD.findall(name)]


def telling_words(name: str) -> list[str]:
    return [word for word in words_of(name) if word not in _FILLERS]


def bodies_in(names: Iterable[list[str]]) -> dict[str, dict[int, int]]:
    """By prefix, the place in `names` of each joint that has one. The fullest comes first."""
    found: dict[str, dict[int, tuple[int, int]]] = defaultdict(dict)
    for place, words in enumerate(names):
        for start in range(len(words)):
            if match := _SPELLINGS.get("".join(words[start:])):
                own, (joint, rank) = found["".join(words[:start])], match
                own[joint] = min(own.get(joint, (rank, place)), (rank, place))
                break
    order = sorted(found, key=lambda prefix: (-len(found[prefix]), len(prefix)))
    return {prefix: {joint: own[1] for joint, own in found[prefix].items()} for prefix in order}
