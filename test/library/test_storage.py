import numpy as np
import pytest
from people import walking

from geodesic_pose_prior import Clip, KeyPoses, PosePrior
from geodesic_pose_prior.common.storage import SHIPPED_MODELS, FileError, replacing

PRIOR = SHIPPED_MODELS / "pose_prior.npz"


def test_models_come_back_as_they_were_saved(tmp_path):
    prior, poses = PosePrior.load(), KeyPoses.load()
    prior.save(tmp_path / "prior")
    poses.save(tmp_path / "poses")
    scores = PosePrior.load(tmp_path / "prior").score_samples(walking())
    np.testing.assert_allclose(scores, prior.score_samples(walking()))
    assert KeyPoses.load(tmp_path / "poses").hash == poses.hash


def test_a_clip_comes_back_whole(tmp_path):
    joints, depth = walking()[:3], np.arange(60, dtype=np.uint16).reshape(3, 4, 5)
    clip = Clip(np.arange(3) / 30, joints, (0, -1, 0), joints + 1, depth, np.eye(3), "Zoë", "walk")
    clip.save(tmp_path / "clip.npz")
    np.testing.assert_equal(vars(Clip.load(tmp_path / "clip.npz")), vars(clip))


def test_a_failed_write_leaves_the_old_file_and_no_litter(tmp_path):
    def fail_halfway():
        with replacing(tmp_path / "model.npz") as file:
            file.write(b"half")
            raise KeyboardInterrupt

    (tmp_path / "model.npz").write_bytes(b"old")
    with pytest.raises(KeyboardInterrupt):
        fail_halfway()
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"old"]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"format_version": 99}, "upgrade"),
        ({"format": "clip"}, "it is a clip"),
        ({"weights": np.ones(2)}, "wrong shape"),
        ({"means": np.load(PRIOR)["means"] * np.nan}, "not finite"),
        ({"means": np.load(PRIOR)["means"] * 2}, "impossible"),
        ({"weights": np.array([print], dtype=object)}, "pickle"),
    ],
)
def test_a_wrong_model_is_refused_with_the_cause(tmp_path, change, cause):
    np.savez(tmp_path / "prior.npz", **{**np.load(PRIOR), **change})
    with pytest.raises(FileError, match=cause):
        PosePrior.load(tmp_path / "prior.npz")


def test_a_missing_or_cut_model_is_refused_with_the_cause(tmp_path):
    with pytest.raises(FileError, match=r"prior\.npz: No such file"):
        PosePrior.load(tmp_path / "prior.npz")
    (tmp_path / "prior.npz").write_bytes(PRIOR.read_bytes()[:5000])
    with pytest.raises(FileError, match="damaged"):
        PosePrior.load(tmp_path / "prior.npz")
