"""Lesser priors for the same filter, which show what each idea earns."""

import numpy as np

from geodesic_pose_prior import Euclidean, GeodesicMixture, PosePrior
from geodesic_pose_prior.body.level import Z_UP
from geodesic_pose_prior.tracking.prior.conditionals import conditioned
from geodesic_pose_prior.tracking.prior.pose_prior import SWEEPS, VARIANCE_FLOOR, sample_rows
from geodesic_pose_prior.tracking.state import N_GIVEN, N_POSE, N_POSITION, N_SAMPLE, SAMPLE_SPACE

_VELOCITY, _CHANGE = slice(N_POSE, N_GIVEN), slice(N_GIVEN, N_SAMPLE)
_VAGUE = 100.0


def _with_conditionals(prior, *parts):
    lesser = PosePrior(prior.mixture)
    lesser.conditionals = conditioned(*parts)
    return lesser


def without_previous_velocity(prior, forget_pose=False):
    """The paper's p(v | x): the coming velocity depends on the pose alone.

    With `forget_pose` that is Gaussian diffusion: zero-mean steps, one variance a coordinate.
    """
    weights, frames, centres, covariances = prior.conditionals[:4]
    # To (pose, velocity, coming velocity), where the velocity is cut loose, and back.
    onward = np.eye(N_SAMPLE)
    onward[_CHANGE, _VELOCITY] = np.eye(N_POSITION)
    centres, covariances = centres @ onward.T, onward @ covariances @ onward.T
    loose = slice(0, N_GIVEN) if forget_pose else _VELOCITY
    centres[:, loose] = covariances[:, loose] = covariances[:, :, loose] = 0
    covariances[:, loose, loose] = _VAGUE * np.eye(loose.stop - loose.start)
    if forget_pose:
        centres, covariances = 0 * centres, covariances * np.eye(N_SAMPLE)
    back = np.linalg.inv(onward)
    return _with_conditionals(prior, weights, frames, centres @ back.T, back @ covariances @ back.T)


def in_one_tangent_space(clips, single, n_components):
    """A Euclidean mixture, fitted at the mean of the one-component prior `single`."""
    rows = sample_rows(
        [clip.level_joints() for clip in clips], Z_UP, None, np.random.default_rng(0)
    )
    flat = GeodesicMixture(
        Euclidean(N_SAMPLE), n_components, max_iter=SWEEPS, random_state=0,
        shrinkage=None, tol=0, reg_covar=VARIANCE_FLOOR,
    ).fit(SAMPLE_SPACE.log(single.mixture.means[0], rows))  # fmt: skip
    frames = np.repeat(single.conditionals.frames, n_components, axis=0)
    centres = flat.means_ + single.conditionals.centres
    return _with_conditionals(single, flat.weights_, frames, centres, flat.covariances_)
