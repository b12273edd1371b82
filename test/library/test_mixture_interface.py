import numpy as np
import pytest
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.utils.estimator_checks import parametrize_with_checks

from benchmarks.mixture.synthetic import QUADRIC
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
from geodesic_pose_prior.common.storage import FileError

each_estimator = pytest.mark.parametrize(
    "kind", [GeodesicMixture, TangentMixture, VonMisesFisherMixture]
)
LINKED = Product([Sphere(1), Sphere(2)])


def linked(angles):
    """A point on a circle, and one on a sphere that turns with it."""
    circle = np.column_stack([np.cos(angles), np.sin(angles)])
    noise = np.random.default_rng(0).normal(0, 0.03, (len(circle), 3))
    return np.hstack([circle, unit(np.column_stack([circle, 0 * angles]) + noise)])


POINTS = linked(np.random.default_rng(0).uniform(-2, 2, 600))


@each_estimator
def test_a_conditional_predicts_one_factor_from_another(kind):
    mixture = kind(LINKED, 16, random_state=0).fit(POINTS)
    samples, _ = mixture.condition([0], [np.cos(1.2), np.sin(1.2)]).sample(300)
    np.testing.assert_allclose(samples.mean(axis=0), [np.cos(1.2), np.sin(1.2), 0], atol=0.1)
    assert samples.std(axis=0).max() < 0.15


def test_the_joint_is_the_marginal_times_the_conditional():
    points = np.random.default_rng(0).normal(size=(200, 4)).cumsum(axis=1) ** 2
    space = Product([Euclidean(1), Euclidean(2), Euclidean(1)])
    mixture, row = GeodesicMixture(space, 3, random_state=0).fit(points), points[0]
    given = mixture.marginal([2, 0]).score([row[[3, 0]]])
    rest = mixture.condition([2, 0], row[[3, 0]]).score([row[1:3]])
    assert given + rest == pytest.approx(mixture.score([row]))


@each_estimator
def test_missing_factors_are_filled_in_and_the_rest_left_alone(kind):
    holed = POINTS[:40].copy()
    holed[:10, :2] = holed[9:20, 3] = np.nan
    filled = kind(LINKED, 16, random_state=0).fit(POINTS).impute(holed)
    assert LINKED.contains(filled).all()
    assert np.abs(np.delete(filled - POINTS[:40], 9, axis=0)).max() < 0.2
    np.testing.assert_array_equal(filled[20:], POINTS[20:40])
    assert np.isnan(holed).any()


@each_estimator
def test_scikit_learn_can_search_and_validate_it(kind):
    mixture = kind(LINKED, 1, max_iter=10, random_state=0)
    search = GridSearchCV(mixture, {"n_components": [1, 5]}, cv=2).fit(POINTS)
    assert search.best_params_ == {"n_components": 5}
    assert np.isfinite(cross_val_score(mixture, POINTS, cv=2)).all()
    assert not hasattr(clone(search.best_estimator_), "means_")


def test_a_seed_fixes_the_result():
    first, second, other = (
        GeodesicMixture(LINKED, max_components=6, max_iter=5, random_state=seed)
        .fit(POINTS)
        .sample(5)[0]
        for seed in (1, 1, 2)
    )
    np.testing.assert_array_equal(first, second)
    assert not np.array_equal(first, other)


@each_estimator
def test_a_saved_mixture_scores_and_goes_on_learning_the_same(kind, tmp_path):
    mixture = kind(LINKED, 3, random_state=0).fit(POINTS[:300])
    mixture.save(tmp_path / "m.npz")
    loaded = kind.load(tmp_path / "m.npz")
    assert loaded.get_params() == mixture.get_params()
    scores = [each.partial_fit(POINTS[300:]).score_samples(POINTS) for each in (mixture, loaded)]
    np.testing.assert_array_equal(*scores)
    mixture.marginal([1]).save(tmp_path / "m.npz")
    assert kind.load(tmp_path / "m.npz").score(POINTS[:, 2:]) == mixture.marginal([1]).score(
        POINTS[:, 2:]
    )


