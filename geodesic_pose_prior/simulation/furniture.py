"""Random furniture and clutter. Each piece stands at the origin, faces along x, and has z up."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike
from scipy.spatial.transform import Rotation

from ..body.level import turns
from ..common.arrays import Array, unit
from .rendering import ABOUT, FORM, balls, blocks, moved, rods, tagged

_CORNERS = np.array([(1, 1, 0), (1, -1, 0), (-1, 1, 0), (-1, -1, 0)])
_UP = np.array([0.0, 0, 1])


def random_piece(rng: Generator) -> Array:
    makers, odds = zip(*_PIECE_ODDS.items(), strict=True)
    return makers[rng.choice(len(makers), p=np.divide(odds, sum(odds)))](rng)


def chair(rng: Generator, height: float | None = None) -> Array:
    """With its seat's top at `height`."""
    height = height or rng.uniform(0.4, 0.55)
    half, thick, back = rng.uniform((0.19, 0.015, 0.12), (0.28, 0.05, 0.36))
    shape = blocks if rng.random() < 0.55 else balls
    recline = Rotation.from_rotvec((0, rng.uniform(0, 0.3), 0)).as_matrix()
    rest = np.array([-half - 0.04, 0, height + back + rng.uniform(0, 0.16)])
    parts = [
        blocks((0, 0, height - thick), (half, half, thick)),
        shape(rest, (thick + 0.015, half * rng.uniform(0.85, 1.2), back), recline),
        rods((-half, 0, height), rest, 0.02, 0.02),
    ]
    if rng.random() < 0.5:
        feet = 0.3 * turns(np.arange(5) * 1.257)[:, 0] + 0.04 * _UP
        parts += [rods(0.1 * _UP, [*feet, height * _UP], 0.025, 0.025)]
    else:
        parts += [rods(half * _CORNERS, 0.9 * half * _CORNERS + height * _UP, 0.016, 0.02)]
    if rng.random() < 0.45:
        sides = np.array([(0, y * (half + 0.05), height + 0.2) for y in (-1, 1)])
        parts += [blocks(sides, (0.17, 0.03, 0.02)), rods(sides, sides - 0.2 * _UP, 0.018, 0.018)]
    if rng.random() < 0.15:
        parts += [balls(rest + (back + 0.1) * _UP, (0.04, 0.14, 0.09))]
    if rng.random() < 0.15:  # A coat over the back.
        parts += [balls(rest - 0.1 * _UP, rng.uniform((0.06, 0.22, 0.25), (0.13, 0.3, 0.45)))]
    return tagged(np.concatenate(parts), -1 if rng.random() < 0.2 else 1)


def sofa(rng: Generator, height: float | None = None) -> Array:
    height, width = height or rng.uniform(0.35, 0.48), rng.uniform(0.35, 1.1)
    back, shape = rng.uniform(0.35, 0.5), blocks if rng.random() < 0.6 else balls
    parts = [
        blocks((0, 0, height / 2), (0.3, width, height / 2)),
        blocks((-0.38, 0, back), (0.12, width, back)),
        shape([(-0.05, y * (width + 0.08), 0.33) for y in (-1, 1)], (0.4, 0.11, 0.33)),
        _heap(rng, rng.integers(3), (-0.15, 0, height + 0.12), (0.05, width / 2, 0.03), 0.25),
    ]
    return np.concatenate(parts)


def table(rng: Generator) -> Array:
    depth, width, height = rng.uniform((0.28, 0.35, 0.65), (0.5, 1.1, 0.82))
    height *= rng.choice([1, 1, 1, 0.6, 1.3])
    corners = (depth - 0.04, width - 0.04, 0) * _CORNERS
    parts = [
        blocks(height * _UP, (depth, width, 0.02)),
        rods(corners, corners + height * _UP, 0.025, 0.025),
        _heap(rng, rng.integers(9), (height + 0.07) * _UP, (depth / 2, width / 2, 0.03), 0.17),
    ]
    if rng.random() < 0.4:
        parts += [blocks((0, width - 0.2, height / 2), (depth, 0.2, height / 2))]
    for _ in range(rng.integers(3)):
        stand = np.array([-depth / 2, rng.uniform(-width, width) * 0.7, height])
        screen = blocks(
            stand + 0.3 * _UP,
            rng.uniform((0.01, 0.17, 0.13), (0.04, 0.3, 0.2)),
            turns(rng.normal(0, 0.4)),
        )
        parts += [tagged(screen, rng.choice([-1, 1])), rods(stand, stand + 0.2 * _UP, 0.05, 0.02)]
    return np.concatenate(parts)


def _cabinet(rng: Generator) -> Array:
    halves = rng.uniform((0.1, 0.12, 0.12), (0.4, 0.6, 1.0))
    clutter = _heap(rng, rng.integers(4), (2 * halves[2] + 0.08) * _UP, halves * (0.4, 0.4, 0), 0.2)
    return np.concatenate([blocks(halves[2] * _UP, halves), clutter])


