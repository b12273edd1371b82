"""Grows one tree, whose splits tell body parts apart (Shotton and others, 2011), and whose leaves
vote for the commonest offset to each joint (Girshick and others, 2011).
"""

import math
from typing import Any, NamedTuple

import numpy as np
from scipy.special import xlogy

from ...common.arrays import Array
from ...common.jit import kernel
from ...detection.forests.forest import (
    AWAY,
    BODY,
    FULL_SHARE,
    NODE_RECORD,
    VOTE_UNIT_M,
    contrast,
    coordinate,
    responses,
    spot,
)
from ...detection.voting import DENSITY, WEIGHT, modes
from .examples import N_LABELS

_MAX_DEPTH = 26
_COMPARED_PIXELS = 2500  # On which a large node's splits are compared.
_N_LOG_N = xlogy(*[np.arange(2.0 * _COMPARED_PIXELS + 1)] * 2)
_TRIALS, _REFINEMENTS, _THRESHOLDS = 160, 48, 3
_SHORTEST_MM, _LONGEST_MM = 25.0, 1000.0  # From a pixel to its probe.

_MOST_PIXELS, _MEAN_SHIFT_SEEDS = 128, 8
_PSEUDO_PIXELS = 3.0  # They agree with nothing, so that a tiny leaf is never sure.
_MIN_VOTE_SHARE = 0.1
_SHARE_STEP = 8  # Shares are rounded to multiples of this, which halves the file.


class Growth(NamedTuple):
    """A node with fewer than `least_pixels` is a leaf. `place_share` of questions ask for place."""

    cap: int
    least_pixels: int
    place_share: float


