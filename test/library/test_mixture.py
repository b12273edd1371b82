import numpy as np
import pytest
from scipy import stats
from scipy.spatial.transform import Rotation
from sklearn.covariance import ledoit_wolf, oas
from sklearn.mixture import GaussianMixture

from benchmarks.mixture.synthetic import QUADRIC, five_clusters, six_clusters
from geodesic_pose_prior import (
    Euclidean,
    GeodesicMixture,
    Product,
    Rotations,
    Sphere,
    TangentMixture,
    VonMisesFisherMixture,
)
from geodesic_pose_prior.common.arrays import unit
from geodesic_pose_prior.mixture import e_step

each_estimator = pytest.mark.parametrize(
    "kind", [GeodesicMixture, TangentMixture, VonMisesFisherMixture]
)


def clusters_on_a_circle(count, size, deviation=0.15):
    angles = np.repeat(np.arange(count) * 2 * np.pi / count, size)
    centres = np.column_stack([np.cos(angles), np.sin(angles), 0 * angles])
    rng = np.random.default_rng(0)
    return rng.permutation(Sphere(2).exp(centres, rng.normal(0, deviation, (len(angles), 2))))


def flat_clusters():
    rng = np.random.default_rng(0)
    return np.vstack([rng.normal(0, 1, (300, 5)), rng.normal(2, [0.3, 1, 2, 1, 1], (200, 5))])


def even_grid(count=200_000):
    heights, bearings = np.linspace(-1, 1, count), np.arange(count) * np.pi * (3 - np.sqrt(5))
    radii = np.sqrt(1 - heights**2)
    return np.column_stack([radii * np.cos(bearings), radii * np.sin(bearings), heights])


@pytest.mark.parametrize(
    ("kind", "count"), [(GeodesicMixture, 1), (GeodesicMixture, 4), (VonMisesFisherMixture, 4)]
)
def test_message_length_finds_the_number_of_clusters(kind, count):
    mixture = kind(Sphere(2), max_components=8, random_state=0)
    assert len(mixture.fit(clusters_on_a_circle(count, 300)).weights_) == count


def test_the_paper_s_six_clusters_are_found():
    points = six_clusters(np.random.default_rng(0))
    assert len(GeodesicMixture(Sphere(2), random_state=0).fit(points).weights_) == 6


def test_clusters_on_the_quadric_are_told_apart():
    points, truth = five_clusters(np.random.default_rng(0), 20)
    apart = truth > 1
    mixture = GeodesicMixture(QUADRIC, 3, max_iter=2, random_state=0)
    assert len(set(zip(mixture.fit_predict(points[apart]), truth[apart], strict=True))) == 3
    assert QUADRIC.contains(mixture.sample(20)[0]).all()


def test_each_covariance_is_at_its_own_mean():
    mixture = GeodesicMixture(Sphere(2), 2, random_state=0).fit(clusters_on_a_circle(2, 3000))
    np.testing.assert_allclose(mixture.covariances_, [0.15**2 * np.eye(2)] * 2, atol=0.002)


def test_rotations_of_either_sign_are_one_cluster():
    rng, centre = np.random.default_rng(0), Rotation.from_rotvec([1, 2, 0.5])
    turned = centre * Rotation.from_rotvec(rng.normal(0, [0.1, 0.2, 0.3], (2000, 3)))
    points = turned.as_quat() * rng.choice([-1, 1], (2000, 1))
    mixture = GeodesicMixture(Rotations(), max_components=4, random_state=0).fit(points)
    np.testing.assert_allclose(mixture.covariances_, [np.diag([0.01, 0.04, 0.09])], atol=0.006)
    assert abs(mixture.means_[0] @ centre.as_quat()) > 0.9999
    anywhere = unit(rng.normal(size=(200_000, 4)))
    broad = mixture.set_params(reg_covar=1.5).fit(points)
    assert 8 * np.pi**2 * np.exp(broad.score_samples(anywhere)).mean() == pytest.approx(1, 0.01)


def test_a_given_size_is_kept_and_zero_tolerance_runs_every_sweep():
    mixture = GeodesicMixture(Sphere(2), 7, max_iter=9, tol=0).fit(clusters_on_a_circle(1, 40))
    assert (len(mixture.weights_), mixture.n_iter_) == (7, 9)


