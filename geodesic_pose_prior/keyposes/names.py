"""The words that a label can hold."""

UNKNOWN = "unknown"
OCCLUDED = "occluded"
NONE = "none"
NO_DATA = "no_data"
RESERVED = (UNKNOWN, OCCLUDED, NONE, NO_DATA)

# What one arm can do.
RAISED, OUT = "raised", "out"

_PAIRS = {(RAISED, RAISED): "both_hands_raised", (OUT, OUT): "t_pose"}
_SINGLES = {RAISED: "{}_hand_raised", OUT: "{}_arm_out"}


def arm_pose(left: str, right: str) -> str:
    """The name for what both arms do. Nothing masks a raised hand."""
    if (left, right) in _PAIRS:
        return _PAIRS[left, right]
    for state, name in _SINGLES.items():
        if state in (left, right) and (state == RAISED or OCCLUDED not in (left, right)):
            return name.format("left" if left == state else "right")
    return OCCLUDED if OCCLUDED in (left, right) else UNKNOWN
