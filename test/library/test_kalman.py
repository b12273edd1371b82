"""The filter's algebra against the textbook's, and its Jacobians against finite differences."""

import numpy as np
import pytest

from geodesic_pose_prior import PosePrior
from geodesic_pose_prior.body import bones
from geodesic_pose_prior.body import joints as j
from geodesic_pose_prior.body.level import turns
from geodesic_pose_prior.body.person import INFERRED
from geodesic_pose_prior.tracking.filter import kalman, motion_model
from geodesic_pose_prior.tracking.filter.kalman import Belief
from geodesic_pose_prior.tracking.prior.conditionals import Dynamics, linearise, pseudo_measurement
from geodesic_pose_prior.tracking.state import (
    BONES_FROM_STATE,
    N_GIVEN,
    N_POSE,
    N_POSITION,
    N_STATE,
    canonical,
    pose_jacobian,
    tangent_offset,
)

PRIOR = PosePrior.load().conditionals
# The Jacobians hold the heading fixed, and shoulders and hips would turn it.
FREE = np.append(
    np.repeat(~np.isin(bones.INDEPENDENT_JOINTS, j.LIMBS[:, 0]), 3), np.ones(N_POSITION, bool)
)


@pytest.fixture(params=range(3))
def rng(request):
    return np.random.default_rng(request.param)


def random_covariance(rng, size):
    root = rng.normal(size=(size, size))
    return root @ root.T / size + 0.1 * np.eye(size)


def random_belief(rng):
    return rng.normal(size=N_STATE), random_covariance(rng, N_STATE).astype(np.float32)


def textbook_update(x, P, H, R, innovation):
    K = P @ H.T @ np.linalg.inv(H @ P @ H.T + R)
    return x + K @ innovation, (np.eye(len(x)) - K @ H) @ P


def assert_same(belief, expected, atol=2e-5):
    for ours, theirs in zip(belief, expected, strict=True):
        np.testing.assert_allclose(ours, theirs, atol=atol)


def finite_differences(function, state, step=1e-3):
    steps = step * np.eye(len(state))
    return np.transpose([function(state + s) - function(state - s) for s in steps]) / (2 * step)


def state_at_mean(component, rng):
    """A body in the mean pose of a component, facing anywhere, whose joints move at random."""
    joints = bones.posed(PRIOR.frames[component, :, 0]) @ turns(rng.uniform(-3, 3)).T
    return np.append(joints[bones.INDEPENDENT_JOINTS], rng.normal(0, 0.3, N_POSITION))


@pytest.mark.parametrize("dt", [0.002, 1 / 30, 0.05])
def test_prediction_is_the_textbook_s(rng, dt):
    x, P = random_belief(rng)
    a, density = rng.normal(size=N_POSITION), random_covariance(rng, N_POSITION)
    by_velocity = rng.normal(0, 3, (N_POSITION, N_POSITION)).astype(np.float32)
    A = np.hstack([np.zeros_like(by_velocity), by_velocity])
    coast = np.kron([[1, dt], [0, 1]], np.eye(N_POSITION))
    G = np.kron([[dt**2 / 2], [dt]], np.eye(N_POSITION))
    F, Q = coast + G @ A, np.kron([[dt**3 / 3, dt**2 / 2], [dt**2 / 2, dt]], density)
    expected = coast @ x + G @ a, F @ P @ F.T + Q
    kalman.predict(Belief(x, P), Dynamics(a, by_velocity.T.copy(), density.astype(np.float32)), dt)
    assert_same((x, P), expected)


