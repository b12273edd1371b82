import numpy as np
import pytest
from sklearn.mixture import GaussianMixture

from geodesic_pose_prior import Euclidean, GeodesicMixture, Product, Sphere
from geodesic_pose_prior.arrays import unit


def clusters_on_a_circle(count, size, deviation=0.15, seed=0):
    angles = np.repeat(np.arange(count) * 2 * np.pi / count, size)
    centres = np.column_stack([np.cos(angles), np.sin(angles), 0 * angles])
    return Sphere(2).exp(
        centres, np.random.default_rng(seed).normal(0, deviation, (len(angles), 2))
    )


@pytest.mark.parametrize("count", [1, 4])
def test_message_length_finds_the_number_of_clusters(count):
    mixture = GeodesicMixture(Sphere(2), max_components=8, random_state=0)
    assert len(mixture.fit(clusters_on_a_circle(count, 300)).weights_) == count


def test_each_covariance_is_at_its_own_mean():
    mixture = GeodesicMixture(Sphere(2), 2, random_state=0).fit(clusters_on_a_circle(2, 3000))
    np.testing.assert_allclose(mixture.covariances_, [0.15**2 * np.eye(2)] * 2, atol=0.002)


def test_a_given_size_is_kept_and_zero_tolerance_runs_every_sweep():
    mixture = GeodesicMixture(Sphere(2), 7, max_iter=9, tol=0).fit(clusters_on_a_circle(1, 40))
    assert (len(mixture.weights_), mixture.n_iter_) == (7, 9)


def test_flat_space_agrees_with_scikit_learn():
    rng = np.random.default_rng(0)
    points = np.vstack([rng.normal(0, 1, (300, 3)), rng.normal(4, [0.3, 1, 2], (200, 3))])
    ours = GeodesicMixture(Euclidean(3), 2, tol=1e-10, random_state=0, shrinkage=False).fit(points)
    theirs = GaussianMixture(2, tol=1e-10, random_state=0).fit(points)
    np.testing.assert_allclose(ours.score_samples(points), theirs.score_samples(points), atol=1e-3)


def test_the_density_on_a_sphere_integrates_to_one():
    mixture = GeodesicMixture(Sphere(2), 2, random_state=0).fit(clusters_on_a_circle(2, 300, 0.6))
    everywhere = unit(np.random.default_rng(1).normal(size=(200_000, 3)))
    assert 4 * np.pi * np.exp(mixture.score_samples(everywhere)).mean() == pytest.approx(1, 0.01)


def test_samples_follow_the_fit():
    points = clusters_on_a_circle(3, 500)
    mixture = GeodesicMixture(Sphere(2), 3, random_state=0).fit(points)
    samples, components = mixture.sample(3000)
    assert mixture.score(samples) == pytest.approx(mixture.score(points), abs=0.1)
    assert (mixture.predict(samples) == components).mean() > 0.99


def test_shrinkage_helps_when_points_are_few():
    few, many = np.split(np.random.default_rng(0).normal(size=(500, 20)), [25])
    shrunk, plain = (GeodesicMixture(Euclidean(20), 1, shrinkage=s).fit(few) for s in (True, False))
    assert shrunk.score(many) > plain.score(many) + 5


def test_conditioning_predicts_one_factor_from_another():
    angles = np.random.default_rng(0).uniform(-2, 2, 2000)
    directions = np.column_stack([np.cos(angles), np.sin(angles), 0 * angles])
    mixture = GeodesicMixture(Product([Euclidean(1), Sphere(2)]), 4, random_state=0)
    given = mixture.fit(np.column_stack([angles, directions])).condition([0], [1.2])
    samples, _ = given.sample(200)
    np.testing.assert_allclose(samples.mean(axis=0), [np.cos(1.2), np.sin(1.2), 0], atol=0.03)
    assert samples.std(axis=0).max() < 0.08


@pytest.mark.parametrize("size", [None, 2])
@pytest.mark.parametrize("points", [[[0, 0, 1]] * 5, [[0, 0, 1], [0, 0, -1]]])
def test_degenerate_points_give_finite_scores(points, size):
    assert np.isfinite(GeodesicMixture(Sphere(2), size).fit(points).score_samples(points)).all()


@pytest.mark.parametrize(
    ("points", "remedy"),
    [([[0, 0, np.nan]], "drop such rows"), ([[0, 0, 2]], "unit length"), ([0, 0, 1], "reshape")],
)
def test_bad_points_get_a_remedy(points, remedy):
    with pytest.raises(ValueError, match=remedy):
        GeodesicMixture(Sphere(2)).fit(points)
