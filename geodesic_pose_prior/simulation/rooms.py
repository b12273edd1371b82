"""Single depth images of random rooms with people in them, from a camera anywhere."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

from ..body import joints as j
from ..body.level import OPTICAL_UP, level_rotation, rotations, turns
from ..common.arrays import Array
from ..depth.camera import Camera, pinhole
from ..depth.frame import DepthFrame
from ..depth.planes import floor_of
from . import furniture
from .bodies import Build, flesh, folds
from .poses import Poses, Support
from .rendering import NOTHING_M, THING, Canvas, blocks, moved, splatted, tagged
from .sensor import DepthNoise

SHOT_SHAPE = (240, 320)

_FOCALS_PX = (150.0, 190.0, 230.0, 255.0, 265.0, 285.0, 285.0)
_PIECES_IN_STOCK, _RESTOCK_CHANCE = 300, 0.5
_FIRST_PERSON = THING + 1
_AXIS = [j.HEAD, j.NECK, j.TORSO]
_ANY_DISTANCE_M = 0.45, 6.5


@dataclass(frozen=True)
class Shot:
    """`people` (P, 15, 3) and `up` are optical. `owners` has each pixel's person, or -1."""

    frame: DepthFrame
    people: Array
    owners: Array
    up: Array
    height: float | None = None  # The camera's, above the floor.


@dataclass(frozen=True)
class _Viewpoint:
    """Above the origin, looking roughly along x. `axes` has the optical frame's as rows."""

    camera: Camera
    height: float
    axes: Array

    def to_optical(self, points: Array) -> Array:
        return (points - (0, 0, self.height)) @ self.axes.T

    def sees(self, points: Array) -> Array:
        pixels = self.camera.project(self.to_optical(points))
        return np.asarray(((pixels > 0) & (pixels < SHOT_SHAPE[::-1])).all(axis=-1))

    def spot(self, distance: float, rng: np.random.Generator) -> Array:
        sideways = rng.uniform(-0.55, 0.55) * SHOT_SHAPE[1] / self.camera.matrix[0, 0]
        return np.array([distance, distance * sideways, 0])