@pytest.mark.parametrize("share_seen", [0, 0.5, 1])
def test_an_update_by_joints_is_the_textbook_s(rng, share_seen):
    x, P = random_belief(rng)
    seen = np.repeat(rng.random(N_POSITION // 3) < share_seen, 3)
    z = np.where(seen, rng.normal(size=N_POSITION), np.nan)
    R, H = random_covariance(rng, N_POSITION) * np.outer(seen, seen), np.eye(N_POSITION, N_STATE)
    expected = textbook_update(x, P, H[seen], R[seen][:, seen], (z - H @ x)[seen])
    kalman.update_positions(Belief(x, P), z.reshape(-1, 3), R)
    assert_same((x, P), expected)


@pytest.mark.parametrize("width", [N_POSITION, N_STATE])
def test_a_whitened_update_is_the_textbook_s(rng, width):
    x, P = random_belief(rng)
    H, innovation = rng.standard_normal((11, width), np.float32), rng.normal(size=11)
    expected = textbook_update(x, P, H @ np.eye(width, N_STATE), np.eye(11), innovation)
    kalman.update_whitened(Belief(x, P), H, innovation)
    assert_same((x, P), expected)


def test_the_pose_jacobian_is_log_s_without_its_sideways_stretch(rng):
    component = rng.integers(len(PRIOR.weights))
    frames, centre = PRIOR.frames[component], np.zeros(N_GIVEN)
    state = state_at_mean(component, rng) + rng.normal(0, 0.03, N_STATE)

    def log(state):
        return tangent_offset(canonical(state), frames, centre)[:N_POSE].astype(float)

    pose = canonical(state)
    ours = pose_jacobian(pose, frames).astype(float)
    bones.rotate_about_z(ours.ravel(), pose.cos, pose.sin)
    # Across a geodesic of length t, Log stretches by t / sin t, and parallel transport does not.
    for bone, tangent in enumerate(log(state).reshape(-1, 2)):
        angle, own = np.linalg.norm(tangent), slice(2 * bone, 2 * bone + 2)
        along = np.outer(tangent, tangent) / angle**2
        ours[own] = (along + (np.eye(2) - along) * angle / np.sin(angle)) @ ours[own]
    free = FREE[:N_POSITION]
    expected = finite_differences(log, state)[:, :N_POSITION]
    np.testing.assert_allclose(ours[:, free], expected[:, free], atol=2e-3)


def test_the_acceleration_s_jacobian(rng):
    component = rng.integers(len(PRIOR.weights))
    weights, state = np.eye(len(PRIOR.weights))[component], state_at_mean(component, rng)

    def linearised(state):
        linearise(PRIOR, state, weights, dynamics := Dynamics.zero())
        return dynamics

    expected = finite_differences(lambda state: linearised(state)[0], state)
    ours = linearised(state)[1].T
    np.testing.assert_allclose(ours, expected[:, N_POSITION:], atol=0.01 * np.abs(ours).max())


def test_the_jacobian_of_the_hidden_joints_prediction(rng):
    component = rng.integers(len(PRIOR.weights))
    state = state_at_mean(component, rng)
    hidden = np.array(
        [10, 11, *range(N_POSE + 9, N_POSE + 12)]
    )  # The left wrist's bone and velocity.

    def measurement(state):
        return pseudo_measurement(PRIOR, component, state, hidden, 0.7)

    # What the other joints say of it is the measurement, and so is held fixed.
    own = [9, 10, 11, *range(N_POSITION + 9, N_POSITION + 12)]
    ours, expected = measurement(state)[0], -finite_differences(lambda s: measurement(s)[1], state)
    np.testing.assert_allclose(ours[:, own], expected[:, own], atol=0.01 * np.abs(ours).max())


def test_the_bone_length_constraint_is_the_textbook_s_with_a_numerical_jacobian(rng):
    x, P = state_at_mean(0, rng), np.float32(1e-4) * random_belief(rng)[1]

    def lengths_of(state):
        return np.linalg.norm(
            BONES_FROM_STATE[: bones.N_BONES] @ state[:N_POSITION].reshape(-1, 3), axis=1
        )

    wanted, dt = lengths_of(x) + rng.normal(0, 0.02, bones.N_BONES), 1 / 30
    H, R = finite_differences(lengths_of, x, 1e-6), 0.008**2 / dt * np.eye(bones.N_BONES)
    expected = textbook_update(x, P, H, R, wanted - lengths_of(x))
    motion_model.hold_lengths(Belief(x, P), wanted, np.full(13, INFERRED), 1.0, dt)
    assert_same((x, 1e4 * P), (expected[0], 1e4 * expected[1]))


def test_the_covariance_stays_positive_when_a_lost_joint_is_measured_finely(rng):
    x, P = random_belief(rng)
    P *= np.outer(*[np.where(rng.random(N_STATE) < 0.2, 30, 0.003)] * 2).astype(np.float32)
    kalman.update_positions(Belief(x, P), np.zeros((13, 3)), 1e-6 * np.eye(N_POSITION))
    assert np.diag(P).min() > 0
