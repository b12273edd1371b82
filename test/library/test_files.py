import json
import re
import tracemalloc

import numpy as np
import pytest
from people import LEVEL, distances, posing, raising, walking
from typer.testing import CliRunner

from geodesic_pose_prior import Clip
from geodesic_pose_prior.body import joints as j
from geodesic_pose_prior.body.bones import INDEPENDENT_JOINTS
from geodesic_pose_prior.cli import app
from geodesic_pose_prior.common.storage import FileError
from geodesic_pose_prior.depth.camera import Camera, pinhole
from geodesic_pose_prior.drivers import azure
from geodesic_pose_prior.recordings.files import find_recordings, read_clips, write_clips
from geodesic_pose_prior.recordings.reading import Reading
from geodesic_pose_prior.simulation.scene import Renderer

JOINTS = walking()[:50]
CLIP = Clip(np.arange(50) / 30, JOINTS, (0, -1, 0))

_LIMBS = (
    [("Arm", 18, 48), ("ForeArm", 28, 0), ("Hand", 25, 0)],
    [("UpLeg", 9, 0), ("Leg", 0, -42), ("Foot", 0, -40)],
)
BVH = (
    "HIERARCHY\nROOT Hips\n{\nOFFSET 0 0 0\n"
    "CHANNELS 6 Xposition Yposition Zposition Zrotation Xrotation Yrotation\n"
    + "".join(
        "".join(
            f"JOINT {side}{name}\n{{\nOFFSET {sign * x} {y} 0\nCHANNELS 2 Zrotation Xrotation\n"
            for name, x, y in chain
        )
        + "End Site\n{\nOFFSET 0 10 0\n}\n" + "}\n" * len(chain)
        for side, sign, chain in [
            ("", 0, [("Head", 0, 65)]),
            *((side, sign, limb) for side, sign in (("Left", 1), ("Right", -1)) for limb in _LIMBS),
        ]
    )
    + "}\nMOTION\nFrames: 2\nFrame Time: 0.04\n"
    + "0 90 0 0 0 0" + " 0" * 26 + "\n100 90 0 0 0 0 0 0 90 90 90" + " 0" * 21 + "\n"
)  # fmt: skip

_BONES = {"thorax": ("root", (0, 1, 0), 8), "head": ("thorax", (0, 1, 0), 4)} | {
    side + name: (side * (parent not in ("root", "thorax")) + parent, (sign * x, y, 0), length)
    for side, sign in (("l", 1), ("r", -1))
    for name, parent, x, y, length in [
        ("clavicle", "thorax", 1, 0, 3), ("humerus", "clavicle", 1, 0, 5),
        ("radius", "humerus", 1, 0, 4), ("wrist", "radius", 1, 0, 1),
        ("hipjoint", "root", 1, 0, 2), ("femur", "hipjoint", 0, -1, 7),
        ("tibia", "femur", 0, -1, 7), ("foot", "tibia", 0, -1, 1),
    ]
}  # fmt: skip
ASF = (
    ":units\nlength 0.45\nangle deg\n:root\norder TX TY TZ RX RY RZ\n:bonedata\n"
    + "".join(
        f"begin\nname {name}\ndirection {x} {y} {z}\nlength {length}\naxis 0 0 90 XYZ\n"
        + "dof rx rz\n" * (name == "lhumerus") + "end\n"
        for name, (_, (x, y, z), length) in _BONES.items()
    )
    + ":hierarchy\nbegin\n"
    + "".join(
        f"{parent} {' '.join(n for n, own in _BONES.items() if own[0] == parent)}\n"
        for parent in dict.fromkeys(own[0] for own in _BONES.values())
    )
    + "end\n"
)  # fmt: skip
AMC = ":DEGREES\n1\nroot 0 15 0 0 0 0\nlhumerus 0 90\n2\nroot 0 15 0 0 0 0\nlhumerus 90 0\n"


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).output


def saved(path, text):
    path.write_text(text)
    return path


def sdk_rows(count, with_state, clock):
    points = np.ones((50, count, 3))
    points[:, [3, 4, 5, 6, 8, 9, 10, 12, 13, 14, 16, 17, 18]] = JOINTS[:, INDEPENDENT_JOINTS] * (
        -1,
        -1,
        1,
    )
    rows = np.dstack([points, *[np.full((50, count), 2)] * with_state]).reshape(50, -1)
    return np.column_stack([9e10 + np.arange(50) * clock, rows]) if clock else rows


def sdk_text(rows):
    return "".join(",".join(f"{x:.12g}" for x in row) + "\n" for row in rows)


def azure_json():
    bodies = [
        [{"body_id": 3, "joint_positions": (1000 * azure.driver_markers(own)[:, 1:]).tolist()}]
        for own in JOINTS
    ]
    return json.dumps(
        {"frames": [{"timestamp_usec": n * 1e6 / 30, "bodies": b} for n, b in enumerate(bodies)]},
        indent=0,
    )


