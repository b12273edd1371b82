"""Scripted people in a room, in a world frame with z up and the floor at z = 0."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.spatial.transform import Rotation

from ..body import bones
from ..body.level import OPTICAL_UP, level_rotation, rotations, turns
from ..common.arrays import Array, unit
from ..depth.camera import Camera
from ..geometry import Sphere
from .bodies import flesh
from .rendering import Canvas, blocks, moved

# Directions of the left upper arm and forearm: x ahead, y to the person's left, z up.
_DOWN = ((0.0, 0.15, -1.0), (0.25, 0.08, -1.0))
_RAISED = ((0.25, 0.5, 0.85), (0.15, 0.05, 1.0))
_AT_THE_FLOOR = ((0.35, 0.7, -0.62),) * 2
_OUT = ((0.03, 1.0, 0.0), (0.1, 1.0, 0.03))

# Each pose's left and right arm.
ACTED_POSES = {
    "standing": (_DOWN, _DOWN),
    "left_hand_raised": (_RAISED, _DOWN),
    "right_hand_raised": (_DOWN, _RAISED),
    "both_hands_raised": (_RAISED, _RAISED),
    "left_arm_out": (_OUT, _DOWN),
    "right_arm_out": (_DOWN, _OUT),
    "t_pose": (_OUT, _OUT),
    "pointing": (_DOWN, _AT_THE_FLOOR),
}

_STRIDE_M = 1.2  # Two steps.

Box = tuple[tuple[float, float, float], tuple[float, float, float]]


@dataclass(frozen=True)
class Cue:
    """At `time` the actor is at (x, y), faces `heading`, holds `pose`, and leans back by `tilt`."""

    time: float
    x: float
    y: float
    heading: float = np.pi
    pose: str = "standing"
    tilt: float = 0.0


@dataclass(frozen=True)
class Actor:
    """Eases from each cue to the next, walking where they are apart. Absent outside them."""

    cues: tuple[Cue, ...]
    size: float = 1.0

    def is_present(self, time: float) -> bool:
        return self.cues[0].time <= time <= self.cues[-1].time

    def joints(self, time: float) -> Array:
        index = np.searchsorted([cue.time for cue in self.cues[1:-1]], time)
        start, end = self.cues[index : index + 2]
        duration = end.time - start.time
        share = np.clip((time - start.time) / duration, 0, 1)
        eased = share * share * (3 - 2 * share)
        path = np.array([end.x - start.x, end.y - start.y, 0])
        distance = np.linalg.norm(path)
        speed = distance / duration * 6 * share * (1 - share)

        arms = _arms(start.pose)
        arms = Sphere(2).exp(arms, eased * Sphere(2).log(arms, _arms(end.pose)))
        phase = 2 * np.pi * eased * distance / (_STRIDE_M * self.size)
        directions = _walking(arms, phase, vigour=min(speed, 1.0), sway=0.015 * np.sin(1.3 * time))
        body = bones.posed(directions, self.size * bones.ADULT_BONES_M)
        if tilt := (1 - eased) * start.tilt + eased * end.tilt:
            body = body @ rotations((0, tilt, 0))
        body[:, 2] += bones.ANKLE_HEIGHT_M - body[:, 2].min()

        turned = body @ turns((1 - eased) * start.heading + eased * end.heading).T
        return turned + np.array([start.x, start.y, 0]) + eased * path


def _arms(pose: str) -> Array:
    left, right = ACTED_POSES[pose]
    return unit(np.concatenate([left, np.multiply(right, (1, -1, 1))]))


def _walking(arms: Array, phase: float, vigour: float, sway: float) -> Array:
    """Bone directions (12, 3) at one phase of a stride."""
    legs, swings = [], []
    for side, angle in ((1, phase), (-1, phase + np.pi)):
        hip = 0.03 + vigour * (0.1 + 0.35 * np.sin(angle))
        knee = 0.06 + vigour * 0.9 * (0.5 + 0.5 * np.cos(angle + 0.4)) ** 2
        legs += [(np.sin(pitch), 0.03 * side, -np.cos(pitch)) for pitch in (hip, hip - knee)]
        swings += [(-0.3 * vigour * np.sin(angle), 0, 0)] * 2
    trunk = [(0.05 * vigour, sway, 1), (0.08, 0, 1), (0, 1, -sway), (0, 1, 0)]
    return unit(np.concatenate([trunk, arms + swings, legs]))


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

    @cached_property
    def camera_axes(self) -> Array:
        """The optical frame's x, y and z in the world, as rows."""
        mount = Rotation.from_euler("ZY", (self.camera_heading, self.camera_pitch))
        return mount.apply(level_rotation(OPTICAL_UP).T)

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


class Renderer:
    """A scripted scene, whose room is drawn once."""

    def __init__(self, scene: Scene, camera: Camera, shape: tuple[int, int]) -> None:
        self._canvas = Canvas(camera, shape)
        self.empty_room = self.room_of(scene)

    def room_of(self, scene: Scene) -> Array:
        lows, highs = np.swapaxes([scene.room, *scene.furniture], 0, 1)
        boxes = blocks((lows + highs) / 2 - scene.camera_position, (highs - lows) / 2)
        return self._canvas.drawn(moved(boxes, scene.camera_axes.T))[0]

    def with_body(self, depth: Array, joints: Array) -> Array:
        """A copy of `depth` with a body drawn in. `joints` are in the optical frame."""
        return self._canvas.drawn(flesh(joints), depth)[0]
