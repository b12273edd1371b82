import numpy as np
import pytest
from people import distances, held, noisy, posing, walking

from geodesic_pose_prior import PosePrior
from geodesic_pose_prior.body import joints as j
from geodesic_pose_prior.body.level import OPTICAL_UP, level_rotation

PRIOR = PosePrior.load()


def test_knees_that_bend_forwards_are_less_likely_than_real_ones():
    real = walking()[40:80]
    broken = real.copy()
    broken[:, [j.LEFT_ANKLE, j.RIGHT_ANKLE]] += (-0.45, -0.35, 0)
    assert PRIOR.score_samples(real).mean() > PRIOR.score_samples(broken).mean() + 5


def test_a_pose_with_a_missing_joint_has_no_score():
    poses = held(seconds=0.1)
    poses[1, j.HEAD] = np.nan
    assert np.isnan(PRIOR.score_samples(poses)).tolist() == [False, True, False]


def test_samples_are_mostly_upright_people():
    samples = PRIOR.sample(200, random_state=0)
    assert np.mean(samples[:, j.HEAD, 1] < samples[:, j.LEFT_KNEE, 1] - 0.5) > 0.8


def test_missing_legs_are_filled_in_at_the_persons_size():
    child = posing(size=0.6) @ level_rotation(OPTICAL_UP).T
    seen = child.copy()
    seen[j.LIMBS[2:, 1:]] = np.nan
    assert distances(PRIOR.completed(seen)[0], child).max() < 0.15


def test_a_fitted_prior_prefers_what_it_was_shown():
    prior = PosePrior.fit([noisy(held("t_pose", seconds=5), 0.004)])
    t_pose, standing = prior.score_samples([posing("t_pose"), posing()])
    assert t_pose > standing + 50


@pytest.mark.parametrize("clips", [[], [held(seconds=1)], [held(seconds=9) * np.nan]])
def test_too_little_data_is_refused(clips):
    with pytest.raises(ValueError, match="frames are usable"):
        PosePrior.fit(clips)
