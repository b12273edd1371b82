"""A room, the camera's place in it, and what its people do."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Array
from ..body.bones import turns
from .actors import Actor, Cue

Box = tuple[tuple[float, float, float], tuple[float, float, float]]


@dataclass(frozen=True)
class Scene:
    """Boxes are two opposite corners. By default the camera is above the origin, facing x."""

    actors: tuple[Actor, ...]
    room: Box = ((-1.0, -3.0, 0.0), (5.0, 3.0, 2.8))
    furniture: tuple[Box, ...] = (((2.5, -1.75, 0.0), (3.0, -0.6, 0.76)),)
    camera_height: float = 1.25
    camera_pitch: float = np.radians(6)  # Down, as the Azure Kinect's depth camera is mounted.
    camera_place: tuple[float, float] = (0.0, 0.0)
    camera_heading: float = 0.0

    @property
    def duration(self) -> float:
        return max(actor.cues[-1].time for actor in self.actors)

    @property
    def camera_position(self) -> Array:
        return np.array([*self.camera_place, self.camera_height])

    @property
    def camera_axes(self) -> Array:
        """The optical frame's x, y and z in the world, as rows."""
        cos, sin = np.cos(self.camera_pitch), np.sin(self.camera_pitch)
        return (
            np.array([[0, -1, 0], [-sin, 0, -cos], [cos, 0, -sin]]) @ turns(self.camera_heading).T
        )

    def to_optical(self, points: Array) -> Array:
        return (points - self.camera_position) @ self.camera_axes.T


def _holding(pose: str, start: float, stop: float, x: float, y: float) -> tuple[Cue, Cue]:
    return Cue(start, x, y, pose=pose), Cue(stop, x, y, pose=pose)


_OPERATOR = Actor(
    (
        Cue(0.0, 4.2, 1.3, heading=3.6),
        *_holding("standing", 2.8, 3.6, 2.7, 0.5),
        *_holding("right_hand_raised", 4.3, 5.6, 2.7, 0.5),
        *_holding("standing", 6.3, 7.1, 2.7, 0.5),
        *_holding("left_hand_raised", 7.8, 9.1, 2.7, 0.5),
        *_holding("standing", 9.8, 10.6, 2.7, 0.5),
        *_holding("both_hands_raised", 11.3, 12.6, 2.7, 0.5),
        *_holding("t_pose", 13.2, 14.8, 2.7, 0.5),
        *_holding("standing", 15.5, 16.0, 2.7, 0.5),
        Cue(17.0, 2.7, 0.5, heading=0.6),
        Cue(20.0, 4.2, 1.5, heading=0.6),
    )
)

# Walks in behind the desk, where the driver can only guess the legs.
_COLLEAGUE = Actor(
    (
        Cue(5.0, 4.6, -0.1, heading=3.9),
        *_holding("standing", 8.0, 16.0, 3.4, -1.3),
        *_holding("right_hand_raised", 16.7, 18.2, 3.4, -1.3),
        *_holding("standing", 18.9, 20.0, 3.4, -1.3),
    ),
    size=0.94,
)

DEMO_SCENE = Scene((_OPERATOR, _COLLEAGUE))
