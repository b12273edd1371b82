"""The best body among the proposals, by dynamic programming on the body tree.

A body's score is linear in its joints' cues, its parts' scores, and how far each bone's length is
from the usual one.
"""

from typing import NamedTuple

import numpy as np

from ..arrays import Array
from ..body import joints as j
from ..compiled import kernel
from .proposals import SLOTS, Proposals

# Links from the torso outwards: the trunk, and then each limb.
ORDER = np.array([1, 0, 2, 5, 8, 11, 3, 4, 6, 7, 9, 10, 12, 13])
N_WEIGHTS = 3 * (15 + len(j.LINKS))

_LENGTHS = np.array([0.25, 0.225, *[0.17, 0.265, 0.24] * 2, *[0.24, 0.43, 0.385] * 2])
_MISS_UNIT = 0.1


class Terms(NamedTuple):
    """Scores of `joints` (15, SLOTS), and of `links` (14, SLOTS, SLOTS) from parent to child."""

    joints: Array
    links: Array

    def total(self, choices: Array) -> Array:
        """Of bodies (n, 15), which have a slot for each joint."""
        links = self.links[
            np.arange(len(j.LINKS)), choices[:, j.LINKS[:, 0]], choices[:, j.LINKS[:, 1]]
        ]
        return self.joints[np.arange(15), choices].sum(axis=1) + links.sum(axis=1)


def terms_of(proposals: Proposals, links: Array, weights: Array) -> Terms:
    """`links` is from `link_cues`."""
    own, between = weights[:45].reshape(15, 3, 1), weights[45:].reshape(-1, 1, 3, 1)
    unused = np.arange(SLOTS) >= proposals.counts[:, None]
    return Terms((proposals.cues @ own)[..., 0] - 1e6 * unused, (links @ between)[..., 0])


def features_of(proposals: Proposals, links: Array, choice: Array) -> Array:
    """What `terms_of` weighs, for one body."""
    between = links[np.arange(len(j.LINKS)), choice[j.LINKS[:, 0]], choice[j.LINKS[:, 1]]]
    return np.append(proposals.cues[np.arange(15), choice], between)


@kernel
def link_cues(places: Array, part_scores: Array) -> Array:
    """(14, SLOTS, SLOTS, 3): the part's score, and how much too long or too short it is."""
    cues = np.empty((len(_LENGTHS), SLOTS, SLOTS, 3))
    for link, first, second in np.ndindex(cues.shape[:3]):
        squared = 0.0
        for axis in range(3):
            squared += (
                places[j.LINKS[link, 0], first, axis] - places[j.LINKS[link, 1], second, axis]
            ) ** 2
        miss = (np.sqrt(squared) - _LENGTHS[link]) / _MISS_UNIT
        cues[link, first, second, 0] = part_scores[link, first, second]
        cues[link, first, second, 1] = max(miss - 0.3, 0.0)
        cues[link, first, second, 2] = max(-miss - 0.3, 0.0)
    return cues


@kernel
def completions(terms: Terms) -> Array:
    """(15, SLOTS): the best score of all that hangs from each slot, its own included."""
    best = terms.joints.copy()
    for link in ORDER[::-1]:
        parent, child = j.LINKS[link, 0], j.LINKS[link, 1]
        for first in range(SLOTS):
            best[parent, first] += _best_child(terms, best, link, first, child)[0]
    return best


@kernel
def best_parse(terms: Terms) -> Array:
    """(15,): a slot for each joint."""
    best, choice = completions(terms), np.zeros(15, np.int64)
    choice[j.TORSO] = np.argmax(best[j.TORSO])
    for link in ORDER:
        parent, child = j.LINKS[link, 0], j.LINKS[link, 1]
        choice[child] = _best_child(terms, best, link, choice[parent], child)[1]
    return choice


@kernel
def _best_child(terms: Terms, best: Array, link: int, first: int, child: int) -> tuple[float, int]:
    score, slot = -np.inf, 0
    for second in range(SLOTS):
        if terms.links[link, first, second] + best[child, second] > score:
            score, slot = terms.links[link, first, second] + best[child, second], second
    return score, slot
