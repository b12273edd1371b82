"""Where a first, coarse forest thinks that torsos are."""

import numpy as np

from ..arrays import Array
from ..depth.view import View
from .forest import Forest
from .voting import gathered, modes, shifted

MAX_CANDIDATES = 8

_RADIUS, _SEEDS = 0.22, 120
_LEAST_BODY = 0.15
_LEAST_DENSITY = 0.35


def find_torsos(finder: Forest, view: View, pixels: Array, hints: Array) -> Array:
    """Rows of x, y, z and the density of votes, densest first. `hints` (n, 3) are always tried."""
    (votes,), (size,) = gathered(finder.ask(view, pixels), finder.votes, 2.0, _LEAST_BODY, False)
    peaks = modes(votes, int(size), _RADIUS, MAX_CANDIDATES, _SEEDS)
    peaks = peaks[peaks[:, 3] > _LEAST_DENSITY]
    for x, y, z in hints:
        peaks = peaks[np.linalg.norm(peaks[:, :3] - (x, y, z), axis=1) > _RADIUS]
        peaks = np.vstack([peaks, (x, y, z, shifted(votes, int(size), x, y, z, _RADIUS)[3])])
    return peaks[np.argsort(-peaks[:, 3])]