def test_flat_space_agrees_with_scikit_learn():
    points = flat_clusters()
    ours = GeodesicMixture(Euclidean(5), 2, tol=1e-10, random_state=0, shrinkage=None).fit(points)
    theirs = GaussianMixture(2, tol=1e-10, random_state=0).fit(points)
    np.testing.assert_allclose(ours.score_samples(points), theirs.score_samples(points), atol=1e-4)


def test_skipping_negligible_responsibilities_changes_nothing(monkeypatch):
    points = np.tile(clusters_on_a_circle(12, 100, 0.06), 2)
    mixture = GeodesicMixture(Product([Sphere(2)] * 2), 12, max_iter=10, tol=0, random_state=0)
    quick = mixture.fit(points).score(points)
    monkeypatch.setattr(e_step, "_NEAR_NATS", np.inf)
    monkeypatch.setattr(e_step, "_NEGLIGIBLE_NATS", np.inf)
    assert quick == pytest.approx(mixture.fit(points).score(points), abs=1e-3)


@pytest.mark.parametrize(("rule", "peer"), [("oas", oas), ("ledoit_wolf", ledoit_wolf)])
def test_shrinkage_agrees_with_scikit_learn(rule, peer):
    points = np.random.default_rng(0).normal(0, np.arange(1, 21), (15, 20))
    mixture = GeodesicMixture(Euclidean(20), 1, shrinkage=rule, reg_covar=0).fit(points)
    np.testing.assert_allclose(mixture.covariances_[0], peer(points)[0])


def test_the_default_shrinks_few_points_and_keeps_a_constraint_that_many_show():
    points = np.random.default_rng(0).normal(size=(2000, 20))
    points[:, 0] = points[:, 1]

    def score(rule, count):
        return (
            GeodesicMixture(Euclidean(20), 1, shrinkage=rule)
            .fit(points[:count])
            .score(points[1000:])
        )

    assert score("auto", 15) > score("oas", 15) - 0.1 > score(None, 15)
    assert score("auto", 1000) > score(None, 1000) - 1 > score("oas", 1000)


def test_shrinkage_keeps_unlike_units_apart():
    points = np.random.default_rng(0).normal(0, [1e-2, 1e3, 1e3], (10, 3))
    mixture = GeodesicMixture(Product([Euclidean(1), Euclidean(2)]), 1).fit(points)
    assert mixture.covariances_[0, 0, 0] == pytest.approx(points[:, 0].var(), rel=0.05)


def test_a_mask_keeps_only_its_blocks():
    space = Product([Euclidean(1)] * 5)
    mask, points = space.block_mask([[0, 4], [1, 2]]), flat_clusters()
    mixture = GeodesicMixture(space, 1, covariance_mask=mask, shrinkage=None, reg_covar=0).fit(
        points
    )
    expected = stats.multivariate_normal(points.mean(axis=0), np.cov(points.T, ddof=0) * mask)
    assert mask.sum() == 9
    np.testing.assert_allclose(mixture.score_samples(points), expected.logpdf(points))


@each_estimator
def test_whole_weights_are_repeats(kind):
    points = clusters_on_a_circle(2, 30)[:, [2, 0, 1]] + [0.9, 0, 0]
    points, weights = unit(points), np.random.default_rng(0).integers(0, 4, 60)
    mixture = kind(Sphere(2), 2, tol=1e-9, random_state=0)
    repeated = mixture.fit(points.repeat(weights, axis=0)).score_samples(points)
    weighted = mixture.fit(points, sample_weight=weights).score_samples(points)
    np.testing.assert_allclose(weighted, repeated, atol=1e-4)


def test_weights_that_sum_to_one_lose_no_points():
    mixture = GeodesicMixture(Sphere(2), max_components=6, random_state=0)
    mixture.fit(clusters_on_a_circle(3, 200), sample_weight=np.full(600, 1 / 600))
    assert len(mixture.weights_) == 3


