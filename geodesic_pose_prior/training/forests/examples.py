"""Labelled pixels for the two forests."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ...body import joints as j
from ...body.level import OPTICAL_UP
from ...common.arrays import Array, crossed
from ...depth.view import NO_READING, View
from ...detection.forests.candidates import NO_HINTS, Foreground, find_torsos, foreground_of
from ...detection.forests.crop import coarse_pixels, cut_out, fine_pixels
from ...detection.forests.forest import Forest, described
from ...simulation.rooms import Shot
from ..corpus import owners_in

_BACKGROUND = 0
MIN_VISIBLE_M2 = 0.12  # That must show of somebody who is to be found.

_MATCH_M = 0.3  # From a candidate to the torso that it stands for.

# A pixel's part is the nearest of these marks. Each lies on the line from one joint to another, and
# has a radius in metres, a coarser part, and how often its pixels are drawn.
_UPPER_ARM = (0.1, 0.06, 2, 1), (0.55, 0.045, 4, 1.5), (1, 0.04, 4, 2.5)
_FOREARM = (0.5, 0.035, 5, 3), (1, 0.03, 5, 4), (1.4, 0.03, 5, 4)
_THIGH = (0, 0.11, 3, 0.7), (0.5, 0.07, 6, 0.7), (1, 0.05, 6, 1)
_SHIN = (0.5, 0.05, 7, 1), (1.05, 0.04, 7, 1.5)
_LIMB_MARKS = [(_UPPER_ARM, _FOREARM)] * 2 + [(_THIGH, _SHIN)] * 2
_MARKS = np.array(
    [(j.NECK, j.HEAD, 1, 0.1, 1, 1), (j.NECK, j.HEAD, 0.2, 0.07, 2, 1)]
    + [(j.TORSO, side, 0.35, 0.11, 2, 0.6) for side in j.SHOULDERS]
    + [(j.TORSO, side, 0.25, 0.11, 3, 0.6) for side in j.HIPS]
    + [(*j.LIMBS[n, k : k + 2], *mark) for n, k in np.ndindex(4, 2) for mark in _LIMB_MARKS[n][k]]
)
_START, _END, _PLACE, _RADIUS, _COARSE, _ODDS = range(6)
N_LABELS = 1 + len(_MARKS)
_COARSE_PARTS = np.append(_BACKGROUND, _MARKS[:, _COARSE]).astype(np.int8)
_DRAWING_ODDS = np.append(0, _MARKS[:, _ODDS])

_BODY_PIXELS, _OTHER_PIXELS, _ROOM_PIXELS = 300, 110, 450
_FALSE_CROP_CHANCE = 0.8  # That an image's likeliest false candidate is kept.


class Truth(NamedTuple):
    """Each person's joints with their sides as seen, whether they face away, and their area."""

    joints: Array
    away: Array
    areas: Array
    owners: Array

    def alone(self, view: View, person: int) -> View:
        return view._replace(
            depth=np.where(self.owners == person, view.depth, np.int16(NO_READING))
        )

    def match(self, torso: Array) -> int | None:
        gaps = np.linalg.norm(self.joints[:, j.TORSO] - torso, axis=1)
        return int(gaps.argmin()) if (gaps < _MATCH_M).any() else None


def truth_of(shot: Shot, foreground: Foreground) -> Truth:
    people, view = shot.people, foreground.view
    ahead = crossed(j.leftward(people), people[:, j.NECK] - people[:, j.TORSO])
    away = (ahead * people[:, j.TORSO]).sum(axis=1) > 0
    owners = owners_in(view, shot).astype(np.int16)
    areas = (
        np.bincount(owners[owners >= 0], minlength=len(people))
        * (people[:, j.TORSO, 2] / view.focal) ** 2
    )
    return Truth(
        np.where(away[:, None, None], people[:, j.OTHER_SIDE], people), away, areas, owners
    )


def parts_of(points: Array, joints: Array) -> Array:
    """The label of each of one person's `points`."""
    starts, ends = joints[_MARKS[:, [_START, _END]].astype(int).T]
    marks = starts + _MARKS[:, [_PLACE]] * (ends - starts)
    squares = (
        (points * points).sum(axis=1)[:, None] - 2 * points @ marks.T + (marks * marks).sum(axis=1)
    )
    return 1 + (np.sqrt(np.abs(squares)) - _MARKS[:, _RADIUS]).argmin(axis=1).astype(np.int8)


