"""The filter's algebra against the textbook's, and its Jacobians against finite differences."""

import numpy as np
import pytest

from geodesic_pose_prior import PosePrior
from geodesic_pose_prior.body import bones
from geodesic_pose_prior.body import joints as j
from geodesic_pose_prior.tracking import experts, kalman, lengths, stance
from geodesic_pose_prior.tracking.layout import COORDINATES, GIVEN, POSE, STATE, TO_BONES

EXPERTS = PosePrior.load().experts
# The Jacobians hold the heading fixed, and shoulders and hips would turn it.
FREE = np.append(
    np.repeat(~np.isin(bones.INDEPENDENT_JOINTS, j.LIMBS[:, 0]), 3), np.ones(COORDINATES, bool)
)


@pytest.fixture(params=range(3))
def rng(request):
    return np.random.default_rng(request.param)


def random_covariance(rng, size):
    root = rng.normal(size=(size, size))
    return root @ root.T / size + 0.1 * np.eye(size)


def random_belief(rng):
    return rng.normal(size=STATE), random_covariance(rng, STATE)


def textbook_update(x, P, H, R, innovation):
    K = P @ H.T @ np.linalg.inv(H @ P @ H.T + R)
    return x + K @ innovation, (np.eye(len(x)) - K @ H) @ P


def assert_same(belief, expected, atol=1e-9):
    for ours, theirs in zip(belief, expected, strict=True):
        np.testing.assert_allclose(ours, theirs, atol=atol)


def finite_differences(function, state, step=1e-3):
    steps = step * np.eye(len(state))
    return np.transpose([function(state + s) - function(state - s) for s in steps]) / (2 * step)


def state_at_mean(component, rng):
    """A body in the mean pose of a component, facing anywhere, whose joints move at random."""
    joints = bones.posed(EXPERTS.frames[component, :, 0]) @ bones.turns(rng.uniform(-3, 3)).T
    return np.append(joints[bones.INDEPENDENT_JOINTS], rng.normal(0, 0.3, COORDINATES))


@pytest.mark.parametrize("dt", [0.002, 1 / 30, 0.05])
def test_prediction_is_the_textbook_s(rng, dt):
    x, P = random_belief(rng)
    a, density = rng.normal(size=COORDINATES), random_covariance(rng, COORDINATES)
    A = rng.normal(0, 3, (COORDINATES, STATE)).astype(np.float32)
    coast = np.kron([[1, dt], [0, 1]], np.eye(COORDINATES))
    G = np.kron([[dt**2 / 2], [dt]], np.eye(COORDINATES))
    F, Q = coast + G @ A, np.kron([[dt**3 / 3, dt**2 / 2], [dt**2 / 2, dt]], density)
    expected = coast @ x + G @ a, F @ P @ F.T + Q
    kalman.predict(x, P, dt, a, A.T.copy(), density)
    assert_same((x, P), expected, atol=1e-5)


@pytest.mark.parametrize("share_seen", [0, 0.5, 1])
def test_an_update_by_joints_is_the_textbook_s(rng, share_seen):
    x, P = random_belief(rng)
    seen = np.repeat(rng.random(COORDINATES // 3) < share_seen, 3)
    z = np.where(seen, rng.normal(size=COORDINATES), np.nan)
    R, H = random_covariance(rng, COORDINATES) * np.outer(seen, seen), np.eye(COORDINATES, STATE)
    expected = textbook_update(x, P, H[seen], R[seen][:, seen], (z - H @ x)[seen])
    kalman.observe_joints(x, P, z.reshape(-1, 3), R)
    assert_same((x, P), expected)


@pytest.mark.parametrize("width", [COORDINATES, STATE])
def test_a_whitened_update_is_the_textbook_s(rng, width):
    x, P = random_belief(rng)
    H, innovation = rng.normal(size=(11, width)), rng.normal(size=11)
    expected = textbook_update(x, P, H @ np.eye(width, STATE), np.eye(11), innovation)
    kalman.observe(x, P, H, innovation)
    assert_same((x, P), expected)


def test_the_pose_jacobian_is_log_s_without_its_sideways_stretch(rng):
    component = rng.integers(len(EXPERTS.weights))
    frames, centre = EXPERTS.frames[component], np.zeros(GIVEN)
    state = state_at_mean(component, rng) + rng.normal(0, 0.03, STATE)

    def log(state):
        return stance.deviation(stance.stance_of(state), frames, centre)[:POSE].astype(float)

    pose = stance.stance_of(state)
    ours = stance.pose_slopes(pose, frames).astype(float)
    stance.turn(ours.ravel(), pose.cos, pose.sin)
    # Across a geodesic of length t, Log stretches by t / sin t, and parallel transport does not.
    for bone, tangent in enumerate(log(state).reshape(-1, 2)):
        angle, own = np.linalg.norm(tangent), slice(2 * bone, 2 * bone + 2)
        along = np.outer(tangent, tangent) / angle**2
        ours[own] = (along + (np.eye(2) - along) * angle / np.sin(angle)) @ ours[own]
    free = FREE[:COORDINATES]
    expected = finite_differences(log, state)[:, :COORDINATES]
    np.testing.assert_allclose(ours[:, free], expected[:, free], atol=2e-3)


def test_the_acceleration_s_jacobian(rng):
    component = rng.integers(len(EXPERTS.weights))
    shares, state = np.eye(len(EXPERTS.weights))[component], state_at_mean(component, rng)

    def linearised(state):
        parts = np.zeros(COORDINATES), np.zeros((STATE, COORDINATES), np.float32)
        experts.dynamics(EXPERTS, state, shares, *parts, np.eye(COORDINATES))
        return parts

    expected = finite_differences(lambda state: linearised(state)[0], state)
    ours = linearised(state)[1].T
    np.testing.assert_allclose(ours[:, FREE], expected[:, FREE], atol=0.01 * np.abs(ours).max())


def test_the_jacobian_of_the_hidden_joints_prediction(rng):
    component = rng.integers(len(EXPERTS.weights))
    state = state_at_mean(component, rng)
    hidden = np.array([10, 11, *range(POSE + 9, POSE + 12)])  # The left wrist's bone and velocity.

    def measurement(state):
        return experts.expectation(EXPERTS, component, state, hidden, 0.7)

    # What the other joints say of it is the measurement, and so is held fixed.
    own = [9, 10, 11, *range(COORDINATES + 9, COORDINATES + 12)]
    ours, expected = measurement(state)[0], -finite_differences(lambda s: measurement(s)[1], state)
    np.testing.assert_allclose(ours[:, own], expected[:, own], atol=0.01 * np.abs(ours).max())


def test_the_bone_length_constraint_is_the_textbook_s_with_a_numerical_jacobian(rng):
    x, P = state_at_mean(0, rng), 1e-4 * random_covariance(rng, STATE)

    def lengths_of(state):
        return np.linalg.norm(TO_BONES[1:] @ state[:COORDINATES].reshape(-1, 3), axis=1)

    wanted, dt = lengths_of(x) + rng.normal(0, 0.02, bones.N_BONES), 1 / 30
    H, R = finite_differences(lengths_of, x, 1e-6), 0.008**2 / dt * np.eye(bones.N_BONES)
    expected = textbook_update(x, P, H, R, wanted - lengths_of(x))
    lengths.hold_lengths(wanted, x, P, np.ones(bones.N_BONES, bool), 1.0, dt)
    assert_same((x, P), expected)
