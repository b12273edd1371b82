"""One representative for each group of bodies whose torsos overlap."""

import numpy as np

from ..body import joints as j
from .assembly import Body

_TRUNK = [j.HEAD, j.NECK, j.TORSO]
_OVERLAP = 0.24  # Metres between two trunks' axes.


def representatives(bodies: list[Body]) -> list[Body]:
    """The likeliest first."""
    people: list[Body] = []
    for body in sorted(bodies, key=lambda body: -body.person):
        if not any(_overlap(body, other) for other in people):
            people.append(body)
    return people


def _overlap(first: Body, second: Body) -> bool:
    gaps = first.joints[_TRUNK, None] - second.joints[_TRUNK]
    return bool(np.min((gaps * gaps).sum(axis=2)) < _OVERLAP**2)