def assert_is_the_clip(path, reading=None):
    [clip] = read_clips(path, reading or Reading())
    np.testing.assert_allclose(clip.level_joints(), CLIP.level_joints(), atol=1e-4)
    np.testing.assert_allclose(clip.time, CLIP.time, atol=0.02)


@pytest.mark.parametrize("suffix", [".npz", ".csv", ".bag", ".db3", ".mcap"])
def test_what_is_written_reads_back(tmp_path, suffix):
    write_clips(path := tmp_path / f"walk{suffix}", [CLIP])
    assert_is_the_clip(path)
    assert find_recordings([tmp_path]) == [path]


def test_a_column_of_notes_is_ignored(tmp_path):
    write_clips(path := tmp_path / "a.csv", [CLIP])
    assert_is_the_clip(saved(path, path.read_text().replace("\n", ',"fine, thanks."\n')))


def test_a_csv_keeps_gaps_truth_and_up(tmp_path):
    joints = JOINTS[..., [2, 0, 1]] * (1, -1, -1)
    gappy = joints.copy()
    gappy[:3] = gappy[10, j.LEFT_WRIST] = np.nan
    write_clips(tmp_path / "a.csv", [Clip(CLIP.time, gappy, (0, 0, 1), joints)])
    [clip] = read_clips(tmp_path / "a.csv")
    np.testing.assert_allclose([clip.joints, clip.truth], [gappy, joints], atol=1e-5)
    assert clip.up.tolist() == [0, 0, 1]


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: text.replace(",", ";").replace(".", ","),
        lambda text: re.sub(r"([^,\n]+)", lambda m: f'"{m[1].replace(".", ",")}"', text),
        lambda text: text.replace(",", "\t"),
        lambda text: "\ufeff" + text.upper(),
        lambda text: "A walk, 2 May\n,,,\n" + text.replace("\n", "\r\n\r\n") + ",,,\n",
    ],
    ids=["semicolons", "quoted commas", "tabs", "mark and capitals", "title and empty rows"],
)
@pytest.mark.parametrize("layout", ["ours", "sdk"])
def test_a_csv_from_a_spreadsheet_reads_the_same(tmp_path, resave, layout):
    write_clips(path := tmp_path / "a.csv", [CLIP])
    text = path.read_text() if layout == "ours" else sdk_text(sdk_rows(25, True, 333333))
    assert_is_the_clip(saved(path, resave(text)))


@pytest.mark.parametrize(
    ("count", "with_state", "clock"),
    [(25, True, 333333), (25, False, 33), (20, True, 1), (20, False, 0)],
)
def test_each_kinect_sdk_layout_and_clock(tmp_path, count, with_state, clock):
    assert_is_the_clip(saved(tmp_path / "a.csv", sdk_text(sdk_rows(count, with_state, clock))))


def test_the_sdk_s_guesses_are_not_reported(tmp_path):
    rows = sdk_rows(25, True, 0)
    rows[:, 4 * 6 + 3] = 1
    [clip] = read_clips(saved(tmp_path / "a.csv", sdk_text(rows)))
    assert np.flatnonzero(np.isnan(clip.joints[0, :, 0])).tolist() == [j.LEFT_WRIST]


def test_the_azure_sdk_s_json(tmp_path):
    assert_is_the_clip(saved(tmp_path / "a.json", azure_json()))


def test_bvh_turns_in_its_channels_order_and_says_which_unit_it_took(tmp_path, capsys):
    [clip] = read_clips(saved(tmp_path / "a.bvh", BVH))
    np.testing.assert_allclose(
        clip.joints[0, [j.HEAD, j.LEFT_WRIST]], [(0, 1.6, 0), (0.71, 1.38, 0)]
    )
    np.testing.assert_allclose(
        clip.joints[1, j.LEFT_ARM],
        [(1.18, 1.38, 0), (1.18, 1.66, 0), (1.18, 1.66, 0.25)],
        atol=1e-9,
    )
    assert "if that is cm" in capsys.readouterr().out
    assert read_clips(tmp_path / "a.bvh", Reading(unit="cm", rate=120))[0].time[1] == 1 / 120


def test_amc_turns_about_each_bone_s_own_axes(tmp_path):
    saved(tmp_path / "07.asf", ASF)
    [clip] = read_clips(saved(tmp_path / "07_01.amc", AMC))
    np.testing.assert_allclose(
        clip.joints[:, j.LEFT_ELBOW] / (0.0254 / 0.45), [(3, 28, 0), (3, 23, -5)], atol=1e-9
    )