class Example(NamedTuple):
    """One image. `owners` has each pixel's row of `targets` (n, joints, 3) and `away`, or -1."""

    image: Array
    pixels: Array
    labels: Array
    owners: Array
    targets: Array
    away: Array


def looked_at(shot: Shot, rng: np.random.Generator) -> tuple[Foreground, Truth]:
    """As a detector would, which is not told of the camera's pitch."""
    foreground = foreground_of(shot.frame, np.array(OPTICAL_UP), use_planes=rng.random() < 0.95)
    return foreground, truth_of(shot, foreground)


def room_examples(shots: Iterator[Shot], rng: np.random.Generator) -> Iterator[Example]:
    """Whole views, whose pixels are to vote for their torso."""
    for shot in shots:
        foreground, truth = looked_at(shot, rng)
        pixels = rng.permutation(foreground.pixels)
        owners = truth.owners[pixels[:, 0], pixels[:, 1]]
        kept = (owners >= 0) | (np.cumsum(owners < 0) < _ROOM_PIXELS)
        (records, points), owners = described(foreground.view, pixels[kept], 0.0), owners[kept]
        labels = np.zeros(len(owners), np.int8)
        for person, joints in enumerate(truth.joints):
            labels[owners == person] = _COARSE_PARTS[parts_of(points[owners == person], joints)]
        yield Example(
            foreground.view.depth, records, labels, owners, truth.joints[:, [j.TORSO]], truth.away
        )


def crop_examples(
    shots: Iterator[Shot], rng: np.random.Generator, torso_forest: Forest
) -> Iterator[Example]:
    """Crops around people, as roughly centred as the forest does it, and around its mistakes."""
    for shot in shots:
        foreground, truth = looked_at(shot, rng)
        torsos = find_torsos(torso_forest, foreground.view, foreground.pixels, NO_HINTS)[:, :3]
        matches = [truth.match(torso) for torso in torsos]
        for person in np.flatnonzero(truth.areas > MIN_VISIBLE_M2).tolist():
            rough = truth.joints[person, j.TORSO] + rng.normal(0, 0.05, 3)
            is_found = person in matches and rng.random() < 0.5
            yield _crop(
                foreground, truth, torsos[matches.index(person)] if is_found else rough, person, rng
            )
        if None in matches and rng.random() < _FALSE_CROP_CHANCE:
            yield _crop(foreground, truth, torsos[matches.index(None)], None, rng)


def _crop(
    foreground: Foreground, truth: Truth, torso: Array, person: int | None, rng: np.random.Generator
) -> Example:
    up = foreground.up + rng.normal(0, 0.04, 3)
    crop = cut_out(foreground.view, torso, up)
    depth, distance = crop.view.depth, crop.distance
    pixels = fine_pixels(depth, distance, coarse_pixels(depth, distance))
    records, points = described(crop.view, pixels, crop.distance)
    labels, people = np.zeros(len(pixels), np.int8), [] if person is None else [person]
    targets = truth.joints[people] @ crop.axes.T
    if person is not None:
        own = (
            cut_out(truth.alone(foreground.view, person), torso, up).view.depth[tuple(pixels.T)]
            < NO_READING
        )
        labels[own] = parts_of(points[own], targets[0])
    # Walls and floors are plenty and easy, so what is near the middle is drawn more often.
    nearness = np.exp(-3 * np.linalg.norm(points - (0, 0, crop.distance), axis=1))
    others = _OTHER_PIXELS * (3 if person is None else 1)
    on_body = _drawn(_DRAWING_ODDS[labels], _BODY_PIXELS, rng)
    drawn = np.concatenate([on_body, _drawn(nearness * (labels == _BACKGROUND), others, rng)])
    owners = np.where(labels[drawn] == _BACKGROUND, -1, 0)
    return Example(
        crop.view.depth, records[drawn], labels[drawn], owners, targets, truth.away[people]
    )


def _drawn(odds: Array, count: int, rng: np.random.Generator) -> Array:
    """Without replacement, so fewer than `count` if there are no more."""
    possible = np.flatnonzero(odds)
    return possible[np.argsort(rng.exponential(size=len(possible)) / odds[possible])[:count]]
