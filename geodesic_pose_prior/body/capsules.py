"""Capsules, which stand for a robot's links: rows of a start, an end and a radius."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..common.arrays import Array

START, END, RADIUS = slice(0, 3), slice(3, 6), 6
NO_CAPSULES = np.empty((0, 7))

_MAX_RADIUS_M = 2.0


class Link(NamedTuple):
    """A capsule between the origins of two TF frames."""

    start: str
    end: str
    radius: float


def links_in(text: str) -> list[Link]:
    """From `base_link elbow 0.1, elbow wrist 0.08`."""
    links = []
    for entry in filter(str.strip, text.split(",")):
        try:
            start, end, radius = entry.split()
            links.append(Link(start.lstrip("/"), end.lstrip("/"), float(radius)))
        except ValueError:
            links.append(Link("", "", math.nan))
        if not 0 < links[-1].radius <= _MAX_RADIUS_M:
            raise ValueError(
                f"robot_capsules needs two frames and a radius of up to {_MAX_RADIUS_M:g} m "
                f"between commas, not {entry.strip()!r}"
            )
    return links


def placed(links: Sequence[Link], origin_of: Callable[[str], Array]) -> Array:
    return np.reshape([(*origin_of(a), *origin_of(b), radius) for a, b, radius in links], (-1, 7))


def as_capsules(rows: ArrayLike) -> Array:
    capsules = np.array(rows, float, ndmin=2)
    if not capsules.size:
        return NO_CAPSULES
    if (
        capsules.shape[1:] != (7,)
        or not np.isfinite(capsules).all()
        or capsules[:, RADIUS].min() <= 0
    ):
        raise ValueError(
            "each capsule must be seven numbers: a start, an end and a positive radius"
        )
    return capsules
