"""Random furniture and clutter. Each piece stands at the origin, faces along x, and has z up."""

import itertools
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike
from scipy.spatial.transform import Rotation

from ..body.level import turns
from ..common.arrays import Array, unit
from .rendering import ABOUT, BLOCK, FORM, ROD, balls, blocks, moved, rods, tagged

_CORNERS = np.array([(1, 1, 0), (1, -1, 0), (-1, 1, 0), (-1, -1, 0)])
_UP = np.array([0.0, 0, 1])


def random_piece(rng: Generator) -> Array:
    makers, odds = zip(*_PIECE_ODDS.items(), strict=True)
    piece = makers[rng.choice(len(makers), p=np.divide(odds, sum(odds)))](rng)
    if rng.random() < 0.55:
        piece = np.concatenate([piece, _lumps(rng, piece)])
    return moved(piece, np.diag(rng.uniform(0.85, 1.18, 3)))


def chair(rng: Generator, height: float | None = None) -> Array:
    """With its seat's top at `height`."""
    height = height or rng.uniform(0.4, 0.55)
    half, thick, back = rng.uniform((0.19, 0.015, 0.12), (0.28, 0.05, 0.36))
    shape = blocks if rng.random() < 0.55 else balls
    recline = Rotation.from_rotvec((0, rng.uniform(0, 0.3), 0)).as_matrix()
    rest = np.array([-half - 0.04, 0, height + back + rng.uniform(0, 0.16)])
    parts = [
        blocks((0, 0, height - thick), (half, half, thick)),
        rods((-half, 0, height), rest, 0.02, 0.02),
    ]
    if rng.random() < 0.3:  # Slats under a rail.
        slats = np.outer(np.linspace(-half, half, rng.integers(2, 7)), (0, 1, 0))
        top = rest + back * _UP
        parts += [rods(slats - (half, 0, -height), slats + top, 0.018, 0.018)]
        parts += [blocks(top, (0.015, half, rng.uniform(0.02, 0.1)))]
    else:
        parts += [shape(rest, (thick + 0.015, half * rng.uniform(0.85, 1.2), back), recline)]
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
    if rng.random() < 0.2:
        parts += [_coat(rng, rest + back * _UP)]
    return tagged(np.concatenate(parts), -1 if rng.random() < 0.2 else 1)


def sofa(rng: Generator, height: float | None = None) -> Array:
    height, width = height or rng.uniform(0.35, 0.48), rng.uniform(0.35, 1.1)
    back, shape = rng.uniform(0.35, 0.5), blocks if rng.random() < 0.6 else balls
    parts = [
        blocks((0, 0, height / 2), (0.3, width, height / 2)),
        blocks((-0.38, 0, back), (0.12, width, back)),
        shape([(-0.05, y * (width + 0.08), 0.33) for y in (-1, 1)], (0.4, 0.11, 0.33)),
        _heap(rng, rng.integers(4), (-0.18, 0, height + 0.12), (0.05, width / 2, 0.03), 0.25),
    ]
    if rng.random() < 0.6:
        count = max(round(width / 0.3), 1)
        middles = np.outer((np.arange(count) * 2 + 1) / count - 1, (0, width, 0))
        parts += [balls(np.add(middles, (-0.3, 0, 1.6 * back)), (0.14, 1.2 * width / count, 0.27))]
        parts += [
            balls(np.add(middles, (0.05, 0, height - 0.05)), (0.34, 1.2 * width / count, 0.1))
        ]
    return np.concatenate(parts)


def bed(rng: Generator, height: float | None = None) -> Array:
    """With its head at -x. One whose `height` is given is made for somebody to lie on."""
    lumps, height = rng.integers(4 if height else 16), height or rng.uniform(0.35, 0.7)
    width, board = rng.uniform((0.4, 0.3), (0.9, 0.7))
    cover = rng.normal((0, 0, height - 0.03), (0.45, width / 2.5, 0.02), (lumps, 3))
    pillows = rng.normal((-0.8, 0, height + 0.04), (0.06, width / 2, 0.03), (rng.integers(5), 3))
    parts = [
        blocks((0, 0, height / 2), (1, width, height / 2)),
        blocks((-1.04, 0, board), (0.03, width, board)),
        balls(
            cover,
            rng.uniform((0.15, 0.06, 0.04), (0.55, 0.3, 0.15), cover.shape),
            _yaws(rng, lumps),
        ),
        balls(pillows, rng.uniform((0.1, 0.2, 0.06), (0.22, 0.36, 0.2), pillows.shape)),
    ]
    return np.concatenate(parts)


