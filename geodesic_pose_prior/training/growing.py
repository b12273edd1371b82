"""Grows one tree, whose splits tell body parts apart (Shotton and others, 2011)."""

import math
from typing import Any

import numpy as np

from ..arrays import Array
from ..compiled import kernel
from ..detection.forest import NODE, contrast, coordinate, responses, spot
from .labels import N_LABELS

_MAX_DEPTH = 26
_JUDGED = 2500  # A large node's splits are compared on so many of its pixels.
_TRIALS, _REFINEMENTS, _THRESHOLDS = 160, 48, 3
_SHORTEST, _LONGEST = 25.0, 1000.0  # Millimetres from a pixel to its probe.


@kernel
def grow(
    images: Array, pixels: Array, labels: Array, cap: int, least: int, place_share: float, seed: int
) -> Array:
    """The nodes. One with fewer than `least` pixels is a leaf. Reorders `pixels` and `labels`.

    `place_share` of the questions tried are about where a pixel lies.
    """
    np.random.seed(seed)  # noqa: NPY002 (numba's own generator)
    nodes, n_nodes, n_leaves = np.zeros(8 * len(pixels) // least + 3, NODE), 1, 0
    entropies = np.zeros(2 * _JUDGED + 1)
    for count in range(1, len(entropies)):
        entropies[count] = count * math.log(count)
    pending = [(0, 0, len(pixels), 0)]
    while pending:
        index, start, stop, depth = pending.pop()
        own, own_labels, node = pixels[start:stop], labels[start:stop], nodes[index]
        middle = start
        if stop - start >= least and depth < _MAX_DEPTH and n_nodes + 2 <= len(nodes):
            step = max(len(own) // _JUDGED, 1)
            some, some_labels = own[::step].copy(), own_labels[::step].copy()
            if some_labels.min() < some_labels.max():
                _choose(
                    nodes[index : index + 1], images, some, some_labels, cap, place_share, entropies
                )
                middle += _partition(images, own, own_labels, nodes[index : index + 1], cap)
        if start < middle < stop:
            node.child = n_nodes
            pending.append((n_nodes + 1, middle, stop, depth + 1))
            pending.append((n_nodes, start, middle, depth + 1))
            n_nodes += 2
        else:
            nodes[index] = np.zeros(1, NODE)[0]
            node.child = ~n_leaves
            n_leaves += 1
    return nodes[:n_nodes]


@kernel
def _choose(
    best: Array,
    images: Array,
    pixels: Array,
    labels: Array,
    cap: int,
    place_share: float,
    entropies: Array,
) -> None:
    """Put in `best` the best of some random questions, and then of slight changes to it."""
    lowest = np.inf
    for count in (_TRIALS, _REFINEMENTS):
        trials = np.zeros(count, NODE)
        for trial in range(count):
            if count == _TRIALS:
                _invent(trials[trial], place_share)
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
                        entropy -= entropies[left] + entropies[totals[label] - left]
                        below += left
                entropy += entropies[below] + entropies[len(pixels) - below]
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
        row = pixel.row
        column = pixel.column
        scale = pixel.scale
        image = np.uint32(pixel.image)
        depth = pixel.depth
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
    return 10 * round((down + spread * (_uniform() - 0.5)) / 10), 10 * round(
        (right + spread * (_uniform() - 0.5)) / 10
    )


@kernel
def _offset() -> tuple[int, int]:
    length = _SHORTEST * (_LONGEST / _SHORTEST) ** (_uniform() ** 0.8)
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
