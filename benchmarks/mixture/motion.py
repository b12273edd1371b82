"""Mixtures of real poses, scored on people whom they never saw."""

import numpy as np

from geodesic_pose_prior import Euclidean, GeodesicMixture, Product, Sphere
from geodesic_pose_prior.body import bones
from geodesic_pose_prior.common.arrays import unit

from ..data import Data
from ..pictures import Picture, panels, save
from ..tables import print_table
from .poses import pose_pairs
from .synthetic import ESTIMATORS
from .velocities import velocity_scores

_POSES = Product([Sphere(2)] * bones.N_BONES)
_LIMBS = bones.LIMB_BONES
_TRAINING, _TESTING, _SIZE, _SEEDS = 20_000, 5000, 16, 3


def few(data: Data, picture: Picture = None):
    """Held-out likelihood of four components, as the training poses get few."""
    training, testing = (pairs[:, 0].reshape(len(pairs), -1) for pairs in pose_pairs(data))
    sizes = [50, 100, 200, 500, 2000]
    rules = {"None": None, "OAS": "oas", "Ledoit-Wolf": "ledoit_wolf", "Auto": "auto"}
    figure, (axis,) = panels(1)
    rows = []
    for name, rule in rules.items():
        mixture = GeodesicMixture(_POSES, 4, shrinkage=rule, random_state=0)
        scores = [
            np.median(
                [
                    mixture.fit(some).score(testing[:_TESTING])
                    for some in np.split(training[: 9 * size], 9)
                ]
            )
            for size in sizes
        ]
        rows.append([name, *scores])
        axis.plot(sizes, scores, "o-", label=name)
    print_table(["Shrinkage", *(f"{size} poses" for size in sizes)], rows)
    axis.set(xscale="log", xlabel="Training poses", ylabel="Held-out log-likelihood")
    axis.set_yscale("symlog", linthresh=10)
    axis.legend(title="Shrinkage")
    save(figure, picture)


def motion(data: Data, picture: Picture = None):
    """Pose likelihood, hidden-limb regression and velocity likelihood."""
    training, testing = pose_pairs(data)
    training, testing = training[:_TRAINING], testing[:_TESTING]
    known, unseen = training[:, 0], testing[:, 0]
    results = {
        name: _judged(kind, _POSES, _Directions, known, unseen) for name, kind in ESTIMATORS.items()
    }
    flat = Product([Euclidean(2)] * bones.N_BONES)
    results["Euclidean, on angles"] = _judged(GeodesicMixture, flat, _Angles, known, unseen)
    heading = ["Pose log-likelihood", "Hidden arm, degrees", "Hidden leg, degrees"]
    print_table(["Estimator", *heading], [[name, *row] for name, row in results.items()], 2)
    velocities = velocity_scores(training, testing, _SIZE)
    print_table(["Model", "Velocity log-likelihood"], list(velocities.items()))

    figure, axes = panels(3)
    bars = {
        "Pose log-likelihood": {name: row[0] for name, row in results.items()},
        "Hidden limb, degrees": {name: row[1:].mean() for name, row in results.items()},
        "Velocity log-likelihood": velocities,
    }
    for axis, (title, values) in zip(axes, bars.items(), strict=True):
        colours = ["tab:blue" if name.startswith("Geodesic") else "silver" for name in values]
        axis.barh(list(values), list(values.values()), color=colours)
        axis.set_xlabel(title)
        axis.invert_yaxis()
    save(figure, picture)


class _Directions:
    """Poses (T, bones, 3) as rows, and what turns a density of rows into one of poses."""

    @staticmethod
    def rows(poses):
        return poses.reshape(len(poses), -1)

    @staticmethod
    def poses(rows):
        return unit(rows.reshape(len(rows), -1, 3))

    @staticmethod
    def log_stretch(poses):
        return 0.0


class _Angles:
    """A bone's longitude and latitude, both zero at rest, far from the seam and poles."""

    # Each bone's axes: at rest, then forward, then the pole.
    _REST = np.array([[0, 0, 1]] * 2 + [[0, 1, 0]] * 2 + [[0, 0, -1]] * 8)
    _AXES = np.stack([_REST, 0 * _REST + (1, 0, 0), np.cross(_REST, (1, 0, 0))], axis=1)

    @classmethod
    def rows(cls, poses):
        rest, forward, pole = np.einsum("bij,tbj->itb", cls._AXES, poses)
        return np.dstack([np.arctan2(forward, rest), np.arcsin(pole)]).reshape(len(poses), -1)

    @classmethod
    def poses(cls, rows):
        swing, spread = rows[:, ::2], rows[:, 1::2]
        local = np.cos(spread) * np.cos(swing), np.cos(spread) * np.sin(swing), np.sin(spread)
        return np.einsum("bij,itb->tbj", cls._AXES, np.array(local))

    @classmethod
    def log_stretch(cls, poses):
        return -np.log(np.cos(cls.rows(poses)[:, 1::2])).sum(axis=1).mean()


def _judged(kind, manifold, coding, known, unseen):
    """The held-out log density on the spheres, and a hidden arm's and leg's mean error."""
    results = []
    for seed in range(_SEEDS):
        mixture = kind(manifold, _SIZE, random_state=seed, progress=None)
        if isinstance(mixture, GeodesicMixture):
            mixture.set_params(shrinkage="oas")
        mixture.fit(coding.rows(known))
        errors = []
        for limb in _LIMBS:
            rows = coding.rows(unseen).reshape(len(unseen), bones.N_BONES, -1).copy()
            rows[:, limb] = np.nan
            guesses = coding.poses(mixture.impute(rows.reshape(len(unseen), -1)))
            cosines = np.clip((guesses * unseen)[:, limb].sum(axis=2), -1, 1)
            errors.append(np.degrees(np.arccos(cosines)).mean())
        score = mixture.score(coding.rows(unseen)) + coding.log_stretch(unseen)
        results.append([score, np.mean(errors[:2]), np.mean(errors[2:])])
    return np.mean(results, axis=0)