def test_a_manifold_made_of_code_is_passed_to_load(tmp_path):
    space, path = Product([Rotations(), QUADRIC]), tmp_path / "m.npz"
    points = space.exp(
        np.array([0, 0, 0, 1.0, 0, 1, 0]), np.random.default_rng(0).normal(0, 0.1, (9, 5))
    )
    mixture = GeodesicMixture(space, 1, covariance_mask=space.block_mask([])).fit(points)
    mixture.save(path)
    assert GeodesicMixture.load(path, space).score(points) == mixture.score(points)
    for kind, manifold, remedy in (
        (GeodesicMixture, None, "pass load the manifold"),
        (GeodesicMixture, LINKED, "not fitted on"),
        (TangentMixture, space, "it is a GeodesicMixture"),
    ):
        with pytest.raises(FileError, match=remedy):
            kind.load(path, manifold)


@pytest.mark.parametrize(
    ("points", "arguments", "remedy"),
    [
        ([[0, 0, np.nan]], {}, "drop such rows"),
        ([[0, 0, 2]], {}, "unit length"),
        ([0, 0, 1], {}, "(?i)reshape"),
        ([[0, 0, 1]], {"n_components": 2}, "ask for fewer"),
        ([[0, 0, 1]], {"n_components": 1.5}, "whole numbers"),
        ([[0, 0, 1]], {"shrinkage": "most"}, "ledoit_wolf"),
        ([[0, 0, 1]], {"covariance_mask": [[1, 1], [0, 1]]}, "block_mask"),
        ([[0, 0, 1]], {"reg_covar": -1}, "none negative"),
        ([[0, 0, 1]], {"reg_covar": 0}, "raise reg_covar"),
    ],
)
def test_bad_input_gets_a_remedy(points, arguments, remedy):
    with pytest.raises(ValueError, match=remedy):
        GeodesicMixture(Sphere(2), **arguments).fit(points)


def test_misuse_gets_a_remedy():
    fitted = GeodesicMixture(LINKED, 1).fit(POINTS)
    for call, remedy in (
        (lambda: GeodesicMixture(LINKED).predict(POINTS), "call fit first"),
        (lambda: GeodesicMixture(3).fit(POINTS), "such as Sphere"),
        (lambda: clone(fitted).fit(POINTS, sample_weight=[1]), "each of the 600 rows"),
        (lambda: fitted.marginal([0, 0]), "distinct numbers"),
        (lambda: fitted.condition([0, 1], POINTS[0]), "leave at least one"),
        (lambda: fitted.marginal([0]).partial_fit(POINTS[:, :2]), "fit the whole"),
        (lambda: VonMisesFisherMixture(Euclidean(5)).fit(POINTS), "needs spheres"),
    ):
        with pytest.raises(ValueError, match=remedy):
            call()


@parametrize_with_checks([GeodesicMixture(), GeodesicMixture(n_components=1), TangentMixture()])
def test_it_passes_scikit_learns_own_checks(estimator, check):
    pytest.importorskip("sklearn", "1.6", "older checks compare the order of components")
    check(estimator)


def test_several_starts_do_no_worse_than_the_first():
    def score(seed, n_init):
        mixture = GeodesicMixture(LINKED, 5, 5, 3, 0, seed, n_init=n_init)
        return mixture.fit(POINTS).score(POINTS)

    gains = [score(seed, 5) - score(seed, 1) for seed in range(4)]
    assert min(gains) > -1e-3
    assert max(gains) > 5e-3


def test_a_fit_that_runs_out_of_sweeps_warns():
    with pytest.warns(ConvergenceWarning, match="raise max_iter"):
        assert not GeodesicMixture(LINKED, 8, max_iter=2, random_state=0).fit(POINTS).converged_
