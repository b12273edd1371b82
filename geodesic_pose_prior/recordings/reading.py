"""What a user can say of a file that the file itself does not, and whether that can be so."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from tqdm import tqdm

from ..body import joints as j
from ..body.level import level_rotation
from ..common.arrays import Array, crossed, unit

UNITS = {"m": 1.0, "cm": 0.01, "mm": 0.001, "in": 0.0254, "cmu": 0.0254 / 0.45}

MAX_TEXT_BYTES, _MAX_LINE_LETTERS = 512 << 20, 100_000

# From shoulder to ankle, along the limbs.
_ANYBODY_M, _AN_ADULT_M = (0.5, 2.0), (0.98, 1.7)
_UPRIGHT_COSINE, _ALONG_COSINE = np.cos(np.radians(60)), np.cos(np.radians(30))
_CLEAR_BEND = 0.08  # The mean sine of a joint's flexion.
_ROLLING_M = 0.35  # That the trunk of somebody lying can rise and fall.


@dataclass(frozen=True)
class Reading:
    """`topic` is a bag's, `unit` is the joints' in `UNITS`, and `rate` is frames a second.

    `depth_unit` is the metres in one of depth's numbers, if its encoding misleads.
    """

    topic: str | None = None
    up: tuple[float, float, float] | None = None
    unit: str | None = None
    rate: float | None = None
    with_depth: bool = True  # Whether a clip's is wanted. It is slow to unpack.
    depth_unit: float | None = None
    is_mirrored: bool | None = None  # None is to be told from the body.

    def __post_init__(self) -> None:
        if self.up is not None:
            level_rotation(self.up)
        if self.unit not in (None, *UNITS):
            raise ValueError(f"the unit must be one of {', '.join(UNITS)}, not {self.unit!r}")
        if self.rate is not None and not 0.1 < self.rate < math.inf:
            raise ValueError(f"the rate must be frames a second, not {self.rate}")
        if self.depth_unit is not None and not 0 < self.depth_unit <= 10:
            raise ValueError(f"the depth unit must be metres, such as 0.001, not {self.depth_unit}")


AS_IT_IS = Reading()


def lines_of(path: Path, longest: int = _MAX_LINE_LETTERS) -> Iterator[str]:
    """Read as they are needed, so that a large file is never in memory as text."""
    if path.stat().st_size > MAX_TEXT_BYTES:
        raise ValueError(f"it is larger than the limit of {MAX_TEXT_BYTES >> 20} MiB")
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        for number, line in enumerate(iter(partial(file.readline, longest + 1), ""), 1):
            if "\0" in line:
                raise ValueError("it is not UTF-8 text; save it as that")
            if len(line) > longest:
                raise ValueError(f"line {number} is longer than the limit of {longest} characters")
            yield line


def note(text: str) -> None:
    """Say what was assumed of a file."""
    tqdm.write(f"note: {text}")


def numbers(words: Iterable[str], line: int) -> list[float]:
    try:
        return list(map(float, words))
    except ValueError as error:
        raise ValueError(f"line {line}: {error}") from error


def unit_of(joints: Array) -> str:
    """The one unit in which this is an adult."""
    size = _size(joints)
    fitting = [
        name for name, metres in UNITS.items() if _AN_ADULT_M[0] < size * metres < _AN_ADULT_M[1]
    ]
    if not fitting:
        raise ValueError(f"a person's shoulder is {size:.3g} units from their ankle; give --unit")
    return fitting[0]


def up_of(joints: Array, path: Path) -> Array:
    """The axis along which the person mostly stands. Cameras have y up or down, and rooms z up."""
    spines = unit(joints[:, j.NECK] - joints[:, j.HIPS].mean(axis=1))
    bodies = unit(joints[:, j.NECK] - joints[:, j.LIMBS[2:, 2]].mean(axis=1))
    heads = unit(joints[:, j.HEAD] - joints[:, j.NECK])
    known = next(
        (own[~np.isnan(own[:, 0])] for own in (bodies, spines, heads) if not np.isnan(own).all()),
        None,
    )
    _, y, z = (0, 0, 0) if known is None else unit(known.mean(axis=0))
    if not (abs(y) > _UPRIGHT_COSINE or z > _ALONG_COSINE):
        raise ValueError(
            "its up cannot be told, since the person stands along neither y nor z; give --up X Y Z"
        )
    up = np.array([0, np.sign(y), 0] if abs(y) > _UPRIGHT_COSINE else [0, 0, 1.0])
    note(
        f"{path.name} states no up; the person is upright if that is {_spelled(up)}, else give --up"
    )
    return up


def check_handedness(joints: Array, path: Path) -> None:
    """Knees bend forwards and elbows backwards, unless the file's axes are left-handed."""
    limbs = joints[:, j.LIMBS]
    upper, lower = unit(limbs[:, :, 1] - limbs[:, :, 0]), unit(limbs[:, :, 2] - limbs[:, :, 1])
    left = unit(joints[:, j.LEFT_SHOULDER] - joints[:, j.RIGHT_SHOULDER])[:, None]
    bends = (crossed(upper, lower) * left).sum(axis=2) * (-1, -1, 1, 1)
    knees, elbows = (
        np.nansum(own) / max(np.isfinite(own).sum(), 1) for own in (bends[:, 2:], bends[:, :2])
    )
    if max(knees, elbows) < _CLEAR_BEND and knees + elbows < -2 * _CLEAR_BEND:
        raise ValueError(
            "its knees and elbows bend the wrong way, so it seems mirrored; "
            "give --mirrored, or --no-mirrored"
        )
    if knees + elbows < _CLEAR_BEND:
        note(f"{path.name} bends too little to tell if it is mirrored; if so, give --mirrored")


def mirror_of(up: Array) -> Array:
    """Factors that reverse the first axis that is not up."""
    return np.array([1.0, -1, 1] if np.abs(up).argmax() == 0 else [-1.0, 1, 1])


def is_metres(joints: Array) -> bool:
    size = _size(joints)
    return not (size < _ANYBODY_M[0] or size > _ANYBODY_M[1])


def check_metres(joints: Array) -> None:
    size = _size(joints)
    if not is_metres(joints):
        fitting = [
            n for n, metres in UNITS.items() if _ANYBODY_M[0] < size * metres < _ANYBODY_M[1]
        ]
        raise ValueError(
            f"its joints are not in metres: a shoulder is {size:.3g} from its ankle; "
            f"give --unit {' or '.join(fitting) or 'with their unit'}"
        )


def check_up(joints: Array, up: Array, is_stated: bool) -> None:
    """Somebody who is never upright may be lying. That is believed only of a stated `up`."""
    spines = unit(joints[:, j.NECK] - joints[:, j.HIPS].mean(axis=1))
    whole = np.isfinite(spines[:, 0])
    spines, heights = spines[whole], joints[whole, j.TORSO] @ unit(up)
    if not len(spines) or np.mean(spines @ unit(up) > _UPRIGHT_COSINE) > 0.05:
        return
    axis = unit(np.median(spines, axis=0))
    is_steady = np.mean(spines @ axis > _ALONG_COSINE) > 0.8
    is_impossible = axis @ unit(up) < -_UPRIGHT_COSINE or np.ptp(heights) > _ROLLING_M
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
