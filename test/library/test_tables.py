"""Tables and rigs as other programs name and save them."""

import re

import numpy as np
import pytest
from people import walking
from test_files import BVH, CLIP, JOINTS, assert_is_the_clip, saved

from geodesic_pose_prior.body import joints as j
from geodesic_pose_prior.body.bones import INDEPENDENT_JOINTS
from geodesic_pose_prior.common.storage import FileError
from geodesic_pose_prior.recordings.files import read_clips, write_clips
from geodesic_pose_prior.recordings.reading import Reading

PARTS = [("", "head"), *(j.JOINTS[n].split("_") for n in INDEPENDENT_JOINTS[1:])]


def columns(spell=lambda side, part, axis: f"{side}_{part}_{axis}", joints=JOINTS):
    return {
        spell(*name, axis): joints[:, joint, index]
        for name, joint in zip(PARTS, INDEPENDENT_JOINTS, strict=True)
        for index, axis in enumerate("xyz")
    }


def table(folder, content, mark=","):
    rows = [content, *zip(*content.values(), strict=True)]
    return saved(folder / "a.csv", "".join(mark.join(map(str, row)) + "\n" for row in rows))


@pytest.mark.parametrize(
    "spell",
    [
        lambda side, part, axis: f"{part.title()}{side.title()}{axis.upper()}",
        lambda side, part, axis: f"{part}_{side} ({axis})".upper(),
        lambda side, part, axis: f"{side}{part}{axis}",
        lambda side, part, axis: f"Body0.Joints.{side[:1]}-{part}.Position.{axis} [m]",
        lambda side, part, axis: f"{axis}_{side} {part}",
    ],
)
def test_any_spelling_and_order_among_other_columns(tmp_path, spell):
    noise = {"HandTipLeft_X": CLIP.time, "head_orientation_x": CLIP.time, "note": ["ok"] * 50}
    assert_is_the_clip(table(tmp_path, noise | dict(reversed(columns(spell).items()))))


@pytest.mark.parametrize(
    ("form", "mark"), [("{} {} {}", ","), ('"({}, {}, {})"', ","), ("<{},{},{}>", ";")]
)
def test_a_point_in_one_cell(tmp_path, form, mark):
    content = {
        "".join(name): [form.format(*own) for own in JOINTS[:, joint]]
        for name, joint in zip(PARTS, INDEPENDENT_JOINTS, strict=True)
    }
    assert_is_the_clip(table(tmp_path, content, mark))


@pytest.mark.parametrize(
    ("name", "times"),
    [
        ("Timestamp", 637e15 + 1e7 * CLIP.time),
        ("time (ms)", 1000 * CLIP.time),
        ("Frame", range(7, 57)),
        (
            "Time",
            [
                f"2024-05-02 {('23:59:59', '00:00:00')[int(t)]}.{t % 1 * 1000:03.0f}"
                for t in CLIP.time
            ],
        ),
    ],
)
def test_any_clock(tmp_path, name, times):
    [clip] = read_clips(table(tmp_path, {name: times} | columns()))
    np.testing.assert_allclose(clip.time - clip.time[0], CLIP.time, atol=0.002)


@pytest.mark.parametrize(("seen", "guessed"), [(2, 1), (0.9, 0.2), ("Tracked", "Inferred")])
def test_a_guessed_joint_is_not_reported(tmp_path, seen, guessed):
    states = {"head_confidence": [seen] * 50, "LeftWristTrackingState": [guessed] * 50}
    [clip] = read_clips(table(tmp_path, columns() | states))
    assert np.flatnonzero(np.isnan(clip.joints[0, :, 0])).tolist() == [j.LEFT_WRIST]


def test_each_body_gets_a_clip(tmp_path):
    both = np.stack([JOINTS, JOINTS + 1], axis=1).reshape(-1, 15, 3)
    ids = {"time": CLIP.time.repeat(2), "TrackingId": [72057594037928001, 72057594037928002] * 50}
    clips = read_clips(table(tmp_path, ids | columns(joints=both)))
    np.testing.assert_allclose([own.joints for own in clips], [JOINTS, JOINTS + 1], atol=1e-6)


def test_a_unit_and_an_up_that_are_not_stated_are_found_and_said(tmp_path, capsys):
    [clip] = read_clips(table(tmp_path, columns(joints=1000 * CLIP.level_joints())))
    np.testing.assert_allclose(clip.joints, CLIP.level_joints(), atol=1e-6)
    assert re.search("if that is 0 0 1.*if that is mm", capsys.readouterr().out, re.DOTALL)
    with pytest.raises(FileError, match="give --up"):
        read_clips(table(tmp_path, columns(joints=JOINTS[..., [1, 2, 0]])))


def test_a_mirror_image_is_refused_until_that_is_settled(tmp_path):
    path = table(tmp_path, columns(joints=walking()[:50] * (-1, 1, 1)))
    with pytest.raises(FileError, match="give --mirrored"):
        read_clips(path)
    assert_is_the_clip(path, Reading(is_mirrored=True))
    assert read_clips(path, Reading(is_mirrored=False))


@pytest.mark.parametrize("form", [r"mixamorig_\1\2", r"\2.\1", r"Bip01 \1 \2"])
def test_a_rigs_bones_go_by_the_same_names(tmp_path, form):
    [plain] = read_clips(saved(tmp_path / "a.bvh", BVH))
    [other] = read_clips(
        saved(tmp_path / "b.bvh", re.sub(r"(L(?=eft)|R(?=ight))[a-z]+(\w+)", form, BVH))
    )
    np.testing.assert_array_equal(other.joints, plain.joints)


def test_a_wrist_may_be_the_end_of_the_forearm(tmp_path):
    [plain] = read_clips(saved(tmp_path / "a.bvh", BVH))
    [other] = read_clips(saved(tmp_path / "b.bvh", BVH.replace("Hand", "Tip")))
    np.testing.assert_array_equal(other.joints, plain.joints)


@pytest.mark.parametrize(
    ("name", "reading"), [("a.mcap", Reading(rate=10)), ("a.npz", Reading(topic="t"))]
)
def test_an_option_that_cannot_apply_is_refused(tmp_path, name, reading):
    write_clips(tmp_path / name, [CLIP])
    with pytest.raises(FileError, match="leave out"):
        read_clips(tmp_path / name, reading)
