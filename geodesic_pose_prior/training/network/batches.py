"""Labelled views for the finder, and labelled crops for the poser."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from ...body import joints as j
from ...body.level import OPTICAL_UP
from ...common.arrays import Array, crossed, unit
from ...detection.network import inputs
from ...detection.network.inputs import NO_FLOOR, GroundedView, PoserCrop, Window
from ...simulation.rooms import Shot
from ..corpus import owners_in

N_VIEWS, N_PEOPLE, N_THINGS = 20, 44, 28

_VIEW_SHAPE = 112, 160
_AXIS = [j.HEAD, j.NECK, j.TORSO]
_MIN_VISIBLE_M2, _MIN_AXIS_M2, _AXIS_RADIUS_M = 0.12, 0.05, 0.24
_SAME_BODY_M, _OTHER_BODY_M = 0.28, 0.5  # From a crop's middle to a torso.
_LEAST_VOTE_NATS = -3.5
_PROFILE_COSINE = 0.35


class Lesson(NamedTuple):
    """One image. Those who are not `due` show too little to be asked for, and are no mistake."""

    scene: GroundedView
    owners: Array
    people: Array
    due: Array
    true_floor: Array


def lesson_of(shot: Shot) -> Lesson:
    scene = inputs.grounded(shot.frame, np.array(OPTICAL_UP))
    owners, due = owners_in(scene.view, shot), []
    for person, joints in enumerate(shot.people):
        x, y, z = inputs.cell_points(scene.view, np.flatnonzero(owners == person)[::3])
        areas = 3 * (z / scene.view.focal) ** 2
        gaps = np.linalg.norm(np.column_stack([x * z, y * z, z]) - joints[_AXIS, None], axis=2)
        on_axis = areas @ (gaps < _AXIS_RADIUS_M).any(axis=0)
        due.append(
            areas.sum() > _MIN_VISIBLE_M2 and on_axis > _MIN_AXIS_M2 and joints[j.TORSO, 2] > 0.3
        )
    floor = NO_FLOOR if shot.height is None else np.append(shot.up, shot.height)
    return Lesson(scene, owners, shot.people, np.array(due, bool), floor)


def varied(lesson: Lesson, rng: Generator) -> Lesson:
    """The floor is at times unknown though in view, or known though out of view."""
    chance, scene = rng.random(), lesson.scene
    if chance < 0.12:
        scene = scene._replace(up=np.array(OPTICAL_UP), floor=NO_FLOOR)
    elif chance < 0.35 and lesson.true_floor.any():
        floor = lesson.true_floor + rng.normal(0, (0.01, 0.01, 0.01, 0.03))
        scene = scene._replace(up=floor[:3], floor=floor)
    return lesson._replace(scene=scene)


class FinderExample(NamedTuple):
    """For each cell: its point, its offset to a torso, whether it has one, and its weight."""

    channels: Array
    points: Array
    step: float
    offsets: Array
    is_person: Array
    weights: Array


def finder_example(lesson: Lesson, rng: Generator) -> FinderExample:
    view, (height, width) = lesson.scene.view, _VIEW_SHAPE
    across = rng.uniform(0.85, 1.05) * view.depth.shape[1] / view.focal / width
    down = across * rng.uniform(0.92, 1.12)
    left = -view.column / view.focal + rng.random() * (
        view.depth.shape[1] / view.focal - across * width
    )
    top = -view.row / view.focal + rng.random() * (view.depth.shape[0] / view.focal - down * height)
    sampled = inputs.whole(lesson.scene, Window(left, across, top, down, height, width))
    places = inputs.cell_places(sampled)
    points, owners = inputs.cell_points(view, places), lesson.owners.ravel()[places]
    torsos = np.vstack([lesson.people[:, j.TORSO], np.zeros(3)])[owners]
    # Or a near person, with their many cells, would outweigh all the far ones.
    shares = (40 / np.bincount(owners + 1)[owners + 1]).clip(0.1, 4) ** 0.7
    weights = np.where(owners < 0, points[2] > 0, shares * np.append(lesson.due, False)[owners])
    return FinderExample(
        sampled.channels, points, across, inputs.offsets_to(torsos.T, points), owners >= 0, weights
    )


class Crops(NamedTuple):
    """People come first. `facings` says which of the poser's two answers each one trains."""

    channels: Array
    joints: Array
    faces_away: Array
    facings: Array


def crops_of(
    lessons: Sequence[Lesson], views: Sequence[FinderExample], answers: Array, rng: Generator
) -> Crops:
    """Around people, as roughly as the finder finds them, and around its worst mistakes."""
    people, things = [], []
    for lesson, view, own in zip(lessons, views, answers, strict=True):
        found = inputs.voted_torsos(own, view.points, view.step, _LEAST_VOTE_NATS, 8)
        gaps = np.linalg.norm(found[:, None, :3] - lesson.people[:, j.TORSO], axis=2)
        for person in np.flatnonzero(lesson.due):
            near = found[gaps[:, person] < _SAME_BODY_M, :3]
            people.append((lesson, lesson.people[person], near))
        for *torso, _, odds in found[(gaps > _OTHER_BODY_M).all(axis=1)]:
            things.append((odds + rng.gumbel(), lesson, np.array(torso)))
    things.sort(key=lambda thing: -thing[0])
    things += [(0, lessons[0], rng.normal((0, 0, 9), 0.5))] * N_THINGS
    drawn = np.resize(rng.permutation(len(people)), N_PEOPLE)
    rows = [_person(*people[index], rng) for index in drawn]
    channels, joints, cosines = zip(*rows, strict=True)
    others = [_crop(own, torso, rng).channels(own.scene) for _, own, torso in things[:N_THINGS]]
    facings = np.array(cosines) > rng.uniform(-_PROFILE_COSINE, _PROFILE_COSINE, N_PEOPLE)
    return Crops(np.array([*channels, *others]), np.array(joints), np.array(cosines) > 0, facings)


def _person(
    lesson: Lesson, joints: Array, found: Array, rng: Generator
) -> tuple[Array, Array, float]:
    """The crop, the joints in it, and the cosine between their facing and the line of sight."""
    is_found = len(found) and rng.random() < 0.6
    middle = (
        found[0] + rng.normal(0, 0.02, 3) if is_found else joints[j.TORSO] + rng.normal(0, 0.06, 3)
    )
    crop = _crop(lesson, middle, rng)
    ahead = unit(crossed(j.leftward(joints), joints[j.NECK] - joints[j.TORSO]))
    return crop.channels(lesson.scene), crop.encoded(joints), ahead @ crop.axes[2]


def _crop(lesson: Lesson, middle: Array, rng: Generator) -> PoserCrop:
    return PoserCrop(middle, lesson.scene.up + rng.normal(0, 0.06, 3))
