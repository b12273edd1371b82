import subprocess
import sys

import numpy as np
import pytest
from people import noisy, raising, walking

from geodesic_pose_prior import Clip, KeyPoses, PosePrior


def command(*arguments):
    program = [sys.executable, "-m", "geodesic_pose_prior.cli"]
    return subprocess.run([*program, *map(str, arguments)], capture_output=True, text=True)


@pytest.fixture
def clips(tmp_path):
    for name, truth in (("walk", walking()), ("raise", raising())):
        clip = Clip(np.arange(len(truth)) / 30, noisy(truth, 0.005), (0, -1, 0), truth)
        clip.save(tmp_path / "clips" / f"{name}.npz")
    return tmp_path / "clips"


def test_train_prior_shows_progress_and_writes_a_prior(clips, tmp_path):
    result = command("train-prior", clips, "-o", tmp_path / "prior.npz", "--components", 2)
    assert "100%" in result.stderr
    assert len(PosePrior.load(tmp_path / "prior.npz").mixture) == 2


def test_train_poses_writes_a_model(clips, tmp_path):
    result = command("train-poses", clips, "-o", tmp_path / "poses.npz", "--clusters", 4)
    assert KeyPoses.load(tmp_path / "poses.npz").hash in result.stdout


def test_adapting_adds_to_the_shipped_prior(clips, tmp_path):
    command("train-prior", clips, "-o", tmp_path / "prior.npz", "--adapt")
    shipped, adapted = PosePrior.load(), PosePrior.load(tmp_path / "prior.npz")
    assert adapted.score_samples(raising()).mean() > shipped.score_samples(raising()).mean()
    others = shipped.sample(50, random_state=0)
    assert (adapted.score_samples(others) > shipped.score_samples(others) - 1).all()


def test_track_writes_a_steadier_clip_and_keeps_the_rest(clips, tmp_path):
    command("track", clips / "raise.npz", "-o", tmp_path / "out.npz")
    raw, tracked = Clip.load(clips / "raise.npz"), Clip.load(tmp_path / "out.npz")
    np.testing.assert_equal((tracked.time, tracked.truth), (raw.time, raw.truth))
    raw_error, error = (np.abs(clip.joints - raw.truth)[30:].mean() for clip in (raw, tracked))
    assert error < 0.8 * raw_error


def test_track_refuses_millimetres(tmp_path):
    Clip(np.arange(120) / 30, 1000 * raising(), (0, -1, 0)).save(tmp_path / "mm.npz")
    result = command("track", tmp_path / "mm.npz", "-o", tmp_path / "out.npz")
    assert "in metres" in result.stderr
    assert not (tmp_path / "out.npz").exists()


def test_evaluate_scores_and_plots(clips, tmp_path):
    result = command("evaluate", clips / "walk.npz", "-o", tmp_path / "plot.png")
    raw, tracked = map(float, result.stdout.splitlines()[2].split()[-2:])
    assert tracked < raw / 2
    assert (tmp_path / "plot.png").read_bytes().startswith(b"\x89PNG")


def test_an_input_is_never_overwritten(clips):
    before = (clips / "walk.npz").read_bytes()
    result = command("train-prior", clips, "-o", clips / "walk.npz")
    assert (result.returncode, "is also an input" in result.stderr) == (2, True)
    assert (clips / "walk.npz").read_bytes() == before


def test_a_bad_file_gets_one_line(tmp_path):
    result = command("replay", tmp_path / "absent.bag")
    assert result.returncode == 2
    assert result.stderr == f"error: there is no file or folder {tmp_path / 'absent.bag'}\n"


def test_the_library_imports_no_ros():
    check = "from geodesic_pose_prior import *; import sys; sys.exit('rclpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0
