"""Refuses joints whose unit or up direction cannot be what the file or the user says."""

import numpy as np

from ..arrays import Array, unit
from ..body import joints as j
from .reading import UNITS

# Metres from shoulder to ankle, along the limbs.
_ANYBODY, _AN_ADULT = (0.5, 2.0), (0.98, 1.7)
_UPRIGHT, _ALONG = np.cos(np.radians(60)), np.cos(np.radians(30))
_ROLLING = 0.35  # Metres that the trunk of somebody lying can rise and fall.


def unit_of(joints: Array) -> str:
    """The one unit in which this is an adult."""
    size = _size(joints)
    fitting = [
        name for name, metres in UNITS.items() if _AN_ADULT[0] < size * metres < _AN_ADULT[1]
    ]
    if not fitting:
        raise ValueError(f"a person's shoulder is {size:.3g} units from their ankle; give --unit")
    return fitting[0]


def check_metres(joints: Array) -> None:
    size = _size(joints)
    if size < _ANYBODY[0] or size > _ANYBODY[1]:
        fitting = [n for n, metres in UNITS.items() if _ANYBODY[0] < size * metres < _ANYBODY[1]]
        raise ValueError(
            f"its joints are not in metres: a shoulder is {size:.3g} from its ankle; "
            f"give --unit {' or '.join(fitting) or 'with their unit'}"
        )


def check_up(joints: Array, up: Array, is_stated: bool) -> None:
    """Somebody who is never upright may be lying. That is believed only of a stated `up`."""
    spines = unit(joints[:, j.NECK] - joints[:, j.HIPS].mean(axis=1))
    whole = np.isfinite(spines[:, 0])
    spines, heights = spines[whole], joints[whole, j.TORSO] @ unit(up)
    if not len(spines) or np.mean(spines @ unit(up) > _UPRIGHT) > 0.05:
        return
    axis = unit(np.median(spines, axis=0))
    is_steady = np.mean(spines @ axis > _ALONG) > 0.8
    is_impossible = axis @ unit(up) < -_UPRIGHT or np.ptp(heights) > _ROLLING
    if is_steady and (is_impossible or not is_stated):
        raise ValueError(
            f"the person is never upright with up = {_spelled(up)}; "
            f"give --up {_spelled(np.rint(axis))}"
            + ("" if is_stated else f", or --up {_spelled(up)} if they are lying down")
        )


def _spelled(vector: Array) -> str:
    return " ".join(f"{number + 0:g}" for number in vector)


def _size(joints: Array) -> float:
    """NaN if no frame shows it. Unseen legs count as typical for the trunk."""
    lengths = np.linalg.norm(np.diff(joints[:, [j.LEFT_SHOULDER, *j.LEFT_LEG]], axis=1), axis=2)
    for sizes in (lengths.sum(axis=1), 2.75 * lengths[:, 0]):
        if (sizes > 0).any():
            return float(np.median(sizes[sizes > 0]))
    return np.nan
