"""One person's filter."""

import math

import numpy as np

from ..arrays import Array
from ..body.bones import INDEPENDENT_JOINTS
from .follower import follow
from .glitches import MEASURED, note_absence
from .habits import Habits
from .layout import COORDINATES, N_JOINTS
from .motion import Motion
from .person import STATUSES, Person
from .prior import PosePrior
from .screening import Sighting
from .sensor import Sensor
from .sides import Sides
from .snapshot import joint_doubts, joint_motions

_LONGEST_STEP = 0.05  # Seconds for which one linearisation holds.
_FIRST_SEEN, _FIRST_UNSEEN, _FIRST_SPEED = 0.01, 0.15, 0.6  # Deviations, in metres and seconds.


class BodyFilter:
    """A Kalman filter over all joints, whose dynamics come from the prior's mixture.

    Call `predict` and then `correct` or `coast`, once a frame.
    """

    def __init__(
        self, prior: PosePrior, habits: Habits, sighting: Sighting, learn_habits: bool
    ) -> None:
        self._prior, self._learn_habits = prior, learn_habits
        self._habits = habits
        self._time = self._dt = 0.0
        self._start(sighting)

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
        mean, status = self._mean, self._sensor.history.status
        if self._sensor.measure(mean, self._covariance, sighting, self._time, self._dt):
            self._habits.interrupt(self._time)
        if not self._motion.consult(mean, self._covariance, status, self._dt):
            return self._start(reported)
        if self._learn_habits:
            self._habits.record(
                self._time, sighting.positions, self.positions, status, self._motion.active
            )
        return self._finish_frame()

    def coast(self) -> None:
        note_absence(self._sensor.history, self._dt)
        self._finish_frame()

    def person(self, id: int, is_operator: bool, level: Array) -> Person:
        history, noise = self._sensor.history, self._sensor.noise.levels
        joints, velocity, at_horizon = joint_motions(
            self._steady, self._mean, self._motion.acceleration, level
        )
        covariance, status = joint_doubts(
            self._mean, self._covariance, noise, history.status, history.unseen_for, level
        )
        return Person(id, joints, velocity, covariance, STATUSES[status], is_operator, at_horizon)

    def _finish_frame(self) -> None:
        self._motion.anticipate(self._mean)
        follow(self._steady, self._mean, self._motion.acceleration, self._dt)

    def _start(self, sighting: Sighting) -> None:
        joints = np.full((15, 3), np.nan)
        joints[INDEPENDENT_JOINTS] = sighting.positions
        joints, lengths = self._prior.completed(joints)
        self._sides, self._sensor = Sides(), Sensor(sighting, self._time)
        self._motion = Motion(self._habits.experts, lengths)
        self._habits.interrupt(self._time)

        status = self._sensor.history.status
        deviations = np.repeat(np.where(status == MEASURED, _FIRST_SEEN, _FIRST_UNSEEN), 3)
        self._mean = np.concatenate([joints[INDEPENDENT_JOINTS].ravel(), np.zeros(COORDINATES)])
        self.positions: Array = self._mean[:COORDINATES].reshape(N_JOINTS, 3)
        self._covariance = np.diag(np.append(deviations, np.full(COORDINATES, _FIRST_SPEED)) ** 2)
        # Whoever has just appeared is likely to be walking, with all joints at one velocity.
        self._covariance[COORDINATES:, COORDINATES:] += np.tile(np.eye(3), (N_JOINTS, N_JOINTS))
        self._motion.consult(self._mean, self._covariance, status, dt=1 / 30)
        self._motion.anticipate(self._mean)
        self._steady = self._mean.copy()