def _shelves(rng: Generator) -> Array:
    depth, width, height = rng.uniform((0.12, 0.25, 0.9), (0.25, 0.8, 2.1))
    levels = np.arange(0.05, height, rng.uniform(0.28, 0.45))
    boards = blocks(np.outer(levels, _UP), (depth, width, 0.012))
    sides = blocks([(0, y, height / 2) for y in (-width, width)], (depth, 0.012, height / 2))
    things = _heap(rng, rng.integers(4, 14), height / 2 * _UP, (0.03, width / 2, height / 4), 0.18)
    return np.concatenate([boards, sides, things])


def _plant(rng: Generator) -> Array:
    height, count = rng.uniform(0.5, 1.7), rng.integers(6, 22)
    tips = height * _UP + rng.normal(0, rng.uniform(0.12, 0.3), (count, 3))
    frames = Rotation.from_quat(rng.normal(size=(count, 4))).as_matrix()
    pot, stems = rods(0 * _UP, 0.35 * _UP, 0.13, 0.19), rods(0.3 * _UP, tips[:5], 0.025, 0.012)
    leaves = balls(tips, rng.uniform((0.08, 0.03, 0.005), (0.3, 0.12, 0.04), (count, 3)), frames)
    return np.concatenate([pot, stems, leaves])


def _stand(rng: Generator) -> Array:
    """A lamp, a fan, a tripod or a coat stand."""
    top = rng.uniform(0.9, 1.9) * _UP
    feet = rng.uniform(0.15, 0.45) * turns(np.arange(3) * 2.09)[:, 0]
    parts = [rods(rng.uniform(0.05, 0.9) * top, [*feet, top], 0.02, 0.02)]
    if rng.random() < 0.5:
        coats = top - 0.5 * _UP + rng.normal(0, 0.08, (rng.integers(1, 4), 3))
        parts += [balls(coats, rng.uniform((0.08, 0.12, 0.3), (0.16, 0.26, 0.55), coats.shape))]
    return np.concatenate([*parts, _heap(rng, 1, top, 0.02, 0.22)])


def _column(rng: Generator) -> Array:
    """A bin, a heater or a pillar."""
    height, radius = rng.choice([rng.uniform(0.3, 1.8), 3]), rng.uniform(0.06, 0.3)
    if rng.random() < 0.5:
        return blocks(height / 2 * _UP, (radius * rng.uniform(0.1, 1), radius * 1.5, height / 2))
    return rods(0 * _UP, height * _UP, radius, radius * rng.uniform(0.8, 1.2))


def _pile(rng: Generator) -> Array:
    height = rng.uniform(0.15, 0.9)
    return _heap(rng, rng.integers(2, 10), height * _UP, (0.15, 0.15, height / 2), 0.38)


def _frame(rng: Generator) -> Array:
    """Tubes, as of a bicycle, a ladder or a robot's arm."""
    steps = unit(rng.normal(size=(rng.integers(4, 10), 3)) * (0.5, 1, 1.3)) * rng.uniform(0.25, 0.7)
    points = np.cumsum(steps, axis=0)
    points[:, 2] = np.abs(points[:, 2])
    radii = rng.uniform(0.015, 0.08, len(points))
    return rods(points[:-1], points[1:], radii[:-1], radii[1:])


def _curtain(rng: Generator) -> Array:
    folds = np.outer(np.arange(rng.integers(3, 10)) - 4, (0, 0.11, 0))
    folds[:, 0] = rng.normal(0, 0.03, len(folds))
    return rods(folds + rng.uniform(0, 0.9) * _UP, folds + rng.uniform(1.6, 2.5) * _UP, 0.075, 0.06)


def _heap(
    rng: Generator, count: Any, centre: ArrayLike, spread: ArrayLike, largest: float
) -> Array:
    """Odd things, with half sizes up to `largest`."""
    places = rng.normal(np.asarray(centre), np.asarray(spread), (count, 3))
    tilts = rng.normal(0, rng.choice([0.02, 0.6]), (count, 3)) + np.outer(
        rng.uniform(0, 6, count), _UP
    )
    frames = Rotation.from_rotvec(tilts).as_matrix() if count else None
    things = balls(places, rng.uniform(0.025, largest, (count, 3)), frames)
    things[:, ABOUT, FORM] = rng.integers(3, size=count)
    return tagged(things, rng.choice([1, 1, 1, 1, 1, -1], count))


def placed(piece: Array, x: float, y: float, heading: float) -> Array:
    return moved(piece, turns(heading).T, (x, y, 0))


_PIECE_ODDS: dict[Callable[[Generator], Array], float] = {
    chair: 5, table: 4, sofa: 1, _cabinet: 3, _shelves: 1.5, _plant: 1.5, _stand: 1.5, _column: 1.5,
    _pile: 2, _frame: 1, _curtain: 0.6,
}  # fmt: skip
