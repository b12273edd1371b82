"""One person's filter."""

import math

import numpy as np

from ..arrays import Array
from ..body.bones import INDEPENDENT_JOINTS
from . import kalman
from .follower import follow
from .glitches import MEASURED, first_history, judge, note_absence
from .habits import Habits
from .layout import COORDINATES, N_JOINTS
from .motion import Motion
from .noise import Noise
from .person import STATUSES, Person
from .prior import PosePrior
from .screening import Sighting
from .sides import Sides
from .snapshot import joint_doubts, joint_motions
from .surprises import Surprises

_LONGEST_STEP = 0.05  # Seconds for which one linearisation holds.
_FIRST_SEEN, _FIRST_UNSEEN, _FIRST_SPEED = 0.01, 0.15, 0.6  # Deviations, in metres and seconds.
_MAX_SPEED = 50.0
_LARGE_JUMP = 0.1


class BodyFilter:
    """A Kalman filter over all joints, whose dynamics come from the prior's mixture.

    Call `predict` and then `correct` or `coast`, once a frame.
    """

    def __init__(self, prior: PosePrior, sighting: Sighting, learn_habits: bool) -> None:
        self._prior, self._learn_habits = prior, learn_habits
        self._habits = Habits(prior.experts)
        self._time = self._dt = 0.0
        self._start(sighting)

    @property
    def positions(self) -> Array:
        return self._mean[:COORDINATES].reshape(N_JOINTS, 3)

    def predict(self, dt: float) -> None:
        self._time, self._dt = self._time + dt, dt
        steps = math.ceil(dt / _LONGEST_STEP)
        for step in range(steps):
            if step:
                self._motion.anticipate(self._mean)
            self._motion.advance(self._mean, self._covariance, dt / steps)

    def correct(self, reported: Sighting) -> None:
        sighting = self._sides.unswapped(reported, self.positions, self._dt)
        if sighting is None:
            return self._start(reported)
        self._measure(sighting)
        unseen = self._history.status != MEASURED
        self._motion.consult(self._mean, self._covariance, unseen, self._dt)
        if not np.abs(self._mean[COORDINATES:]).max() < _MAX_SPEED:
            return self._start(reported)
        if self._learn_habits:
            positions = np.where(unseen[:, None], self.positions, sighting.positions).ravel()
            self._habits.record(
                self._time, positions, int(np.count_nonzero(unseen)), self._motion.active
            )
        return self._finish_frame()

    def coast(self) -> None:
        note_absence(self._history, self._dt)
        self._finish_frame()

    def person(self, id: int, is_operator: bool, level: Array) -> Person:
        mean, history = self._mean, self._history
        joints, velocity, at_horizon = joint_motions(
            self._steady, mean, self._motion.acceleration, level
        )
        covariance, status = joint_doubts(
            mean, self._covariance, self._noise.levels, history.status, history.unseen_for, level
        )
        return Person(id, joints, velocity, covariance, STATUSES[status], is_operator, at_horizon)

    def _measure(self, sighting: Sighting) -> None:
        mean, covariance, dt = self._mean, self._covariance, self._dt
        noise, status = self._noise.levels, self._history.status
        jumps = judge(self._history, sighting, mean, covariance, noise, dt)
        if jumps.max() > _LARGE_JUMP:
            self._habits.interrupt(self._time)
        steady = (status == MEASURED) & (jumps == 0)
        self._surprises.loosen(mean, covariance, sighting.positions, steady, jumps, noise, dt)
        self._noise.learn(self._time, sighting, steady)
        scatter = self._noise.covariance(sighting, status, mean, covariance)
        kalman.observe_joints(mean, covariance, sighting.positions, scatter)

    def _finish_frame(self) -> None:
        self._motion.anticipate(self._mean)
        follow(self._steady, self._mean, self._motion.acceleration, self._dt)

    def _start(self, sighting: Sighting) -> None:
        joints = np.full((15, 3), np.nan)
        joints[INDEPENDENT_JOINTS] = sighting.positions
        joints, lengths = self._prior.completed(joints)
        self._sides, self._history = Sides(), first_history(sighting)
        self._noise, self._surprises = Noise(self._time), Surprises()
        self._motion = Motion(self._habits.experts, lengths)
        self._habits.interrupt(self._time)

        unseen = self._history.status != MEASURED
        deviations = np.repeat(np.where(unseen, _FIRST_UNSEEN, _FIRST_SEEN), 3)
        self._mean = np.concatenate([joints[INDEPENDENT_JOINTS].ravel(), np.zeros(COORDINATES)])
        self._covariance = np.diag(np.append(deviations, np.full(COORDINATES, _FIRST_SPEED)) ** 2)
        # Whoever has just appeared is likely to be walking, with all joints at one velocity.
        self._covariance[COORDINATES:, COORDINATES:] += np.tile(np.eye(3), (N_JOINTS, N_JOINTS))
        self._motion.consult(self._mean, self._covariance, unseen, dt=1 / 30)
        self._motion.anticipate(self._mean)
        self._steady = self._mean.copy()