@kernel
def grow(images: Array, pixels: Array, labels: Array, growth: Growth, seed: int) -> Array:
    """The nodes. Reorders `pixels` and `labels`."""
    cap, least = growth.cap, growth.least_pixels
    np.random.seed(seed)  # noqa: NPY002 (numba's own generator)
    nodes, n_nodes, n_leaves = np.zeros(8 * len(pixels) // least + 3, NODE_RECORD), 1, 0
    pending = [(0, 0, len(pixels), 0)]
    while pending:
        index, start, stop, depth = pending.pop()
        own, own_labels, node = pixels[start:stop], labels[start:stop], nodes[index]
        middle = start
        if stop - start >= least and depth < _MAX_DEPTH and n_nodes + 2 <= len(nodes):
            step = max(len(own) // _COMPARED_PIXELS, 1)
            some, some_labels = own[::step].copy(), own_labels[::step].copy()
            if some_labels.min() < some_labels.max():
                _choose(nodes[index : index + 1], images, some, some_labels, growth)
                middle += _partition(images, own, own_labels, nodes[index : index + 1], cap)
        if start < middle < stop:
            node.child = n_nodes
            pending.append((n_nodes + 1, middle, stop, depth + 1))
            pending.append((n_nodes, start, middle, depth + 1))
            n_nodes += 2
        else:
            nodes[index] = np.zeros(1, NODE_RECORD)[0]
            node.child = ~n_leaves
            n_leaves += 1
    return nodes[:n_nodes]


@kernel
def _choose(best: Array, images: Array, pixels: Array, labels: Array, growth: Growth) -> None:
    """Put in `best` the question that minimises sum n H(labels) over its two sides.

    It is the best of some random ones, and then of slight changes to that.
    """
    lowest, cap = np.inf, growth.cap
    for count in (_TRIALS, _REFINEMENTS):
        trials = np.zeros(count, NODE_RECORD)
        for trial in range(count):
            if count == _TRIALS:
                _invent(trials[trial], growth.place_share)
            else:
                trials[trial] = best[0]
                _nudge(trials[trial])
        thresholds = _thresholds(images, pixels, trials, cap)
        counts = _counts(images, pixels, labels, trials, thresholds, cap)
        totals = np.zeros(N_LABELS, np.int32)
        for label in labels:
            totals[label] += 1
        for trial in range(count):
            for cut in range(_THRESHOLDS):
                entropy, below = 0.0, 0
                for label in range(N_LABELS):
                    if totals[label]:
                        left = counts[trial, cut, label]
                        counts[trial, cut + 1, label] += left
                        entropy -= _N_LOG_N[left] + _N_LOG_N[totals[label] - left]
                        below += left
                entropy += _N_LOG_N[below] + _N_LOG_N[len(pixels) - below]
                if entropy < lowest:
                    lowest, best[0] = entropy, trials[trial]
                    best[0].threshold = thresholds[cut, trial]


@kernel
def _thresholds(images: Array, pixels: Array, trials: Array, cap: int) -> Array:
    """(3, trials), rising: midway between three pixels' answers, which leaves room for noise."""
    which, at = np.empty(3 * len(trials), np.uint32), np.empty(3 * len(trials), np.uint32)
    for index in range(len(which)):
        which[index], at[index] = _below(len(pixels)), index // 3
    answers = responses(images, pixels, which, trials, at, cap)
    result = np.empty((3, len(trials)), np.int32)
    for trial in range(len(trials)):
        a, b, c = answers[3 * trial], answers[3 * trial + 1], answers[3 * trial + 2]
        low, high = min(a, b, c), max(a, b, c)
        result[0, trial], result[2, trial] = (a + b + c - high - 1) // 2, (a + b + c - low - 1) // 2
        result[1, trial] = (low + high - 1) // 2
    return result


@kernel
def _counts(
    images: Array, pixels: Array, labels: Array, trials: Array, thresholds: Array, cap: int
) -> Array:
    """(trials, 4, labels): the pixels between each pair of thresholds.

    Asking one pixel all questions at once is four times as fast as `responses`.
    """
    count, flat = len(trials), images.reshape(len(images), -1)
    downs, rights = np.empty(2 * count, np.float32), np.empty(2 * count, np.float32)
    for t in range(count):
        downs[t], downs[count + t] = trials[t].first_down, trials[t].second_down
        rights[t], rights[count + t] = trials[t].first_right, trials[t].second_right
    of_place = [t for t in range(count) if trials[t].axis]
    numbers, answers = np.empty(2 * count, np.int32), np.empty(count, np.int32)
    counts = np.zeros((count, _THRESHOLDS + 1, N_LABELS), np.int32)
    for index in range(len(pixels)):
        pixel, label = pixels[index], np.uint32(labels[index])
        row, column, scale = pixel.row, pixel.column, pixel.scale
        image, depth = np.uint32(pixel.image), pixel.depth
        for t in range(2 * count):
            numbers[t] = spot(images, row + downs[t] * scale, column + rights[t] * scale)
        for t in range(2 * count):
            numbers[t] = flat[image, np.uint32(numbers[t])] - depth
        firsts, seconds = numbers[:count], numbers[count:]
        for t in range(count):
            answers[t] = contrast(firsts[t], seconds[t], cap)
        for t in of_place:
            answers[t] = coordinate(pixel, trials[t].axis)
        for t in range(count):
            answers[t] = (
                (answers[t] > thresholds[0, t])
                + (answers[t] > thresholds[1, t])
                + (answers[t] > thresholds[2, t])
            )
        for t in range(count):
            counts[t, np.uint32(answers[t]), label] += 1
    return counts


@kernel
def _invent(node: Any, place_share: float) -> None:
    if _uniform() < place_share:
        node.axis = 1 + _below(3)
        return
    node.first_down, node.first_right = _offset()
    if _uniform() < 0.5:
        node.second_down, node.second_right = _offset()


@kernel
def _nudge(node: Any) -> None:
    node.first_down, node.first_right = _nudged(node.first_down, node.first_right)
    node.second_down, node.second_right = _nudged(node.second_down, node.second_right)


@kernel
def _nudged(down: int, right: int) -> tuple[int, int]:
    spread = 0.5 * math.hypot(down, right)
    # Whole centimetres, which are finer than a pixel and compress better.
    centimetres = round((down + spread * (_uniform() - 0.5)) / 10)
    return 10 * centimetres, 10 * round((right + spread * (_uniform() - 0.5)) / 10)


@kernel
def _offset() -> tuple[int, int]:
    length = _SHORTEST_MM * (_LONGEST_MM / _SHORTEST_MM) ** (_uniform() ** 0.8)
    angle = 2 * math.pi * _uniform()
    return 10 * round(length * math.cos(angle) / 10), 10 * round(length * math.sin(angle) / 10)


@kernel
def _uniform() -> float:
    return np.random.random()  # noqa: NPY002


@kernel
def _below(count: int) -> int:
    return int(_uniform() * count)


@kernel
def _partition(images: Array, pixels: Array, labels: Array, node: Array, cap: int) -> int:
    """Keeps each side in order, so that the pixels of one image stay together in the cache."""
    others, other_labels, left, right = np.empty_like(pixels), np.empty_like(labels), 0, 0
    everyone = np.arange(len(pixels)).astype(np.uint32)
    answers = responses(images, pixels, everyone, node, np.zeros_like(everyone), cap)
    for index in range(len(pixels)):
        if answers[index] > node[0].threshold:
            others[right], other_labels[right] = pixels[index], labels[index]
            right += 1
        else:
            pixels[left], labels[left] = pixels[index], labels[index]
            left += 1
    for index in range(right):
        pixels[left + index], labels[left + index] = others[index], other_labels[index]
    return left


@kernel
def fit_leaves(
    leaves: Array, points: Array, owners: Array, targets: Array, away: Array, radius: float
) -> tuple[Array, Array]:
    """A forest's `shares` and `votes`. A vote is the mode of target - point over a leaf."""
    order, edges = np.argsort(leaves), np.append(0, np.cumsum(np.bincount(leaves)))
    n_leaves, joints = len(edges) - 1, targets.shape[1]
    shares, votes = np.zeros((n_leaves, 2), np.int8), np.zeros((n_leaves, joints, 4), np.int8)
    offsets = np.ones((4, _MOST_PIXELS), np.float32)
    for leaf in range(n_leaves):
        everything = order[edges[leaf] : edges[leaf + 1]]
        bodies = everything[owners[everything] >= 0]
        shares[leaf, BODY] = round(FULL_SHARE * len(bodies) / (len(everything) + 1))
        shares[leaf, AWAY] = round(
            FULL_SHARE * (away[owners[bodies]].sum() + 1) / (len(bodies) + 2)
        )
        some = bodies[:: len(bodies) // _MOST_PIXELS + 1]
        if not len(some):
            continue
        for joint in range(joints):
            for index, pixel in enumerate(some):
                for axis in range(3):
                    offsets[axis, index] = targets[owners[pixel], joint, axis] - points[pixel, axis]
            peak = modes(offsets, len(some), radius, 1, _MEAN_SHIFT_SEEDS)[0]
            share = peak[DENSITY] / len(some) * len(bodies) / (len(everything) + _PSEUDO_PIXELS)
            if (
                share > _MIN_VOTE_SHARE
                and max(abs(peak[0]), abs(peak[1]), abs(peak[2])) < FULL_SHARE * VOTE_UNIT_M
            ):
                for axis in range(3):
                    votes[leaf, joint, axis] = round(peak[axis] / VOTE_UNIT_M)
                rounded = _SHARE_STEP * round(FULL_SHARE * share / _SHARE_STEP)
                votes[leaf, joint, WEIGHT] = min(rounded, FULL_SHARE)
    return shares, votes
