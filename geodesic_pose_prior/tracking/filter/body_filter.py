"""One person's extended Kalman filter, whose dynamics come from the prior's mixture."""

import numpy as np

from ...body.bones import INDEPENDENT_JOINTS
from ...body.joints import TRUSTED, with_neck_and_torso
from ...body.person import INFERRED, MEASURED, Person
from ...common.arrays import Array
from ..prior.adaptation import Adaptation
from ..prior.pose_prior import PosePrior
from ..state import N_POSITION, N_TRACKED, STATE_LIMBS
from .kalman import Belief
from .measurement import Measurement, SwapCorrector
from .measurement_model import MeasurementModel
from .motion_model import MotionModel
from .output import OutputStage

_FIRST_SEEN_M, _FIRST_UNSEEN_M, _FIRST_SPEED_M_S, _FIRST_STEP_S = 0.01, 0.15, 0.6, 1 / 30


class BodyFilter:
    """Call `predict`, and then `update` or `coast`, once a frame."""

    def __init__(self, prior: PosePrior, first: Measurement, adapts: bool) -> None:
        self._prior, self._adapts = prior, adapts
        self._adaptation = Adaptation(prior.conditionals)
        self._time = self._dt = 0.0
        self._start(first)

    def predict(self, dt: float) -> None:
        self._time, self._dt = self._time + dt, dt
        self._motion.predict(self._belief, dt)

    def update(self, reported: Measurement) -> None:
        belief, status, time, dt = self._belief, self._sensor.history.status, self._time, self._dt
        if (measurement := self._swaps.corrected(reported, self.positions, dt)) is None:
            return self._start(reported)
        self._guessed = _guessed(measurement)
        if self._sensor.update(belief, measurement, time, dt):
            self._adaptation.interrupt(time)
        if not self._motion.apply_prior(belief, status, dt):
            return self._start(reported)
        if self._adapts:
            active = self._motion.active
            self._adaptation.record(time, measurement.positions, self.positions, status, active)
        return self._finish_frame()

    def coast(self) -> None:
        self._sensor.history.note_absence(self._dt)
        self._finish_frame()

    def person(self, id: int, is_operator: bool, signals: bool, level: Array) -> Person:
        status = self._sensor.history.status
        if self._guessed is not None:
            status = np.maximum(status, self._guessed)
        return self.output.person(id, is_operator, signals, status, level)

    def reports(self) -> Array:
        return with_neck_and_torso(_all_joints(self._sensor.history.reports))

    def pelvis_velocity_covariance(self, level: Array) -> Array:
        P = self._belief.covariance[N_POSITION:, N_POSITION:].reshape(N_TRACKED, 3, N_TRACKED, 3)
        hips = STATE_LIMBS[2:, 0]
        return level.T @ P[hips][:, :, hips].mean(axis=(0, 2)) @ level

    def _finish_frame(self) -> None:
        self._motion.linearise(self._belief)
        self.output.follow(self._dt)

    def _start(self, first: Measurement) -> None:
        joints, lengths = self._prior.completed(_all_joints(first.positions))
        self._swaps, self._sensor = SwapCorrector(), MeasurementModel(first, self._time)
        self._motion = MotionModel(self._adaptation.conditionals, lengths)
        self._adaptation.interrupt(self._time)
        self._guessed = _guessed(first)

        status = self._sensor.history.status
        sigmas = np.repeat(np.where(status == MEASURED, _FIRST_SEEN_M, _FIRST_UNSEEN_M), 3)
        mean = np.concatenate([joints[INDEPENDENT_JOINTS].ravel(), np.zeros(N_POSITION)])
        covariance = np.diag(np.append(sigmas, np.full(N_POSITION, _FIRST_SPEED_M_S)) ** 2)
        # Whoever has just appeared is likely to be walking, with all joints at one velocity.
        covariance[N_POSITION:, N_POSITION:] += np.tile(np.eye(3), (N_TRACKED, N_TRACKED))
        self._belief: Belief = Belief(mean, covariance.astype(np.float32))
        self.positions: Array = mean[:N_POSITION].reshape(N_TRACKED, 3)
        self._motion.apply_prior(self._belief, status, _FIRST_STEP_S)
        self._motion.linearise(self._belief)
        self.output = OutputStage(self._belief, self._motion.dynamics.acceleration, self._sensor)


def _all_joints(positions: Array) -> Array:
    joints = np.full((15, 3), np.nan)
    joints[INDEPENDENT_JOINTS] = positions
    return joints


def _guessed(measurement: Measurement) -> Array | None:
    """The least status of each joint. The trunk below a raised hand may be only a guess."""
    return INFERRED * (measurement.confidence < TRUSTED) if measurement.is_guessed else None
