import csv
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from people import bent, held, noisy, raising, walking
from typer.testing import CliRunner

from geodesic_pose_prior import Clip, KeyPoses, PosePrior
from geodesic_pose_prior.cli import app
from geodesic_pose_prior.recordings.files import find_recordings, read_clips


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


def test_the_report_shows_every_cluster_and_keeps_file_names_as_text(clips, tmp_path):
    (clips / "walk.npz").rename(clips / "<b>walk.npz")
    command("report", clips, "-o", tmp_path / "page.html")
    page, model = (tmp_path / "page.html").read_text(), KeyPoses.load()
    assert page.count("<article") == model.n_clusters
    assert all(text in page for text in (model.clusters_hash, "One level", "&lt;b&gt;walk"))
    assert not any(text in page for text in ("<b>", "http", "<script"))


def test_a_bad_names_file_leaves_the_model_and_a_good_one_keeps_the_old(tmp_path):
    model, names, shipped = tmp_path / "model.npz", tmp_path / "names.yaml", KeyPoses.load()
    shipped.save(model)
    names.write_text(f"model: {shipped.clusters_hash}\nnames: {{ready: [999]}}")
    assert "cluster 999" in command("name", model, names).stderr
    assert KeyPoses.load(model).hash == shipped.hash
    names.write_text(f"model: {shipped.clusters_hash}\nnames: {{ready: [3]}}")
    command("name", model, names)
    assert "ready" in KeyPoses.load(model).names
    assert KeyPoses.load(tmp_path / f"model.{shipped.hash}.npz").hash == shipped.hash


def test_teaching_from_a_span_saves_in_the_users_folder_and_can_be_undone(
    clips, tmp_path, monkeypatch
):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    model = tmp_path / "geodesic_pose_prior" / "key_poses.npz"
    teach = "teach", "hail", "--no-reload"
    assert "not held still" in command(*teach, "--from", clips / "raise.npz").stderr
    assert not model.exists()
    assert (
        "also right_hand_raised"
        in command(*teach, "--from", clips / "raise.npz", "--start", 3).stdout
    )
    assert "hail" in KeyPoses.load(model).names
    command(*teach, "--remove")
    assert "hail" not in KeyPoses.load(model).names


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


@pytest.mark.parametrize("name", ["replay", "evaluate"])
def test_a_bad_file_gets_one_line(tmp_path, name):
    if name == "replay":
        pytest.importorskip("rclpy")
    result = command(name, tmp_path / "absent.bag")
    assert result.returncode == 2
    assert result.stderr == f"error: there is no file or folder {tmp_path / 'absent.bag'}\n"


def test_the_library_imports_no_ros():
    check = "from geodesic_pose_prior import *; import sys; sys.exit('rclpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0


def test_no_command_loses_a_taught_pose(clips, tmp_path):
    model, poses = tmp_path / "mine.npz", {"flamingo": bent(thighs=(80, 0)), "bow": bent(spine=50)}
    for name, joints in poses.items():
        Clip(np.arange(30) / 30, [joints] * 30, (0, -1, 0)).save(tmp_path / f"{name}.npz")

    def teach(name):
        take = tmp_path / f"{name}.npz"
        return command("teach", name, "--from", take, "--model", model, "--no-reload").returncode

    with ThreadPoolExecutor() as pool:
        assert list(pool.map(teach, poses)) == [0, 0]
    assert command("track", clips / "walk.npz", "-o", model).returncode == 2
    assert command("train-poses", clips, "-o", model, "--clusters", 4).returncode == 0
    assert (KeyPoses.load(model).n_clusters, {*poses} <= KeyPoses.load(model).names) == (4, True)


def test_a_tracked_csv_has_labels_and_events_and_still_reads_as_a_recording(tmp_path):
    joints = np.concatenate([held(seconds=1), held("left_hand_raised", 2)])
    state = np.full(joints.shape[:2], 2)
    state[-10:, 14] = 1
    Clip(np.arange(len(joints)) / 30, joints, (0, -1, 0), state=state).save(tmp_path / "in.npz")
    CliRunner().invoke(
        app,
        ["track", str(tmp_path / "in.npz"), "-o", str(tmp_path / "out.csv")],
        catch_exceptions=False,
    )
    rows, events = (
        [*csv.DictReader((tmp_path / n).read_text().splitlines())]
        for n in ("out.csv", "out_events.csv")
    )
    last = rows[-1]
    assert (last["label_arms"], last["head_status"], last["right_ankle_status"]) == (
        "left_hand_raised",
        "measured",
        "inferred",
    )
    assert abs(float(last["head_vx"])) < 0.1 < 2 < float(last["angle_l_p_shoulder"])
    assert [e["event"] for e in events if e["name"] == "left_hand_raised"] == ["start", "end"]
    clips = [own for file in find_recordings([tmp_path]) for own in read_clips(file)]
    assert np.abs(clips[1].joints[-1] - joints[-1]).max() < 0.05


def test_track_smooths_a_folder_and_goes_on_past_a_bad_file(clips, tmp_path):
    (clips / "day 2").mkdir()
    (clips / "walk.npz").rename(clips / "day 2" / "walk.npz")
    (clips / "cut.npz").write_bytes(b"PK")
    result = command("track", clips, "-o", tmp_path / "out", "--smooth", "--format", "csv")
    assert (result.returncode, "cut.npz" in result.stdout, "1 of 3" in result.stderr) == (
        2,
        True,
        True,
    )
    for name in ("raise", "day 2/walk"):
        raw, [smoothed] = Clip.load(clips / f"{name}.npz"), read_clips(tmp_path / f"out/{name}.csv")
        errors = [np.abs(own.joints - raw.truth)[5:].mean() for own in (smoothed, raw)]
        assert errors[0] < 0.6 * errors[1]
    rows = [*csv.DictReader((tmp_path / "out/day 2/walk.csv").read_text().splitlines())]
    step = float(rows[61]["head_x"]) - float(rows[59]["head_x"])
    assert float(rows[60]["head_vx"]) == pytest.approx(15 * step, abs=0.002)


@pytest.mark.parametrize(
    ("other", "output", "cause"),
    [
        ("walk.csv", "out", "one file"),
        ("walk_person2.npz", "out", "one file"),
        ("run.npz", "clips/out", "overlap"),
        ("run.npz", ".", "overlap"),
        ("run.npz", "out.csv", "name a folder"),
    ],
)
def test_track_refuses_a_folder_whose_outputs_could_replace_something(
    clips, tmp_path, other, output, cause
):
    (clips / other).write_bytes(b"")
    with pytest.raises(ValueError, match=cause):
        CliRunner().invoke(
            app, ["track", str(clips), "-o", str(tmp_path / output)], catch_exceptions=False
        )
