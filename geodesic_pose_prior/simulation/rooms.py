"""Single depth images of random rooms with people in them, from a camera anywhere."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

from ..body import joints as j
from ..body.level import OPTICAL_UP, level_rotation, turns
from ..common.arrays import Array
from ..depth.camera import Camera, pinhole
from ..depth.frame import DepthFrame
from . import furniture
from .bodies import Build, Poses, flesh
from .rendering import THING, Canvas, blocks, moved, tagged
from .sensor import DepthNoise

SHOT_SHAPE = (240, 320)

_FOCALS_PX = (190.0, 230.0, 255.0, 265.0, 285.0, 285.0)
_PIECES_IN_STOCK = 300
_FIRST_PERSON = THING + 1


@dataclass(frozen=True)
class Shot:
    """`people` (P, 15, 3) and `up` are optical. `owners` has each pixel's person, or -1."""

    frame: DepthFrame
    people: Array
    owners: Array
    up: Array


@dataclass(frozen=True)
class _Viewpoint:
    """Above the origin, looking roughly along x. `axes` has the optical frame's as rows."""

    camera: Camera
    height: float
    axes: Array

    def to_optical(self, points: Array) -> Array:
        return (points - (0, 0, self.height)) @ self.axes.T

    def sees(self, points: Array) -> bool:
        pixels = self.camera.project(self.to_optical(points))
        return bool(((pixels > 0) & (pixels < SHOT_SHAPE[::-1])).all())

    def spot(self, distance: float, rng: np.random.Generator) -> Array:
        sideways = rng.uniform(-0.55, 0.55) * SHOT_SHAPE[1] / self.camera.matrix[0, 0]
        return np.array([distance, distance * sideways, 0])


