"""Opens key-pose models of earlier formats, with all that their users put in."""

from collections.abc import Mapping

import numpy as np

from ..body.bones import ARM_BONES, AT_EASE, LEG_BONES, SPINE
from ..common.arrays import Array, unit
from ..common.storage import checked, nested, part
from .names import WAVING

SHIPPED_PARTS = "arm_namer", "posture_namer", "ordinary"

_V1_MADE_UP_WAVES, _V1_WAYPOINT, _V1_STEP_S = 40, 42, 0.05
_V1_WEIGHTS = np.array([0.5, 0.5, 0.3, 0.3, 0.2, 0.2, 0.4])  # Wrists, elbows, ankles, neck.


def from_version_1(old: Mapping[str, Array], shipped: Mapping[str, Array]) -> dict[str, Array]:
    """It gains the shipped names. Its clusters knew no gravity, and keep their numbers."""
    arrays = {**old, **{n: a for n, a in shipped.items() if n.startswith(SHIPPED_PARTS)}}
    if "clusters.metric" in old:
        arrays["clusters.prototypes"] = np.pad(old["clusters.prototypes"], ((0, 0), (0, 1)))
    arrays["cluster_names.tilts"] = np.tile((-1.0, 1.0), (len(old["cluster_names.names"]), 1))
    arrays["taught.counters"] = np.zeros(len(old["taught.names"]), bool)
    return arrays | nested("gestures", _gestures(part("gestures", old)))


def _gestures(old: Mapping[str, Array]) -> dict[str, Array]:
    """They were paths of landmarks, from which all bones but the knees' bend can be had back."""
    names = old["names"].astype(str)
    lengths = checked(old, "lengths", (len(names),)).astype(int)
    places = checked(old, "waypoints", (lengths.sum(), _V1_WAYPOINT))[:, : _V1_WAYPOINT // 2]
    sums = places.reshape(-1, len(_V1_WEIGHTS), 3) / _V1_WEIGHTS[:, None]
    poses = np.tile(AT_EASE, (len(sums), 1, 1))
    poses[:, ARM_BONES[:, 0]], poses[:, ARM_BONES[:, 1]] = sums[:, 2:4], sums[:, :2] - sums[:, 2:4]
    poses[:, LEG_BONES], poses[:, SPINE] = sums[:, 4:6, None], sums[:, 6]
    waves = names[:_V1_MADE_UP_WAVES].tolist() == [WAVING] * _V1_MADE_UP_WAVES
    first = _V1_MADE_UP_WAVES * waves
    kept = np.nan_to_num(unit(poses[lengths[:first].sum() :]))
    return {
        "names": names[first:],
        "counters": np.zeros(len(names) - first, bool),
        "lengths": lengths[first:],
        "times": _V1_STEP_S * np.arange(len(kept)),
        "poses": kept,
        "waves": np.array(waves),
    }
