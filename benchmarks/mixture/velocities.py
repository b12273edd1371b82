"""The paper's p(v | x), beside Gaussian diffusion. All are densities of the same steps."""

import numpy as np
from scipy.stats import norm

from geodesic_pose_prior import GeodesicMixture, Manifold, Product, Sphere
from geodesic_pose_prior.mixture import Components

_SPHERE = Sphere(2)


class MovingDirection(Manifold):
    """A direction and its velocity, which is transported to the base to be compared there."""

    dim, ambient_dim = 4, 6

    def log(self, base, points):
        here, there = base[..., :3], points[..., :3]
        change = _transported(points[..., 3:], there, here) - base[..., 3:]
        change = np.einsum("...ij,...j->...i", _SPHERE.frame(here)[..., 1:, :], change)
        return np.concatenate([_SPHERE.log(here, there), change], axis=-1)

    def exp(self, base, tangents):
        here, there = base[..., :3], _SPHERE.exp(base[..., :3], tangents[..., :2])
        velocity = base[..., 3:] + _SPHERE.vectors(here, tangents[..., 2:])
        return np.concatenate([there, _transported(velocity, here, there)], axis=-1)

    def log_stretch(self, base, tangents):
        # Transport keeps lengths, so only the direction is stretched.
        return -np.log(np.sinc(np.minimum(np.linalg.norm(tangents[..., :2], axis=-1), 3) / np.pi))

    def unit_groups(self):
        return np.array([0, 0, 1, 1])


def velocity_scores(training, testing, size):
    """Mean held-out log densities of a frame's step, in radians."""
    steps, unseen = (_SPHERE.log(pairs[:, 0], pairs[:, 1]) for pairs in (training, testing))
    scores = {
        name: norm.logpdf(unseen, scale=np.sqrt((steps**2).mean(axes, keepdims=True))).sum((1, 2))
        for name, axes in (("Diffusion, one variance", None), ("Diffusion, one a bone", (0, 2)))
    }
    rows, unseen_rows = (
        np.dstack([pairs[:, 0], _SPHERE.vectors(pairs[:, 0], own)]).reshape(len(pairs), -1)
        for pairs, own in ((training, steps), (testing, unseen))
    )
    bones = training.shape[2]
    mixture = GeodesicMixture(
        Product([MovingDirection()] * bones), size, max_iter=20, random_state=0, shrinkage="oas"
    )
    mixture.fit(rows)
    own = np.flatnonzero(np.arange(4 * bones) % 4 < 2)
    poses = Components(
        Product([_SPHERE] * bones),
        mixture.weights_,
        mixture.means_.reshape(size, bones, 6)[..., :3].reshape(size, -1),
        mixture.covariances_[:, own[:, None], own],
    )
    given = poses.score(testing[:, 0].reshape(len(testing), -1))
    scores["Geodesic, given the pose"] = mixture.score_samples(unseen_rows) - given
    return {name: own.mean() for name, own in scores.items()}


def _transported(vectors, start, end):
    share = (end * vectors).sum(-1, keepdims=True) / (
        1 + 1e-12 + (start * end).sum(-1, keepdims=True)
    )
    return vectors - share * (start + end)
