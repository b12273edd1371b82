import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from geodesic_pose_prior import Euclidean, Product, Sphere
from geodesic_pose_prior.arrays import unit

MANIFOLDS = [
    Sphere(1),
    Sphere(2),
    Sphere(5),
    Euclidean(3),
    Product([Sphere(2)] * 2 + [Euclidean(1)]),
]
seeds = st.integers(0, 2**32 - 1)
lengths = st.sampled_from([0, 1e-12, 1e-6, 0.3, 2.0, np.pi - 1e-4])


def random_point(manifold, rng):
    if isinstance(manifold, Product):
        return np.concatenate([random_point(factor, rng) for factor in manifold.factors])
    point = rng.normal(size=manifold.ambient_dim)
    return unit(point) if isinstance(manifold, Sphere) else point


@pytest.mark.parametrize("manifold", MANIFOLDS, ids=repr)
@given(seeds, lengths)
def test_log_undoes_exp(manifold, seed, length):
    rng = np.random.default_rng(seed)
    base, tangent = random_point(manifold, rng), length * unit(rng.normal(size=manifold.dim))
    point = manifold.exp(base, tangent)
    assert manifold.contains(point)
    np.testing.assert_allclose(manifold.log(base, point), tangent, atol=1e-9)


@given(seeds)
def test_the_length_of_log_is_the_angle(seed):
    a, b = unit(np.random.default_rng(seed).normal(size=(2, 3)))
    assert np.linalg.norm(Sphere(2).log(a, b)) == pytest.approx(np.arccos(a @ b))


def test_the_antipode_is_half_a_turn_away():
    pole = np.array([0.0, 0, 1])
    assert np.linalg.norm(Sphere(2).log(pole, -pole)) == pytest.approx(np.pi)


def test_the_basis_of_stored_covariances_never_changes():
    frames = Sphere(2).frame(np.array([[0.0, 0, 1], [-0.6, 0.8, 0]]))
    expected = [[[0, 0, 1], [0, 1, 0], [-1, 0, 0]], [[-0.6, 0.8, 0], [0.8, 0.6, 0], [0, 0, 1]]]
    np.testing.assert_allclose(frames, expected, atol=1e-12)