@pytest.mark.parametrize("name", ["a.csv", "a.json", "a.bvh", "a.amc"])
def test_a_cut_off_file_names_the_place(tmp_path, name):
    saved(tmp_path / "a.asf", ASF)
    text = {
        "a.csv": sdk_text(sdk_rows(20, True, 1)),
        "a.json": azure_json(),
        "a.bvh": BVH,
        "a.amc": AMC,
    }[name][:-9]
    with pytest.raises(FileError, match=rf"{name}: .*line {text.count(chr(10)) + 1}\b.*cut off"):
        read_clips(saved(tmp_path / name, text))


def test_millimetres_are_refused_until_named(tmp_path):
    write_clips(path := tmp_path / "a.csv", [Clip(CLIP.time, 1000 * JOINTS, CLIP.up)])
    with pytest.raises(FileError, match=r"not in metres.*--unit mm"):
        read_clips(path)
    assert_is_the_clip(path, Reading(unit="mm"))


@pytest.mark.parametrize("up", [(0, 1, 0), (1, 0, 0)], ids=["upside down", "sideways"])
def test_a_wrong_up_is_refused_with_the_right_one(tmp_path, up):
    Clip(CLIP.time, JOINTS, up).save(tmp_path / "a.npz")
    with pytest.raises(FileError, match="give --up 0 -1 0"):
        read_clips(tmp_path / "a.npz")


def test_somebody_lying_is_believed_only_where_up_is_stated(tmp_path):
    lying = np.repeat(posing()[None, :, [1, 2, 0]], 50, axis=0)
    write_clips(tmp_path / "a.bag", [Clip(CLIP.time, lying, CLIP.up)])
    with pytest.raises(FileError, match="--up 0 -1 0 if they are lying"):
        read_clips(tmp_path / "a.bag")
    assert read_clips(tmp_path / "a.bag", Reading(up=(0, -1, 0)))


def test_commands_take_other_formats_and_a_bag_holds_everybody(tmp_path):
    people = [Clip(np.arange(120) / 30, raising() + np.array([x, 0, 0]), CLIP.up) for x in (-1, 1)]
    write_clips(bag := tmp_path / "two.mcap", people)
    run("track", bag, "-o", tmp_path / "out.csv")
    run("track", bag, "-o", tmp_path / "out.db3")
    tracked = [
        clip
        for name in ("out.csv", "out_person2.csv", "out.db3")
        for clip in read_clips(tmp_path / name)
    ]
    for clip, true in zip(tracked, 2 * people, strict=True):
        assert distances(clip.joints[-1], true.joints[-1]).max() < 0.01
    assert "smoothed copy" in run("evaluate", tmp_path / "out.csv", "-o", tmp_path / "plot.png")
    assert "1 components" in run(
        "train-prior", tmp_path, "-o", tmp_path / "prior.npz", "--components", 1
    )
    with pytest.raises(ValueError, match="is also an input"):
        run("track", bag, "-o", bag)


def test_a_failed_write_leaves_nothing(tmp_path):
    with pytest.raises(ValueError, match="cannot hold the time"):
        write_clips(tmp_path / "a.mcap", [Clip(CLIP.time - 1, JOINTS, CLIP.up)])
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("ROOT a " + "{ " * 5000, "several braces"),
        ("ROOT a " + "{" * 500_000, "longer than the limit"),
        ("ROOT a\n" + "{\nJOINT b\n" * 5000, "limit of 500 bones"),
    ],
    ids=["braces", "line", "bones"],
)
def test_a_bvh_beyond_any_skeleton_is_refused(tmp_path, text, cause):
    (path := tmp_path / "a.bvh").write_text(f"HIERARCHY\n{text}\nMOTION\n")
    with pytest.raises(FileError, match=cause):
        read_clips(path)


def test_a_csv_takes_no_more_memory_than_a_few_copies_of_its_numbers(tmp_path):
    clip = Clip(np.arange(12_000) / 30, np.tile(walking(), (100, 1, 1)), (0, -1, 0))
    write_clips(path := tmp_path / "long.csv", [clip])
    tracemalloc.start()
    read_clips(path)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 5 * clip.joints.nbytes


def test_depth_in_another_unit_is_named_offline_and_can_be_given(tmp_path):
    renderer = Renderer(LEVEL, camera := Camera(pinhole(140, 140, 80, 60)), (120, 160))
    depth = np.uint16([4000 * renderer.with_body(renderer.empty_room, posing())] * 9)
    clip = Clip(np.arange(9) / 30, [posing()] * 9, (0, -1, 0), None, depth, camera.matrix)
    clip.save(tmp_path / "in.npz")
    command = ["track", str(tmp_path / "in.npz"), "-o", str(tmp_path / "out.npz")]
    assert "give --depth-unit 0.00025" in CliRunner().invoke(app, command).output
    assert CliRunner().invoke(app, [*command, "--depth-unit", "0.00025"]).exit_code == 0
