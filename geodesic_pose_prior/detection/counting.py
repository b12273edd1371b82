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


def _overlap(body: Body, likelier: Body) -> bool:
    """Also if the body's trunk is drawn on the other's limbs."""
    gaps = np.linalg.norm(body.joints[_TRUNK, None] - likelier.joints, axis=2)
    return bool(gaps[:, _TRUNK].min() < _OVERLAP or gaps.min(axis=1).mean() < _OVERLAP)