def load(rng: Generator, hands: Array) -> Array:
    """What somebody carries, given their wrists: a bag, a stick with something on it, or a box."""
    hand, chance = hands[rng.integers(2)], rng.random()
    if chance < 0.3:
        return _heap(rng, 1, hand - 0.22 * _UP, 0.02, 0.22)
    if chance < 0.55:
        tip = hand + rng.uniform(0.2, 0.9) * unit(rng.normal(size=3))
        return np.concatenate([rods(hand, tip, 0.015, 0.015), _heap(rng, 1, tip, 0.01, 0.2)])
    is_between = np.linalg.norm(hands[0] - hands[1]) < 0.5
    return _heap(
        rng, 1, hands.mean(axis=0) if is_between else hand, 0.03, 0.2 if is_between else 0.1
    )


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


def _dining_set(rng: Generator) -> Array:
    top = table(rng)
    if rng.random() < 0.3:
        top[0, ABOUT, FORM] = ROD
    depth, width = top[0, 1, 0], top[0, 2, 1]
    seat, parts = chair(rng), [top]
    for side, y in itertools.product((-1, 1), np.arange(0.3 - width, width, 0.6)):
        if rng.random() < 0.75:
            heading = (side > 0) * np.pi + rng.normal(0, 0.35)
            parts.append(placed(seat, side * (depth + rng.uniform(-0.1, 0.4)), y, heading))
    return np.concatenate(parts)


def _counter(rng: Generator) -> Array:
    """As of a kitchen or a shop, with things on it and cupboards above."""
    width, height = rng.uniform((0.4, 0.7), (1.4, 1.15))
    parts = [
        blocks(height / 2 * _UP, (0.3, width, height / 2)),
        _heap(rng, rng.integers(3, 18), (height + 0.1) * _UP, (0.12, width / 2, 0.06), 0.17),
    ]
    if rng.random() < 0.5:
        parts += [blocks((-0.15, 0, 1.8), (0.16, width * rng.uniform(0.4, 1), 0.35))]
    return np.concatenate(parts)


def _coat(rng: Generator, collar: Array) -> Array:
    """An empty one, with its sleeves hanging."""
    thick, half, length = rng.uniform((0.04, 0.17, 0.25), (0.13, 0.28, 0.5))
    tops = collar + np.outer((-1, 1), (0, half, 0)) - 0.06 * _UP
    cuffs = tops + rng.normal((0, 0, -0.55), 0.05, (2, 3))
    parts = [
        balls(collar - 0.8 * length * _UP, (thick, 1.1 * half, length)),
        balls(collar - 0.06 * _UP, (thick, 1.1 * half, 0.09)),
        rods(tops, cuffs, 0.055, 0.04),
    ]
    return np.concatenate(parts)


def _rack(rng: Generator) -> Array:
    rail = rng.uniform(1.2, 1.8) * _UP
    coats = [
        placed(_coat(rng, rail), 0, 0.2 * index - 0.3, rng.normal(1, 0.7))
        for index in range(rng.integers(1, 5))
    ]
    return np.concatenate([rods(rail - (0, 0.5, 0), rail - (0, -0.5, 0), 0.015, 0.015), *coats])


def _lamp(rng: Generator) -> Array:
    """On a cabinet, or hanging from the ceiling."""
    is_hanging, (radius, tall, stand) = rng.random() < 0.3, rng.uniform(0.08, (0.25, 0.35, 0.5))
    base = rng.uniform(1.4, 2) if is_hanging else rng.uniform(0.4, 1.0)
    shade = rods(
        (base + stand) * _UP, (base + stand + tall) * _UP, radius, radius * rng.uniform(0.4, 1)
    )
    if is_hanging:
        return np.concatenate([shade, rods((base + stand) * _UP, 3 * _UP, 0.01, 0.01)])
    foot = balls((base + stand / 2) * _UP, (*[rng.uniform(0.02, 0.14)] * 2, 0.6 * stand))
    return np.concatenate([shade, foot, blocks(base / 2 * _UP, (0.22, 0.27, base / 2))])


