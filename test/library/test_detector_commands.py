import numpy as np
import pytest
from people import distances, raising, walking
from PIL import Image
from typer.testing import CliRunner

from geodesic_pose_prior import Clip, Detector
from geodesic_pose_prior.cli import app
from geodesic_pose_prior.simulation.kinect import still_image
from geodesic_pose_prior.training.forests import trainer as training
from geodesic_pose_prior.training.forests.scorers import rvm

STILL = still_image()
INTRINSICS = "--intrinsics", *STILL.camera_matrix[[0, 1, 0, 1], [0, 1, 2, 2]]
MILLIMETRES = (1000 * STILL.metres).astype(np.uint16)


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).output


def test_detect_draws_images_and_clips_and_leaves_its_own_pictures_alone(tmp_path):
    Image.fromarray(MILLIMETRES).save(tmp_path / "a.png")
    np.save(tmp_path / "b.npy", STILL.metres)
    depth = np.array([MILLIMETRES, 0 * MILLIMETRES])
    Clip([0, 1], np.zeros((2, 15, 3)), (0, -1, 0), None, depth, STILL.camera_matrix).save(
        tmp_path / "c.npz"
    )
    for _ in range(2):
        report = run(
            "detect", tmp_path, tmp_path / "c.npz", "-o", tmp_path, "--every", 1, *INTRINSICS
        )
    assert [line.split(",")[0] for line in report.splitlines()[:-1]] == [
        "a: 1 found", "b: 1 found", "c_000000: 1 found", "c_000001: 0 found",
    ]  # fmt: skip
    assert (np.array(Image.open(tmp_path / "a.people.png")) == (255, 48, 48)).all(axis=2).any()


@pytest.mark.parametrize(
    ("pixels", "options", "message"),
    [
        (MILLIMETRES, (), "add --intrinsics"),
        (MILLIMETRES.astype(np.uint8), INTRINSICS, "it is a picture"),
        (MILLIMETRES.astype(np.float32), INTRINSICS, "seem to be millimetres"),
        (np.zeros((2000, 2000), np.uint16), INTRINSICS, "the limit is 1920x1200"),
    ],
)
def test_detect_refuses_what_it_would_misread(tmp_path, pixels, options, message):
    Image.fromarray(pixels).save(tmp_path / "a.tif")
    with pytest.raises(ValueError, match=message):
        run("detect", tmp_path / "a.tif", "-o", tmp_path, *options)


def test_a_relevance_vector_machine_keeps_what_matters():
    rng = np.random.default_rng(0)
    rows = np.column_stack([rng.normal(size=(3000, 30)), np.ones(3000)])
    weights = rvm(rows, rows[:, :2] @ (2, -1) > rng.logistic(size=3000))
    np.testing.assert_allclose(weights[:2], (2, -1), atol=0.2)
    assert np.count_nonzero(weights[2:]) < 15


def test_training_takes_up_where_it_failed_and_its_model_finds_somebody(tmp_path, monkeypatch):
    joints = np.concatenate([raising(), walking()])
    Clip(np.arange(len(joints)) / 30, joints, (0, -1, 0)).save(tmp_path / "clip.npz")
    command = (
        "train-detector",
        tmp_path / "clip.npz",
        "-o",
        tmp_path / "mine.npz",
        "--effort",
        0.006,
    )
    with monkeypatch.context() as patch:
        patch.setattr(training, "crop_examples", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            run(*command)
    monkeypatch.setattr(training, "room_examples", lambda *_: 1 / 0)
    assert "Resuming" in run(*command)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["clip.npz", "mine.npz"]
    [mine, *_] = Detector(model=tmp_path / "mine.npz").bodies(STILL)
    [shipped] = Detector().detect(STILL)
    assert np.median(distances(mine.joints, shipped.joints)) < 0.15


def test_network_training_takes_up_where_it_was_stopped(tmp_path, monkeypatch):
    pytest.importorskip("torch")
    from geodesic_pose_prior.training.network import trainer

    joints = np.concatenate([raising(), walking()])
    Clip(np.arange(len(joints)) / 30, joints, (0, -1, 0)).save(tmp_path / "clip.npz")
    np.savez(tmp_path / "room.npz", depth=[MILLIMETRES], camera_matrix=STILL.camera_matrix)
    command = ["train-detector", tmp_path / "clip.npz", "-o", tmp_path / "mine.npz", "--network"]
    command += ["--empty-rooms", tmp_path / "room.npz", "--effort", 0.008]
    with monkeypatch.context() as patch:
        patch.setattr(trainer, "exported", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            run(*command)
    monkeypatch.setattr(trainer.Learner, "learn", lambda *_: 1 / 0)
    assert "Resuming" in run(*command)
    [shipped] = Detector().detect(STILL)
    [mine, *_] = Detector(model=tmp_path / "mine.npz").bodies(STILL, shipped.joints[[2]])
    assert distances(mine.joints, shipped.joints)[:3].max() < 0.25
