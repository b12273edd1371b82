import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from geodesic_pose_prior import Euclidean, ImplicitSurface, Manifold, Product, Rotations, Sphere
from geodesic_pose_prior.common.arrays import unit

QUADRIC = ImplicitSurface(lambda p: (p * p) @ [-2.0, 1, 1] - 1, lambda p: p * [-4.0, 2, 2])
BALL = ImplicitSurface(lambda p: (p * p).sum(axis=-1) - 1, lambda p: 2 * p)
MANIFOLDS = [
    Sphere(1),
    Sphere(2),
    Sphere(5),
    Euclidean(3),
    Rotations(),
    Product([Sphere(2)] * 2 + [Euclidean(1), Product([Rotations(), Sphere(2)])]),
]
seeds = st.integers(0, 2**32 - 1)
lengths = st.sampled_from([0, 1e-12, 1e-6, 0.3, 2.0, np.pi - 1e-4])
each_manifold = pytest.mark.parametrize("manifold", MANIFOLDS, ids=repr)


def random_point(manifold, rng):
    if isinstance(manifold, Product):
        return np.concatenate([random_point(factor, rng) for factor in manifold.factors])
    point = rng.normal(size=manifold.ambient_dim)
    if isinstance(manifold, ImplicitSurface):
        return manifold.project(point * [0.4, 1, 1])
    return point if isinstance(manifold, Euclidean) else unit(point)


def assert_log_undoes_exp(manifold, seed, length, tolerance):
    rng = np.random.default_rng(seed)
    base, tangent = random_point(manifold, rng), length * unit(rng.normal(size=manifold.dim))
    point = manifold.exp(base, tangent)
    assert manifold.contains(point)
    np.testing.assert_allclose(manifold.log(base, point), tangent, atol=tolerance * length + 1e-14)


@each_manifold
@given(seeds, lengths)
def test_log_undoes_exp(manifold, seed, length):
    assert_log_undoes_exp(manifold, seed, length, 1e-9)


@settings(max_examples=25)
@given(seeds, st.sampled_from([0, 1e-9, 1e-4, 0.3, 1.5, 2.8]))
def test_log_undoes_exp_on_the_quadric(seed, length):
    assert_log_undoes_exp(QUADRIC, seed, length, 1e-5)


@each_manifold
@given(seeds)
def test_distance_is_symmetric_and_no_detour_is_shorter(manifold, seed):
    rng = np.random.default_rng(seed)
    a, b, c = (random_point(manifold, rng) for _ in range(3))
    ab, ba, ac, cb = np.linalg.norm(
        manifold.log(np.array([a, b, a, c]), np.array([b, a, c, b])), axis=1
    )
    assert ab == pytest.approx(ba)
    assert ab <= ac + cb + 1e-9


@each_manifold
def test_the_fast_columns_match_the_definitions(manifold):
    rng = np.random.default_rng(0)
    bases = np.array([random_point(manifold, rng) for _ in range(3)])
    points = manifold.exp(bases[0], rng.normal(0, 0.4, (20, manifold.dim)))
    stretch = np.zeros((3, 20))
    tangents = manifold.log_columns(bases, points.T, stretch).swapaxes(1, 2)
    np.testing.assert_allclose(tangents, manifold.log(bases[:, None], points), atol=1e-12)
    np.testing.assert_allclose(
        stretch[0], Manifold.log_stretch(manifold, bases[0], tangents[0]), atol=1e-6
    )


@given(seeds)
def test_the_length_of_log_is_the_angle(seed):
    a, b = unit(np.random.default_rng(seed).normal(size=(2, 3)))
    assert np.linalg.norm(Sphere(2).log(a, b)) == pytest.approx(np.arccos(a @ b))


@given(seeds, st.sampled_from([1, 1 + 1e-7, 1 - 1e-7]))
def test_the_antipode_is_half_a_turn_away_despite_rounding(seed, scale):
    for pole in (np.array([0.0, 0, 1]), unit(np.random.default_rng(seed).normal(size=3))):
        assert np.linalg.norm(Sphere(2).log(pole, -scale * pole)) == pytest.approx(np.pi)


def test_the_basis_of_stored_covariances_never_changes():
    frames = Sphere(2).frame(np.array([[0.0, 0, 1], [-0.6, 0.8, 0]]))
    expected = [[[0, 0, 1], [0, 1, 0], [-1, 0, 0]], [[-0.6, 0.8, 0], [0.8, 0.6, 0], [0, 0, 1]]]
    np.testing.assert_allclose(frames, expected, atol=1e-12)


@given(seeds, st.sampled_from([1, -1]), st.sampled_from([1, -1]))
def test_a_rotation_s_log_is_scipy_s_whatever_the_signs(seed, first, second):
    a, b = unit(np.random.default_rng(seed).normal(size=(2, 4)))
    expected = (Rotation.from_quat(a).inv() * Rotation.from_quat(b)).as_rotvec()
    np.testing.assert_allclose(Rotations().log(first * a, second * b), expected, atol=1e-9)


def test_a_half_turn_has_one_log():
    identity, half_turn = np.array([0.0, 0, 0, 1]), np.array([0.0, 1, 0, 0])
    np.testing.assert_allclose(
        Rotations().log(identity, [half_turn, -half_turn]), [[0, np.pi, 0]] * 2
    )


def test_an_implicit_sphere_matches_the_exact_one():
    rng = np.random.default_rng(0)
    base, tangents = unit(rng.normal(size=3)), rng.uniform(-1.5, 1.5, (40, 2))
    points, (numeric, exact) = Sphere(2).exp(base, tangents), np.zeros((2, 1, 40))
    logs = BALL.log_columns(base[None], points.T, numeric)
    np.testing.assert_allclose(logs, Sphere(2).log_columns(base[None], points.T, exact), atol=3e-3)
    np.testing.assert_allclose(numeric, exact, atol=0.01)


def test_opposite_points_of_a_surface_are_joined_around_it():
    here = np.array([0.0, 1, 0])
    for surface in (BALL, QUADRIC):
        assert np.linalg.norm(surface.log(here, -here)) == pytest.approx(np.pi, rel=0.01)