def _robot(rng: Generator) -> Array:
    """An arm on a base."""
    height, radius, girth = rng.uniform((0.25, 0.15, 0.035), (0.9, 0.35, 0.09))
    links = unit(rng.normal((0, 0, 0.5), 0.8, (4, 3))) * rng.uniform(0.12, 0.55, (4, 1))
    joints = height * _UP + np.cumsum([0 * _UP, *links], axis=0)
    parts = [rods(0 * _UP, height * _UP, radius, radius), balls(joints, 1.25 * girth)]
    return np.concatenate([*parts, rods(joints[:-1], joints[1:], girth, 0.9 * girth)])


def _bundle(rng: Generator) -> Array:
    """Soft things, low or leaning: bags, blankets, cushions or a rolled carpet."""
    count, rise = rng.integers(1, 7), float(rng.choice([0.03, 0.03, 0.3]))
    places = np.abs(rng.normal((0, 0, 0.1), (0.35, 0.15, rise), (count, 3))) - (0.25, 0.1, 0)
    tilts = Rotation.from_rotvec(rng.normal(0, (2 * rise, 2 * rise, 0.8), (count, 3))).as_matrix()
    return balls(places, rng.uniform((0.12, 0.07, 0.04), (0.55, 0.3, 0.22), (count, 3)), tilts)


def _stairs(rng: Generator) -> Array:
    steps = np.outer(np.arange(rng.integers(3, 10)) + 0.5, (0.26, 0, 0.18)) - (0.8, 0, 0)
    posts = steps - (0, 0.45, 0)
    parts = [
        blocks(steps, (0.14, 0.45, rng.uniform(0.02, 0.09))),
        rods(posts, posts + 0.9 * _UP, 0.02, 0.02),
    ]
    return np.concatenate([*parts, rods(posts[0] + 0.9 * _UP, posts[-1] + 0.9 * _UP, 0.03, 0.03)])


def _lumps(rng: Generator, piece: Array) -> Array:
    """Cloth and odds and ends on a piece. Were only people lumpy, all lumps would be people."""
    sizes = np.abs(np.linalg.det(piece[:, 1:ABOUT])) ** 0.4
    hosts = piece[rng.choice(len(piece), count := int(rng.integers(3, 22)), p=sizes / sizes.sum())]
    spots = rng.normal((0, 0, 0.6), 0.8, (count, 3))
    spots /= np.abs(spots).max(axis=1, keepdims=True) * np.where(
        hosts[:, ABOUT, [FORM]] == BLOCK, 1, 1.3
    )
    places = hosts[:, 0] + (spots[:, None] @ hosts[:, 1:ABOUT])[:, 0]
    radii = rng.uniform((0.02, 0.04, 0.05), (0.08, 0.14, 0.3), (count, 3))
    return balls(places, radii, Rotation.from_quat(rng.normal(size=(count, 4))).as_matrix())


def _ledge(rng: Generator) -> Array:
    """A shelf, a sill or a picture, at any height."""
    height, halves = rng.uniform(0.7, 2.1), rng.uniform((0.03, 0.2, 0.01), (0.2, 1.0, 0.3))
    things = _heap(
        rng, rng.integers(10), (height + halves[2] + 0.08) * _UP, halves * (0.3, 0.5, 0.1), 0.16
    )
    return np.concatenate([blocks(height * _UP, halves), things])


def _yaws(rng: Generator, count: Any) -> Array | None:
    return turns(rng.normal(0, 0.8, count)) if count else None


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
    chair: 5, table: 4, sofa: 3, _cabinet: 3, _shelves: 1.5, _plant: 1.5, _stand: 1.5, _column: 1.5,
    _pile: 2, _frame: 1, _curtain: 0.8, bed: 2.5, _dining_set: 2.5, _counter: 2, _rack: 1,
    _lamp: 1.5, _robot: 0.8, _bundle: 3, _stairs: 0.3, _ledge: 2,
}  # fmt: skip