class Rooms:
    def __init__(self, poses: Poses, rng: np.random.Generator) -> None:
        self._poses, self._rng, self._noise = poses, rng, DepthNoise(rng)
        self._stock = [furniture.random_piece(rng) for _ in range(_PIECES_IN_STOCK)]
        self._canvases: dict[bytes, Canvas] = {}

    def shot(self, count: int, distances: tuple[float, float] = _ANY_DISTANCE_M) -> Shot:
        """With up to `count` people, as many as could be placed in view."""
        viewpoint, people, solids = self._viewpoint(), list[Array](), []
        for _ in range(count):
            solids += self._add_person(people, viewpoint, distances)
        if people and self._rng.random() < 0.07:  # Some cameras remove the background themselves.
            shot = self._shot(viewpoint, people, solids)
            shot.frame.metres[shot.owners < 0] = 0
            return shot
        return self._shot(viewpoint, people, solids + self._surroundings(people, viewpoint))

    def furnished(self, real: Shot) -> Shot:
        """A room around the one person of a real image with no background, at times lying."""
        rng, viewpoint, level = self._rng, self._viewpoint(), level_rotation(real.up).T
        metres, pelvis = real.frame.metres, real.people[0, j.HIPS].mean(axis=0)
        points = self._canvas(real.frame.camera).rays[metres > 0] * metres[metres > 0, None]
        body = (np.vstack([real.people[0], points]) - pelvis) @ level
        if rng.random() < 0.2:  # On a side, and rolled back a little.
            side, back = (
                rng.choice([-1, 1]) * np.pi / 2,
                rng.uniform(-0.1, 1.3) * (rng.random() < 0.5),
            )
            body = (
                body @ (rotations((0, back, 0)) @ rotations((side + rng.normal(0, 0.05), 0, 0))).T
            )
        body[:, 2] -= np.percentile(body[15:, 2], rng.uniform(0, 3))
        for _ in range(12):
            spot = viewpoint.spot(self._distance((0.7, 6)), rng)
            # Only the side that the real camera saw exists.
            placed = body @ turns(np.arctan2(spot[1], spot[0]) + rng.normal(0, 0.2)).T + spot
            if viewpoint.sees(placed[_AXIS]).sum() > 1:
                break
        size_m = 1.25 * pelvis[2] / real.frame.camera_matrix[0, 0]
        optical = viewpoint.to_optical(placed[15:])
        surface = splatted(optical, size_m, viewpoint.camera.matrix, *SHOT_SHAPE)
        people = [placed[:15]]
        return self._shot(viewpoint, people, self._surroundings(people, viewpoint), surface)

    def peopled(self, room: DepthFrame, count: int) -> Shot:
        """Up to `count` people and some furniture in a real empty room, turned and scaled."""
        rng = self._rng
        focal = min(_FOCALS_PX, key=lambda own: abs(own - 1.15 * room.camera_matrix[0, 0]))
        rays = self._canvas(camera := _camera(focal)).rays
        rays = rays @ rotations(rng.normal(0, 0.06, 3)) * (rng.choice([-1, 1]), 1, 1)
        real = np.nan_to_num(rng.uniform(0.7, 1.7) * room.readings_at(rays) / rays[..., 2])
        floor = floor_of(DepthFrame(real, camera.matrix), np.array(OPTICAL_UP))
        floor = np.append(OPTICAL_UP, rng.uniform(0.7, 1.5)) if floor is None else floor
        viewpoint = _Viewpoint(camera, floor[3], level_rotation(floor[:3]).T)
        farthest, people, solids = max(float(np.percentile(real, 90)), 1.0), list[Array](), []
        for _ in range(count):
            solids += self._add_person(people, viewpoint, (0.6, min(farthest, 6)))
        for _ in range(rng.integers(1, 4)):
            x, y, _ = viewpoint.spot(rng.uniform(0.6, 1.2) * farthest + 0.5, rng)
            solids.append(furniture.placed(self._piece(), x, y, rng.uniform(0, 2 * np.pi)))
        behind = np.where(real > 0, real, NOTHING_M).astype(np.float32)
        depth, tags = self._drawn(viewpoint, solids, behind)
        metres, shown = self._noise.seen(depth, tags, focal)
        if rng.random() < 0.7:
            metres = np.where((tags == 0) & (shown == 0), real, metres).astype(np.float32)
        return _assembled(viewpoint, people, metres, shown)

    def _viewpoint(self) -> _Viewpoint:
        rng = self._rng
        pitch = np.radians(rng.triangular(-18, 6, 48))
        tilt = Rotation.from_euler("xz", (pitch, rng.normal(0, 0.05))).as_matrix()
        height = np.clip(rng.uniform(0.4, 1.7) + 1.8 * pitch * rng.random() ** 0.5, 0.35, 2.6)
        axes = tilt @ level_rotation(OPTICAL_UP).T
        return _Viewpoint(_camera(rng.choice(_FOCALS_PX)), height, axes)

    def _distance(self, limits: tuple[float, float]) -> float:
        """Near ones are drawn more often, since fewer of those people fit in the view."""
        return limits[0] + (limits[1] - limits[0]) * self._rng.random() ** 1.25

    def _add_person(
        self, people: list[Array], viewpoint: _Viewpoint, distances: tuple[float, float]
    ) -> list[Array]:
        rng = self._rng
        pose, support = self._poses.draw(rng)
        props = self._props(pose, support)
        needed = rng.choice([1, 2, 3, 3])
        for _ in range(12):
            heading = rng.normal(np.pi, 0.6) if rng.random() < 0.35 else rng.uniform(0, 2 * np.pi)
            spot = viewpoint.spot(self._distance(distances), rng)
            if people and rng.random() < 0.3:  # People keep company.
                spot = (people[-1][j.TORSO] + rng.normal(0, 0.7, 3)) * (1, 1, 0)
            turn = turns(heading).T
            joints = pose @ turn + spot
            # Somebody close would hide those who are there already.
            is_free = spot[0] > (1.3 if people else 0.4) and _is_clear(
                joints[j.TORSO], 0.35, people
            )
            if is_free and viewpoint.sees(joints[_AXIS]).sum() >= needed:
                break
        else:
            return []
        body = [flesh(joints, Build.random(rng))]
        if rng.random() < 0.6:
            body.append(folds(joints, rng))
        solids = [tagged(np.concatenate(body), _FIRST_PERSON + len(people))]
        people.append(joints)
        return solids + [moved(prop, turn, spot) for prop in props]

    def _props(self, pose: Array, support: Support) -> list[Array]:
        """What somebody sits or lies on, stands at, or carries. The pose is lifted onto a bed."""
        rng, props = self._rng, []
        if support is Support.SEAT:
            height, chance = max(pose[j.HIPS, 2].mean() - 0.11, 0.15), rng.random()
            seat = furniture.chair if chance < 0.65 else furniture.sofa
            props.append(furniture.placed(seat(rng, height), 0.1, 0, 0))
        elif support is Support.FLOOR_OR_BED and rng.random() < 0.35:
            pose[:, 2] += (height := rng.uniform(0.35, 0.6)) - rng.uniform(0, 0.05)
            if rng.random() < 0.5:
                return [furniture.placed(furniture.bed(rng, height), 0.05, 0, 0)]
            sofa = moved(furniture.sofa(rng, height), np.diag((1.1, 1, 1)))
            sofa = moved(sofa, np.diag((1, 0.95 / sofa[0, 2, 1], 1)))
            return [furniture.placed(sofa, 0, 0, rng.choice([-1, 1]) * np.pi / 2)]
        if rng.random() < {Support.SEAT: 0.5, Support.FLOOR: 0.1}.get(support, 0):
            ahead, aside = rng.uniform((0.55, -0.4), (0.9, 0.4))
            props.append(furniture.placed(furniture.table(rng), ahead, aside, np.pi))
        if rng.random() < 0.15:
            props.append(furniture.load(rng, pose[j.LIMBS[:2, 2]]))
        return props

    def _surroundings(self, people: list[Array], viewpoint: _Viewpoint) -> list[Array]:
        """Walls, at times just behind somebody, and furniture that keeps out of people's way."""
        rng = self._rng
        heading = rng.normal(0, 0.1) if rng.random() < 0.4 else rng.uniform(-0.8, 0.8)
        turn = turns(heading)
        in_view = people or [viewpoint.spot(rng.uniform(1.2, 5), rng)]
        inside = np.vstack([(0, 0.4, 0), (0, -0.4, 0), *in_view]) @ turn
        gaps = np.exp(rng.uniform(np.log(0.1), np.log(5), (2, 3)))
        gaps[0, 0] += 0.5
        low, high = inside.min(axis=0) - gaps[0], inside.max(axis=0) + gaps[1]
        low[2], high[2] = 0, rng.uniform(2.7, 3.3)
        solids = [moved(blocks((low + high) / 2, (high - low) / 2), turn.T)]
        # Few pieces may stand in the line of sight, or most people would be hidden.
        sight_lines = [np.linspace(0, p[j.TORSO], 20) for p in people if rng.random() < 0.65]
        kept_clear = [np.vstack([np.full((1, 3), -9), *people, *sight_lines])]
        for _ in range(rng.integers(4, 28)):
            piece, facing = self._piece(), rng.uniform(0, 2 * np.pi)
            spot = viewpoint.spot(rng.uniform(0.8, min(high[0] + 1, 7)), rng) @ turn
            if not ((low < spot) & (spot < high))[:2].all():  # Against the wall, then.
                spot[:2] = np.clip(spot, low + 0.2, high - 0.2)[:2]
                facing = heading + np.pi / 2 * rng.integers(4)
            spot = spot @ turn.T
            radius = (np.abs(piece[:, 0, :2]) + np.abs(piece[:, 1:4, :2]).max(axis=1)).max()
            if _is_clear(spot, 0.85 * radius, kept_clear) and np.hypot(*spot[:2]) > radius + 0.5:
                solids.append(furniture.placed(piece, spot[0], spot[1], facing))
        return solids

    def _piece(self) -> Array:
        """Making a piece costs more than drawing it, so each serves a few rooms."""
        return self._stock[self._rng.integers(_PIECES_IN_STOCK)]

    def _shot(
        self,
        viewpoint: _Viewpoint,
        people: list[Array],
        solids: list[Array],
        surface: Array | None = None,
    ) -> Shot:
        """`surface` is the depth of a first person who is not made of solids."""
        if self._rng.random() < _RESTOCK_CHANCE:
            self._stock = [*self._stock[1:], furniture.random_piece(self._rng)]
        depth, tags = self._drawn(viewpoint, solids, surface)
        tags[(tags == 0) & (depth < NOTHING_M)] = _FIRST_PERSON
        seen = self._noise.seen(depth, tags, viewpoint.camera.matrix[0, 0])
        return _assembled(viewpoint, people, *seen)

    def _drawn(
        self, viewpoint: _Viewpoint, solids: list[Array], behind: Array | None
    ) -> tuple[Array, Array]:
        optical = moved(np.concatenate(solids), viewpoint.axes.T, viewpoint.to_optical(np.zeros(3)))
        return self._canvas(viewpoint.camera).drawn(optical, behind)

    def _canvas(self, camera: Camera) -> Canvas:
        if (key := camera.matrix.tobytes()) not in self._canvases:
            self._canvases[key] = Canvas(camera, SHOT_SHAPE)
        return self._canvases[key]


def _camera(focal: float) -> Camera:
    return Camera(pinhole(focal, focal, SHOT_SHAPE[1] / 2, SHOT_SHAPE[0] / 2))


def _assembled(viewpoint: _Viewpoint, people: list[Array], metres: Array, tags: Array) -> Shot:
    joints = viewpoint.to_optical(np.reshape(people, (-1, 15, 3)))
    frame = DepthFrame(metres, viewpoint.camera.matrix)
    return Shot(
        frame, joints, tags.clip(THING) - _FIRST_PERSON, viewpoint.axes[:, 2], viewpoint.height
    )


def _is_clear(spot: Array, radius: float, people: list[Array]) -> bool:
    return all(np.hypot(*(joints - spot)[:, :2].T).min() > radius for joints in people)
