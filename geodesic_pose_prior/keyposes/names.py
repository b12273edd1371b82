"""The words that a label can hold."""

import re
from collections.abc import Iterable

UNKNOWN = "unknown"
OCCLUDED = "occluded"
NONE = "none"
NO_DATA = "no_data"
RESERVED = (UNKNOWN, OCCLUDED, NONE, NO_DATA)
WAVING, POINTING, FALL = "waving", "pointing", "fall"

# What one arm can do.
RAISED, OUT, ACROSS, ON_HIP, AT_FACE = "raised", "out", "across", "on_hip", "at_face"

POSTURES = "standing", "sitting", "crouching", "bending", "lying"
STANDING, SITTING, CROUCHING, BENDING, LYING = POSTURES
HAND_AT_FACE = "hand_at_face"
RAISED_NAMES = {(0, 1): "both_hands_raised", (0,): "left_hand_raised", (1,): "right_hand_raised"}
# Each arm pose's left and right arm. None is any state; the first pose that fits is taken.
ARM_POSES: dict[str, tuple[str | None, str | None]] = {
    "both_hands_raised": (RAISED, RAISED),
    "left_hand_raised": (RAISED, None),
    "right_hand_raised": (None, RAISED),
    "t_pose": (OUT, OUT),
    "left_arm_out": (OUT, None),
    "right_arm_out": (None, OUT),
    "arms_crossed": (ACROSS, ACROSS),
    "hands_on_hips": (ON_HIP, ON_HIP),
    HAND_AT_FACE: (AT_FACE, None),
}


def arm_pose(left: str, right: str) -> str:
    """The name for what both arms do. Not even a hidden arm masks a raised hand."""
    if OCCLUDED in (left, right) and RAISED not in (left, right):
        return OCCLUDED
    fits = (name for name, (a, b) in ARM_POSES.items() if a in (left, None) and b in (right, None))
    return next(fits, HAND_AT_FACE if right == AT_FACE else UNKNOWN)


def check_known(what: str, name: str, own_names: Iterable[str]) -> None:
    """Refuse a name that no label would ever hold."""
    if name not in (known := sorted({*POSTURES, *ARM_POSES, *own_names})):
        raise ValueError(f"{what} names {name!r}, and the model has only {', '.join(known)}")


def check_name(name: object) -> None:
    """Refuse what cannot be a user's name for a pose or gesture."""
    if not isinstance(name, str) or not re.fullmatch(r"\w[\w -]{0,63}(?<! )", name):
        raise ValueError(f"{name!r} is no name; use up to 64 letters, digits, _, - and spaces")
    if name in RESERVED:
        raise ValueError(f"{name!r} is reserved; choose another name")
