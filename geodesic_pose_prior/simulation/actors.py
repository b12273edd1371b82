"""Scripted people, in a world frame with z up and the floor at z = 0."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Array, unit
from ..body import bones
from ..body.joints import LEFT_ANKLE, RIGHT_ANKLE
from ..geometry import Sphere

# Directions of the left upper arm and forearm: x ahead, y to the person's left, z up.
_DOWN = ((0.0, 0.15, -1.0), (0.25, 0.08, -1.0))
_RAISED = ((0.25, 0.5, 0.85), (0.15, 0.05, 1.0))
_OUT = ((0.03, 1.0, 0.0), (0.1, 1.0, 0.03))

# Each pose's left and right arm.
ARM_POSES = {
    "standing": (_DOWN, _DOWN),
    "left_hand_raised": (_RAISED, _DOWN),
    "right_hand_raised": (_DOWN, _RAISED),
    "both_hands_raised": (_RAISED, _RAISED),
    "left_arm_out": (_OUT, _DOWN),
    "right_arm_out": (_DOWN, _OUT),
    "t_pose": (_OUT, _OUT),
}

_STRIDE = 1.2  # Metres for two steps.
_ANKLE_HEIGHT = 0.08


@dataclass(frozen=True)
class Cue:
    """At `time` the actor is at (x, y), faces `heading` and holds `pose`."""

    time: float
    x: float
    y: float
    heading: float = np.pi
    pose: str = "standing"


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
        phase = 2 * np.pi * eased * distance / (_STRIDE * self.size)
        directions = _walking(arms, phase, vigour=min(speed, 1.0), sway=0.015 * np.sin(1.3 * time))
        body = bones.posed(directions, self.size * bones.TYPICAL_LENGTHS)
        body[:, 2] += _ANKLE_HEIGHT - body[[LEFT_ANKLE, RIGHT_ANKLE], 2].min()

        turned = body @ bones.turns((1 - eased) * start.heading + eased * end.heading).T
        return turned + np.array([start.x, start.y, 0]) + eased * path


def _arms(pose: str) -> Array:
    left, right = ARM_POSES[pose]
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
