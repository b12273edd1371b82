"""Lesser priors for the same filter, which show what each idea earns."""

import numpy as np

from geodesic_pose_prior import Euclidean, GeodesicMixture, PosePrior
from geodesic_pose_prior.tracking.experts import conditioned
from geodesic_pose_prior.tracking.layout import COORDINATES, GIVEN, POSE, SAMPLE, SAMPLE_SPACE
from geodesic_pose_prior.tracking.prior import SWEEPS, VARIANCE_FLOOR, sample_rows

from .ours import Z_UP

_VELOCITY, _CHANGE = slice(POSE, GIVEN), slice(GIVEN, SAMPLE)
_VAGUE = 100.0


def _with_experts(prior, *parts):
    lesser = PosePrior(prior.mixture)
    lesser.experts = conditioned(*parts)
    return lesser


def without_previous_velocity(prior, forget_pose=False):
    """The paper's p(v | x): the coming velocity depends on the pose alone.

    With `forget_pose` that is Gaussian diffusion: zero-mean steps, one variance a coordinate.
    """
    weights, frames, centres, covariances = prior.experts[:4]
    # To (pose, velocity, coming velocity), where the velocity is cut loose, and back.
    onward = np.eye(SAMPLE)
    onward[_CHANGE, _VELOCITY] = np.eye(COORDINATES)
    centres, covariances = centres @ onward.T, onward @ covariances @ onward.T
    loose = slice(0, GIVEN) if forget_pose else _VELOCITY
    centres[:, loose] = covariances[:, loose] = covariances[:, :, loose] = 0
    covariances[:, loose, loose] = _VAGUE * np.eye(loose.stop - loose.start)
    if forget_pose:
        centres, covariances = 0 * centres, covariances * np.eye(SAMPLE)
    back = np.linalg.inv(onward)
    return _with_experts(prior, weights, frames, centres @ back.T, back @ covariances @ back.T)


def in_one_tangent_space(clips, single, n_components):
    """A Euclidean mixture, fitted at the mean of the one-component prior `single`."""
    rows = sample_rows(
        [clip.level_joints() for clip in clips], Z_UP, None, np.random.default_rng(0)
    )
    flat = GeodesicMixture(
        Euclidean(SAMPLE), n_components, max_iter=SWEEPS, random_state=0,
        shrinkage=None, tol=0, reg_covar=VARIANCE_FLOOR,
    ).fit(SAMPLE_SPACE.log(single.mixture.means[0], rows))  # fmt: skip
    frames = np.repeat(single.experts.frames, n_components, axis=0)
    centres = flat.means_ + single.experts.centres
    return _with_experts(single, flat.weights_, frames, centres, flat.covariances_)
