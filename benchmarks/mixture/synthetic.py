"""The paper's clusters on a sphere and on a quadric."""

import numpy as np
from sklearn.metrics import adjusted_rand_score

from geodesic_pose_prior import (
    Euclidean,
    GeodesicMixture,
    ImplicitSurface,
    Sphere,
    TangentMixture,
    VonMisesFisherMixture,
)

from ..pictures import Picture, panels, save
from ..tables import print_table

ESTIMATORS = {
    "Geodesic": GeodesicMixture,
    "Single tangent space": TangentMixture,
    "Von Mises-Fisher": VonMisesFisherMixture,
}
QUADRIC = ImplicitSurface(lambda p: (p * p) @ [-2.0, 1, 1] - 1, lambda p: p * [-4.0, 2, 2])


def six_clusters(rng, size=1000):
    """60 degrees apart on a great circle that lies anyhow; 0.2 along it, and 0.3 across."""
    angles = np.repeat(np.arange(6) * np.pi / 3, size)
    first, second, pole = np.linalg.qr(rng.normal(size=(3, 3)))[0]
    centres = np.outer(np.cos(angles), first) + np.outer(np.sin(angles), second)
    steps = rng.normal(0, (0.2, 0.3), (len(angles), 2))
    vectors = steps[:, :1] * np.cross(pole, centres) + steps[:, 1:] * pole
    return Sphere(2).exp(centres, np.einsum("nij,nj->ni", Sphere(2).frame(centres)[:, 1:], vectors))


def five_clusters(rng, size=300):
    """The first two have one mean and crossed axes."""
    heights, bearings = np.array([0, 0, 0.6, -0.5, 0.3]), np.array([0, 0, 1.7, 3.0, 4.5])
    radii = np.sqrt(1 + 2 * heights**2)
    means = np.column_stack([heights, radii * np.cos(bearings), radii * np.sin(bearings)])
    deviations = np.array([(0.4, 0.06), (0.06, 0.4), (0.25, 0.12), (0.12, 0.3), (0.18, 0.18)])
    truth = np.repeat(np.arange(5), size)
    return QUADRIC.exp(means[truth], rng.normal(0, deviations[truth])), truth


def sphere(runs: int = 100, picture: Picture = None):
    """How often each estimator finds the six clusters."""
    figure, axes = panels(len(ESTIMATORS), projection="3d")
    rows = []
    for axis, (name, kind) in zip(axes, ESTIMATORS.items(), strict=True):
        sizes, scores = [], []
        for seed in range(runs):
            drawn = six_clusters(np.random.default_rng(seed), 2000)
            points, unseen = drawn[::2], drawn[1::2]
            mixture = kind(Sphere(2), random_state=seed, progress=None).fit(points)
            sizes.append(len(mixture.weights_))
            scores.append(mixture.score(unseen))
        rows.append([name, sizes.count(6), f"{min(sizes)} to {max(sizes)}", np.mean(scores)])
        _draw(axis, points, mixture, name)
    print_table(
        ["Estimator", f"K = 6 in {runs} runs", "K found", "Held-out log-likelihood"], rows, 3
    )
    save(figure, picture)


def quadric(runs: int = 3, picture: Picture = None):
    """Five clusters on -2 x^2 + y^2 + z^2 = 1, with numerical Log and Exp."""
    estimators = {
        "Geodesic": GeodesicMixture(QUADRIC),
        "Single tangent space": TangentMixture(QUADRIC),
        "Euclidean, in space": GeodesicMixture(Euclidean(3)),
    }
    figure, axes = panels(len(estimators), projection="3d")
    rows = []
    for axis, (name, mixture) in zip(axes, estimators.items(), strict=True):
        sizes, agreements, scores = [], [], []
        for seed in range(runs):
            rng = np.random.default_rng(seed)
            (points, _), (unseen, truth) = five_clusters(rng), five_clusters(rng)
            mixture.set_params(max_components=10, random_state=seed, progress=None)
            sizes.append(len(mixture.fit(points).weights_))
            agreements.append(adjusted_rand_score(truth, mixture.predict(unseen)))
            scores.append(mixture.score(unseen))
        # A density in space cannot be compared with one on the surface.
        score = np.mean(scores) if mixture.manifold is QUADRIC else "another measure"
        rows.append([name, ", ".join(map(str, sizes)), np.mean(agreements), score])
        _draw(axis, points, mixture, name)
    print_table(["Estimator", "K found", "Adjusted Rand index", "Held-out log-likelihood"], rows, 2)
    save(figure, picture)


def _draw(axis, points, mixture, name):
    axis.scatter(*points.T, c=mixture.predict(points), cmap="tab20", s=2, vmin=0, vmax=20)
    axis.set(title=f"{name}: K = {len(mixture.weights_)}", xticks=[], yticks=[], zticks=[])
    axis.set_aspect("equal")
    axis.view_init(30, 20)
