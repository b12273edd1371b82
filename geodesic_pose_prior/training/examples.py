"""Labelled pixels for the two forests."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..arrays import Array
from ..body import joints as j
from ..body.level import OPTICAL_UP
from ..depth.view import NO_READING
from ..detection.candidates import NO_HINTS, Scene, scene_of
from ..detection.crop import coarse_pixels, cut_out, fine_pixels
from ..detection.forest import Forest, described
from ..detection.torsos import find_torsos
from ..simulation.rooms import Shot
from .labels import BACKGROUND, COARSE, LEAST_VISIBLE, ODDS, Truth, parts_of, truth_of

_BODY_PIXELS, _OTHER_PIXELS, _ROOM_PIXELS = 300, 110, 450
_FALSE_CROPS = 0.8  # The chance that an image's likeliest false candidate is kept.


class Example(NamedTuple):
    """One image. `owners` has each pixel's row of `targets` (n, joints, 3) and `away`, or -1."""

    image: Array
    pixels: Array
    labels: Array
    owners: Array
    targets: Array
    away: Array


def looked_at(shot: Shot, rng: np.random.Generator) -> tuple[Scene, Truth]:
    """As a detector would, which is not told of the camera's pitch."""
    scene = scene_of(shot.frame, np.array(OPTICAL_UP), use_planes=rng.random() < 0.95)
    return scene, truth_of(shot, scene)


def room_examples(shots: Iterator[Shot], rng: np.random.Generator) -> Iterator[Example]:
    """Whole views, whose pixels are to vote for their torso."""
    for shot in shots:
        scene, truth = looked_at(shot, rng)
        pixels = rng.permutation(scene.pixels)
        owners = truth.owners[pixels[:, 0], pixels[:, 1]]
        kept = (owners >= 0) | (np.cumsum(owners < 0) < _ROOM_PIXELS)
        (records, points), owners = described(scene.view, pixels[kept], 0.0), owners[kept]
        labels = np.zeros(len(owners), np.int8)
        for person, joints in enumerate(truth.joints):
            labels[owners == person] = COARSE[parts_of(points[owners == person], joints)]
        yield Example(
            scene.view.depth, records, labels, owners, truth.joints[:, [j.TORSO]], truth.away
        )


def crop_examples(
    shots: Iterator[Shot], rng: np.random.Generator, finder: Forest
) -> Iterator[Example]:
    """Crops around people, as roughly centred as `finder` does it, and around its mistakes."""
    for shot in shots:
        scene, truth = looked_at(shot, rng)
        torsos = find_torsos(finder, scene.view, scene.pixels, NO_HINTS)[:, :3]
        matches = [truth.match(torso) for torso in torsos]
        for person in np.flatnonzero(truth.areas > LEAST_VISIBLE).tolist():
            rough = truth.joints[person, j.TORSO] + rng.normal(0, 0.05, 3)
            is_found = person in matches and rng.random() < 0.5
            yield _crop(
                scene, truth, torsos[matches.index(person)] if is_found else rough, person, rng
            )
        if None in matches and rng.random() < _FALSE_CROPS:
            yield _crop(scene, truth, torsos[matches.index(None)], None, rng)


def _crop(
    scene: Scene, truth: Truth, torso: Array, person: int | None, rng: np.random.Generator
) -> Example:
    up = scene.up + rng.normal(0, 0.04, 3)
    crop = cut_out(scene.view, torso, up)
    depth, distance = crop.view.depth, crop.distance
    pixels = fine_pixels(depth, distance, coarse_pixels(depth, distance))
    records, points = described(crop.view, pixels, crop.distance)
    labels, people = np.zeros(len(pixels), np.int8), [] if person is None else [person]
    targets = truth.joints[people] @ crop.axes.T
    if person is not None:
        own = (
            cut_out(truth.alone(scene.view, person), torso, up).view.depth[tuple(pixels.T)]
            < NO_READING
        )
        labels[own] = parts_of(points[own], targets[0])
    # Walls and floors are plenty and easy, so what is near the middle is drawn more often.
    nearness = np.exp(-3 * np.linalg.norm(points - (0, 0, crop.distance), axis=1))
    others = _OTHER_PIXELS * (3 if person is None else 1)
    drawn = np.concatenate([
        _drawn(ODDS[labels], _BODY_PIXELS, rng),
        _drawn(nearness * (labels == BACKGROUND), others, rng),
    ])  # fmt: skip
    owners = np.where(labels[drawn] == BACKGROUND, -1, 0)
    return Example(
        crop.view.depth, records[drawn], labels[drawn], owners, targets, truth.away[people]
    )


def _drawn(odds: Array, count: int, rng: np.random.Generator) -> Array:
    """Without replacement, so fewer than `count` if there are no more."""
    possible = np.flatnonzero(odds)
    return possible[np.argsort(rng.exponential(size=len(possible)) / odds[possible])[:count]]
