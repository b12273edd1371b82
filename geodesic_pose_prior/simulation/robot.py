"""A robot that drives with the simulated Kinect on board, and scenes to try its behaviour in."""

import math
from dataclasses import dataclass, replace

import numpy as np

from .scene import Actor, Cue, Scene

_TOP_SPEED_M_S, _TOP_TURN_RAD_S, _COMMAND_LIFE_S = 1.0, 1.5, 0.5
_HALL = (-6.0, -4.0, 0.0), (9.0, 4.0, 2.8)


def _scene(*scripts: tuple[Cue, ...], camera_pitch: float = 0.1) -> Scene:
    return Scene(tuple(map(Actor, scripts)), _HALL, (), camera_pitch=camera_pitch)


def _stay(start: float, stop: float, x: float, y: float, **more: str | float) -> list[Cue]:
    return [Cue(time, x, y, **more) for time in (start, stop)]  # type: ignore[arg-type]


ROBOT_SCENES = {
    # The operator walks off and vanishes, as through a door, and a bystander walks on.
    "follow": _scene(
        (*_stay(0, 1, 2.4, 0, heading=0), *_stay(6, 9, 5, 0.8, heading=0.3)),
        (*_stay(2, 9, 5.6, -0.9, heading=0), Cue(13, 8.2, -0.6, 0)),
    ),
    "point": _scene(
        (*_stay(0, 1.5, 3.2, 0), *_stay(2.2, 4.2, 3.2, 0, pose="pointing"), *_stay(5, 11, 3.2, 0))
    ),
    "approach": _scene((Cue(0, 3.5, 0), *_stay(6, 8, 0.6, 0))),
    "fall": _scene(
        (*_stay(0, 2, 3.2, 0, heading=2), *_stay(2.8, 6, 3.2, 0, heading=2, tilt=np.pi / 2)),
        camera_pitch=0.25,
    ),
}


@dataclass
class Base:
    """A differential drive that starts at the scene's origin. It stops when commands do."""

    x: float = 0.0
    y: float = 0.0
    heading: float = 0.0
    speed: float = 0.0
    turn: float = 0.0
    _command_age: float = math.inf

    def command(self, speed: float, turn: float) -> None:
        limits = np.array([_TOP_SPEED_M_S, _TOP_TURN_RAD_S])
        self.speed, self.turn = np.nan_to_num([speed, turn]).clip(-limits, limits).tolist()
        self._command_age = 0.0

    def drive(self, dt: float) -> None:
        self._command_age += dt
        if self._command_age > _COMMAND_LIFE_S:
            self.speed = self.turn = 0.0
        self.heading += self.turn * dt
        self.x += self.speed * dt * math.cos(self.heading)
        self.y += self.speed * dt * math.sin(self.heading)

    def carrying(self, scene: Scene) -> Scene:
        return replace(scene, camera_place=(self.x, self.y), camera_heading=self.heading)
