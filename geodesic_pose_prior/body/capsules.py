"""A robot's links and people's flesh as capsules: rows of a start, an end and a radius."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..common.arrays import Array, crossed, unit

START, END, RADIUS = slice(0, 3), slice(3, 6), 6
NO_CAPSULES = np.empty((0, 7))

_MAX_RADIUS_M = 2.0
_ASKEW = np.array([0.31, 0.59, 0.75])  # No capsule runs exactly this way.
# A share of the way along a capsule, and a direction from there: rings, and then the two tips.
_TEMPLATE = np.array(
    [
        (share, math.cos(tilt) * math.cos(turn), math.cos(tilt) * math.sin(turn), math.sin(tilt))
        for share, tilt in ((0, -0.8), (0, 0), (0.33, 0), (0.67, 0), (1, 0), (1, 0.8))
        for turn in np.arange(10) * math.pi / 5 + share
    ]
    + [(0, 0, 0, -1), (1, 0, 0, 1)]
)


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


def least_gap(some: Array, others: Array) -> float:
    """Between the two sets' surfaces: 0 if they touch, and infinite if one is empty."""
    a, u = some[:, None, START], some[:, None, END] - some[:, None, START]
    b, v = others[:, START], others[:, END] - others[:, START]
    pairs = (u, u), (v, v), (u, v), (u, a - b), (v, a - b)
    uu, vv, uv, uw, vw = ((x * y).sum(axis=-1) for x, y in pairs)
    # The nearest points of the two lines, each then held to its segment and the other found anew.
    s = np.clip((uv * vw - vv * uw) / (uu * vv - uv * uv + 1e-12), 0, 1)
    t = np.clip((uv * s + vw) / (vv + 1e-12), 0, 1)
    s = np.clip((uv * t - uw) / (uu + 1e-12), 0, 1)
    gaps = np.linalg.norm(a + s[..., None] * u - b - t[..., None] * v, axis=-1)
    return max(float((gaps - some[:, None, RADIUS] - others[:, RADIUS]).min(initial=math.inf)), 0.0)


def axes_of(capsules: Array) -> Array:
    """(n, 3, 3) rotations, whose z runs along each capsule."""
    along = unit(capsules[:, END] - capsules[:, START] + 1e-9)
    across = unit(crossed(along, _ASKEW))
    return np.stack([across, crossed(along, across), along], axis=2)


def surface(capsules: Array) -> Array:
    """(n, 3) points on them."""
    (heights, directions), radii = np.hsplit(_TEMPLATE, [1]), capsules[:, None, [RADIUS]]
    starts, ends = capsules[:, None, START], capsules[:, None, END]
    outward = directions @ axes_of(capsules).swapaxes(1, 2)
    return (starts + heights * (ends - starts) + radii * outward).reshape(-1, 3)