class Rooms:
    def __init__(self, poses: Poses, rng: np.random.Generator) -> None:
        self._poses, self._rng, self._noise = poses, rng, DepthNoise(rng)
        self._stock = [furniture.random_piece(rng) for _ in range(_PIECES_IN_STOCK)]
        self._canvases: dict[bytes, Canvas] = {}

    def shot(self, count: int, distances: tuple[float, float] = (0.9, 6.3)) -> Shot:
        """With up to `count` people, as many as could be placed in view."""
        rng = self._rng
        focal, pitch = rng.choice(_FOCALS_PX), np.radians(rng.triangular(-10, 5, 45))
        matrix = pinhole(focal, focal, SHOT_SHAPE[1] / 2, SHOT_SHAPE[0] / 2)
        tilt = Rotation.from_euler("xz", (pitch, rng.normal(0, 0.05))).as_matrix()
        height = np.clip(rng.uniform(0.4, 1.7) + 1.8 * pitch * rng.random() ** 0.5, 0.5, 2.6)
        viewpoint = _Viewpoint(Camera(matrix), height, tilt @ level_rotation(OPTICAL_UP).T)
        people: list[Array] = []
        solids = []
        for _ in range(count):
            solids += self._add_person(people, viewpoint, distances)
        metres, tags = self._seen(viewpoint, solids + self._surroundings(people, viewpoint))
        owners = tags.astype(int).clip(THING) - _FIRST_PERSON
        if people and rng.random() < 0.1:  # Some cameras remove the background themselves.
            metres[owners < 0] = 0
        joints = viewpoint.to_optical(np.reshape(people, (-1, 15, 3)))
        return Shot(DepthFrame(metres, matrix), joints, owners, viewpoint.axes[:, 2])

    def furnished(self, shot: Shot) -> Shot:
        """A room around the one standing person of a real image that has no background."""
        axes, real = level_rotation(shot.up).T, shot.frame.metres
        person = shot.people[0] @ axes
        viewpoint = _Viewpoint(shot.frame.camera, 0.1 - person[:, 2].min(), axes)
        person[:, 2] += viewpoint.height
        room, _ = self._seen(viewpoint, self._surroundings([person], viewpoint))
        shown = (real > 0) & ((room == 0) | (real < room + 0.05))
        frame = DepthFrame(np.where(shown, real, room), shot.frame.camera_matrix)
        return Shot(frame, shot.people, np.where(shown, shot.owners, -1), shot.up)

    def _add_person(
        self, people: list[Array], viewpoint: _Viewpoint, distances: tuple[float, float]
    ) -> list[Array]:
        rng = self._rng
        pose, is_seated = self._poses.draw(rng)
        pose[:, 2] += 0.09 - pose[:, 2].min()
        needed = [j.TORSO] if rng.random() < 0.1 else [j.HEAD, j.TORSO]
        for _ in range(12):
            heading = rng.normal(np.pi, 0.6) if rng.random() < 0.45 else rng.uniform(0, 2 * np.pi)
            spot = viewpoint.spot(rng.uniform(*distances), rng)
            if people and rng.random() < 0.3:  # People keep company.
                spot = (people[-1][j.TORSO] + rng.normal(0, 0.7, 3)) * (1, 1, 0)
            turn = turns(heading).T
            joints = pose @ turn + spot
            if viewpoint.sees(joints[needed]) and spot[0] > 0.8 and _is_clear(spot, 0.35, people):
                break
        else:
            return []
        solids = [tagged(flesh(joints, Build.random(rng)), _FIRST_PERSON + len(people))]
        people.append(joints)
        if is_seated:
            seat = furniture.chair if rng.random() < 0.75 else furniture.sofa
            height = max(pose[j.HIPS, 2].mean() - 0.11, 0.15)
            solids.append(moved(seat(rng, height), turn, spot + 0.1 * turn[0]))
        if rng.random() < (0.4 if is_seated else 0.07):
            solids.append(moved(furniture.table(rng), turn, spot + rng.uniform(0.7, 0.9) * turn[0]))
        return solids

    def _surroundings(self, people: list[Array], viewpoint: _Viewpoint) -> list[Array]:
        """Walls, at times just behind somebody, and furniture that keeps out of people's way."""
        rng = self._rng
        heading = rng.normal(0, 0.1) if rng.random() < 0.4 else rng.uniform(-0.8, 0.8)
        turn = turns(heading)
        inside = (
            np.vstack(
                [(0, 0, 0), *people]
                if people
                else [(0, 0, 0), viewpoint.spot(rng.uniform(0.5, 4), rng)]
            )
            @ turn
        )
        gaps = np.exp(rng.uniform(np.log(0.14), np.log(5), (2, 3)))
        gaps[0, 0] += 0.5
        low, high = inside.min(axis=0) - gaps[0], inside.max(axis=0) + gaps[1]
        low[2], high[2] = 0, rng.uniform(2.7, 3.3)
        solids = [moved(blocks((low + high) / 2, (high - low) / 2), turn.T)]
        for _ in range(rng.integers(2, 18)):
            piece, facing = self._stock[rng.integers(_PIECES_IN_STOCK)], rng.uniform(0, 2 * np.pi)
            spot = viewpoint.spot(rng.uniform(1.2 if people else 0.7, 7), rng) @ turn
            if not ((low < spot) & (spot < high))[:2].all():  # Against the wall, then.
                spot[:2] = np.clip(spot, low + 0.25, high - 0.25)[:2]
                facing = heading + np.pi / 2 * rng.integers(4)
            spot = spot @ turn.T
            radius = (np.abs(piece[:, 0, :2]) + np.abs(piece[:, 1:4, :2]).max(axis=1)).max()
            # Few pieces may stand in the line of sight, or most people would be hidden.
            sight_lines = [np.linspace(0, p[j.TORSO], 20) for p in people if rng.random() < 0.85]
            if (
                _is_clear(spot, radius + 0.05, people + sight_lines)
                and np.hypot(*spot[:2]) > radius + 0.4
            ):
                solids.append(furniture.placed(piece, spot[0], spot[1], facing))
        return solids

    def _seen(self, viewpoint: _Viewpoint, solids: list[Array]) -> tuple[Array, Array]:
        camera = viewpoint.camera
        if (key := camera.matrix.tobytes()) not in self._canvases:
            self._canvases[key] = Canvas(camera, SHOT_SHAPE)
        optical = moved(np.concatenate(solids), viewpoint.axes.T, viewpoint.to_optical(np.zeros(3)))
        return self._noise.seen(*self._canvases[key].drawn(optical), camera.matrix[0, 0])


def _is_clear(spot: Array, radius: float, people: list[Array]) -> bool:
    return all(np.hypot(*(joints - spot)[:, :2].T).min() > radius for joints in people)