@pytest.mark.parametrize("kind", [GeodesicMixture, VonMisesFisherMixture])
@pytest.mark.parametrize(("count", "deviation"), [(1, 0.1), (2, 0.6), (1, 9.0)])
def test_the_density_on_a_sphere_integrates_to_one_and_samples_follow_it(kind, count, deviation):
    mixture = kind(Sphere(2), count, random_state=0).fit(
        clusters_on_a_circle(count, 500, deviation)
    )
    grid = even_grid()
    masses = 4 * np.pi * np.exp(mixture.score_samples(grid)) / len(grid)
    assert masses.sum() == pytest.approx(1, abs=0.005)
    samples, _ = mixture.sample(20_000)
    for axis in (mixture.means_[0], np.array([0, 0.6, 0.8])):
        edges = np.quantile(samples @ axis, np.linspace(0, 1, 21))
        np.testing.assert_allclose(
            np.histogram(grid @ axis, edges, weights=masses)[0], 0.05, atol=0.006
        )


@pytest.mark.parametrize("size", [3, 400])
def test_von_mises_fisher_recovers_its_concentration(size):
    rng = np.random.default_rng(0)
    points = unit(np.eye(size)[0] + rng.normal(0, 0.2, (2000, size)))
    first = VonMisesFisherMixture(Sphere(size - 1), 1, random_state=0).fit(points)
    second = VonMisesFisherMixture(Sphere(size - 1), 1).fit(first.sample(4000)[0])
    assert second.concentrations_ == pytest.approx(first.concentrations_, rel=0.05)
    assert np.isfinite(second.fit(unit(rng.normal(size=(9000, size)))).score(points))


def test_one_tangent_space_fits_opposite_clusters_worse():
    points = clusters_on_a_circle(2, 500, 0.3)
    geodesic, tangent = (
        kind(Sphere(2), 2, random_state=0).fit(points).score(points)
        for kind in (GeodesicMixture, TangentMixture)
    )
    assert tangent < geodesic < tangent + 0.5


@each_estimator
@pytest.mark.parametrize("size", [None, 2])
@pytest.mark.parametrize(
    "points",
    [[[0, 0, 1]] * 5, [[0, 0, 1], [0, 0, -1]], np.eye(30)[:3]],
    ids=["same", "opposite", "few"],
)
def test_degenerate_points_give_finite_results(kind, points, size):
    mixture = kind(Sphere(len(points[0]) - 1), size).fit(points)
    assert np.isfinite(mixture.score_samples(-np.array(points))).all()
    assert np.isfinite(mixture.sample(5)[0]).all()


@each_estimator
def test_batches_fit_as_well_as_the_whole(kind):
    points = unit(clusters_on_a_circle(3, 2000, 0.4) + np.array([0, 0, 0.8]))
    whole, streamed = (kind(Sphere(2), 3, random_state=0) for _ in range(2))
    for batch in np.split(points, 30):
        streamed.partial_fit(batch)
    assert streamed.score(points) == pytest.approx(whole.fit(points).score(points), abs=0.01)


def test_batches_of_any_size_add_up_exactly_in_flat_space():
    points, mixture = flat_clusters(), GeodesicMixture(Euclidean(5), 1)
    for batch in np.split(points, [1, 2, 310]):
        mixture.partial_fit(batch)
    whole = GeodesicMixture(Euclidean(5), 1).fit(points)
    np.testing.assert_allclose(mixture.covariances_, whole.covariances_, atol=1e-6)


def test_decay_follows_a_drifting_stream():
    rng, mixture = np.random.default_rng(0), GeodesicMixture(Sphere(2), 1)
    for angle in np.linspace(0, 3, 30):  # It crosses the seam of the tangent basis.
        centre = np.array([np.cos(angle), np.sin(angle), 0])
        mixture.partial_fit(unit(centre + rng.normal(0, [0.01, 0.01, 0.3], (50, 3))), decay=0.2)
    assert mixture.means_[0] @ centre > 0.99
    assert mixture.sample(500)[0][:, 2].std() == pytest.approx(0.27, abs=0.05)


@pytest.mark.parametrize(("stray", "scale"), [(50, 1), (1e9, 1), (None, 1e6), (1e3, 1e6)])
def test_neither_a_stray_point_nor_a_column_in_another_unit_adds_components(stray, scale):
    rng = np.random.default_rng(0)
    clusters = rng.normal(0, 1, (500, 2)), rng.normal(8, 1, (500, 2))
    points = np.vstack([*clusters, *[(stray, stray)] * bool(stray)]) * (scale, 1)
    assert len(GeodesicMixture(Euclidean(2), random_state=0).fit(points).weights_) == 2
