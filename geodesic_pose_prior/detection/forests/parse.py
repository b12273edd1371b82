"""The best body among the proposals, by dynamic programming on the body tree.

A body's score is linear in its joints' features, its parts' scores, and how far each bone's
length is from the usual one.
"""

from typing import NamedTuple

import numpy as np

from ...body import joints as j
from ...body.bones import AT_EASE, posed
from ...common.arrays import Array
from ...common.jit import kernel
from ...common.linalg import distance
from .proposals import SLOTS, Proposals

# Links from the torso outwards: the trunk, and then each limb.
LINK_ORDER = np.array([1, 0, 2, 5, 8, 11, 3, 4, 6, 7, 9, 10, 12, 13])
N_WEIGHTS = 3 * (15 + len(j.LINKS))

_LINK_LENGTHS_M = np.linalg.norm(np.diff(posed(AT_EASE)[j.LINKS], axis=1)[:, 0], axis=1)
_ERROR_UNIT_M, _FREE_ERROR_UNITS = 0.1, 0.3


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
    """`links` is from `link_features`."""
    own, between = weights[:45].reshape(15, 3, 1), weights[45:].reshape(-1, 1, 3, 1)
    unused = np.arange(SLOTS) >= proposals.counts[:, None]
    return Terms((proposals.features @ own)[..., 0] - 1e6 * unused, (links @ between)[..., 0])


def tree_features(proposals: Proposals, links: Array, choice: Array) -> Array:
    """What `terms_of` weighs, for one body."""
    between = links[np.arange(len(j.LINKS)), choice[j.LINKS[:, 0]], choice[j.LINKS[:, 1]]]
    return np.append(proposals.features[np.arange(15), choice], between)


@kernel
def link_features(places: Array, part_scores: Array) -> Array:
    """(14, SLOTS, SLOTS, 3): the part's score, and how much too long or too short it is."""
    features = np.empty((len(_LINK_LENGTHS_M), SLOTS, SLOTS, 3))
    for link, first, second in np.ndindex(features.shape[:3]):
        length = distance(places[j.LINKS[link, 0], first], places[j.LINKS[link, 1], second])
        error = (length - _LINK_LENGTHS_M[link]) / _ERROR_UNIT_M
        features[link, first, second, 0] = part_scores[link, first, second]
        features[link, first, second, 1] = max(error - _FREE_ERROR_UNITS, 0.0)
        features[link, first, second, 2] = max(-error - _FREE_ERROR_UNITS, 0.0)
    return features


@kernel
def completions(terms: Terms) -> Array:
    """(15, SLOTS): B(joint, s) = score(s) + the sum over children of max_t (link(s, t) + B(t))."""
    best = terms.joints.copy()
    for link in LINK_ORDER[::-1]:
        parent, child = j.LINKS[link, 0], j.LINKS[link, 1]
        for first in range(SLOTS):
            best[parent, first] += _best_child(terms, best, link, first, child)[0]
    return best


@kernel
def best_parse(terms: Terms) -> Array:
    """(15,): the slot for each joint that maximises the body's score, traced down from B."""
    best, choice = completions(terms), np.zeros(15, np.int64)
    choice[j.TORSO] = np.argmax(best[j.TORSO])
    for link in LINK_ORDER:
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
