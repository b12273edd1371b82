"""Time beside scikit-learn's GaussianMixture, which gets the same poses in one tangent space."""

import resource
import time
import timeit
import warnings
from unittest import mock

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.mixture import GaussianMixture
from threadpoolctl import threadpool_info, threadpool_limits

from geodesic_pose_prior import GeodesicMixture, Product, Sphere
from geodesic_pose_prior.mixture import e_step, gaussians

from ..data import Data
from ..tables import print_table
from .poses import links, pose_pairs

LINK_SPACE = Product([Sphere(2)] * 14)
_FOREARM = slice(12, 15)
_FIXED = {"n_components": 16, "max_iter": 20, "tol": 0, "random_state": 0}


def speed(data: Data, threads: int = 1):
    """Fitting, scoring and choosing K."""
    warnings.simplefilter("ignore", ConvergenceWarning)
    poses = links(pose_pairs(data)[0])
    cases = {
        "20,000 poses": (LINK_SPACE, poses[:20_000]),
        "500 poses": (LINK_SPACE, poses[:500]),
        "20,000 on one sphere": (Sphere(2), poses[:20_000, _FOREARM].copy()),
    }
    with threadpool_limits(threads):
        for pool in threadpool_info():
            print(pool["internal_api"], pool.get("architecture", ""), pool["num_threads"])
        rows = [[name, *row] for name, case in cases.items() for row in _timed(*case)]
        print_table(["Points", "Work", "scikit-learn, ms", "Ours, ms", "Times as fast"], rows)
        _print_quality(poses[:20_000], poses[20_000:30_000])


def million(data: Data):
    """Time and memory as the poses get many: real ones, drawn again and again with noise."""
    real, rng = links(pose_pairs(data)[0]), np.random.default_rng(0)
    poses = np.empty((1_000_000, LINK_SPACE.ambient_dim))
    for part in np.split(poses, 100):
        part[:] = LINK_SPACE.exp(rng.choice(real, len(part)), rng.normal(0, 0.01, (len(part), 28)))
    GeodesicMixture(LINK_SPACE, **_FIXED).fit(poses[:1000])
    rows = []
    for count in (10_000, 100_000, 1_000_000):
        start = time.perf_counter()
        GeodesicMixture(LINK_SPACE, **_FIXED).fit(poses[:count])
        seconds = time.perf_counter() - start
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        rows.append([f"{count:,}", seconds, 1e6 * seconds / count, peak // 1000])
    print_table(["Poses", "Seconds", "Microseconds a pose", "Process's peak, MB"], rows)


def contests(manifold, points):
    """Each work's name and repeats, with scikit-learn's way to do it and ours."""
    flat = manifold.log(_mean(manifold, points), points)
    theirs, ours = GaussianMixture(**_FIXED), GeodesicMixture(manifold, **_FIXED, progress=None)
    automatic = GeodesicMixture(manifold, random_state=0, progress=None)
    return (
        ("Fit", 3, lambda: theirs.fit(flat), lambda: ours.fit(points)),
        (
            "`score_samples`",
            20,
            lambda: theirs.score_samples(flat),
            lambda: ours.score_samples(points),
        ),
        ("Choose K", 1, lambda: _sweep(flat), lambda: automatic.fit(points)),
    )


def _timed(manifold, points):
    for work, repeats, *pair in contests(manifold, points):
        slow, fast = (1e3 * min(timeit.repeat(run, number=1, repeat=repeats)) for run in pair)
        yield work, slow, fast, slow / fast


def _print_quality(points, unseen):
    """Held-out log densities, all on the spheres."""

    def scores(**arguments):
        fits = [
            GeodesicMixture(LINK_SPACE, **arguments | {"random_state": seed}, progress=None).fit(
                points
            )
            for seed in range(8)
        ]
        return np.mean([(len(fit.weights_), fit.score(unseen)) for fit in fits], axis=0)

    origin, stretch = _mean(LINK_SPACE, points), np.zeros((1, len(unseen)))
    flat_unseen = LINK_SPACE.log_columns(origin[None], unseen.T, stretch)[0].T
    rows = [["Ours", *scores(**_FIXED)]]
    with (
        mock.patch.multiple(e_step, _NEAR_NATS=np.inf, _NEGLIGIBLE_NATS=np.inf),
        mock.patch.multiple(gaussians, _SMALL_STEP=1e-4),
    ):
        rows.append(["Exact EM from the same starts", *scores(**_FIXED)])
    flat = LINK_SPACE.log(origin, points)
    theirs = {"scikit-learn": GaussianMixture(**_FIXED).fit(flat), "The BIC sweep": _sweep(flat)}
    rows += [[n, m.n_components, m.score(flat_unseen) + stretch.mean()] for n, m in theirs.items()]
    rows.append(["Ours, choosing K", *scores()])
    print_table(["Fit", "K", "Held-out log-likelihood"], rows, 2)


def _sweep(flat):
    fits = [GaussianMixture(size, random_state=0).fit(flat) for size in range(1, 17)]
    return min(fits, key=lambda fit: fit.bic(flat))


def _mean(manifold, points):
    return manifold.mean(points, np.full(len(points), 1 / len(points)))
