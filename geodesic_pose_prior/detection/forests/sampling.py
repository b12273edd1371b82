"""Bodies grown part by part, and resampled under the pose prior (Ioffe and Forsyth, 1999).

A tree cannot say that two limbs suit each other; the prior can. Each part is drawn in view of the
best completion of its limb, so few samples are wasted.
"""

import math

import numpy as np

from ...body import joints as j
from ...common.arrays import Array
from ...common.jit import kernel
from ..likelihood import PoseLikelihood, poses_of
from .model import TRUNK_BONES
from .parse import LINK_ORDER, Terms, completions
from .proposals import SLOTS

_SAMPLES = 40
_TEMPERATURE = 0.3  # In units of the body's score, whose margin is one.
_TRUNK_LINKS = 6
# Fixed, so that one image always gives one result.
_DRAWS = np.random.default_rng(0).random((len(LINK_ORDER), _SAMPLES))
_QUANTILES = (np.arange(_SAMPLES) + 0.5) / _SAMPLES


def best_sample(
    terms: Terms, parse: Array, places: Array, prior: PoseLikelihood, weight: float
) -> Array:
    """(15,): a slot for each joint. `places` are level, and the prior counts by `weight`."""
    best = completions(terms)
    choices, before = np.tile(parse, (_SAMPLES, 1)), np.zeros(_SAMPLES)
    for step, link in enumerate(LINK_ORDER):
        _grow(choices, terms.links, best, link, _DRAWS[step])
        if step + 1 < _TRUNK_LINKS:
            continue
        poses = poses_of(places[np.arange(15), choices])
        likelihoods = weight * prior.score(poses, TRUNK_BONES + step + 1 - _TRUNK_LINKS)
        if step + 1 < len(LINK_ORDER):
            gains = likelihoods - before
            odds = np.cumsum(np.exp((gains - gains.max()) / _TEMPERATURE))
            kept = np.searchsorted(odds, _QUANTILES * odds[-1])
            kept[0] = 0
            choices, before = choices[kept], likelihoods[kept]
    return choices[np.argmax(terms.total(choices) + likelihoods)]


@kernel
def _grow(choices: Array, links: Array, best: Array, link: int, draws: Array) -> None:
    """Draw the child with p ~ exp((link + completion) / T). The first sample stays the parse."""
    parent, child, odds = j.LINKS[link, 0], j.LINKS[link, 1], np.empty(SLOTS)
    for sample in range(1, len(choices)):
        peak, total = -np.inf, 0.0
        for slot in range(SLOTS):
            odds[slot] = links[link, choices[sample, parent], slot] + best[child, slot]
            peak = max(peak, odds[slot])
        for slot in range(SLOTS):
            total += math.exp((odds[slot] - peak) / _TEMPERATURE)
            odds[slot] = total
        slot = 0
        while odds[slot] < draws[sample] * total:
            slot += 1
        choices[sample, child] = slot
