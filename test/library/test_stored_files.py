"""Files that each format version wrote, beside what it said of them. Never write these anew."""

import json
from pathlib import Path

import numpy as np
import pytest
from people import distances, in_turn, labels, right_arm, track

from geodesic_pose_prior import (
    Clip,
    Detector,
    GeodesicMixture,
    KeyPoses,
    PosePrior,
    TangentMixture,
    Tracker,
    VonMisesFisherMixture,
)
from geodesic_pose_prior.body.joints import RIGHT_WRIST

STORED = Path(__file__).parents[1] / "stored" / "v1"
SAID = json.loads((STORED / "said.json").read_text())
CLIP = Clip.load(STORED / "clip.npz")


def test_clips_open_whole():
    assert (len(CLIP.time), CLIP.subject, CLIP.up.tolist()) == (
        SAID["clip"]["frames"],
        "Zoë",
        [0, -1, 0],
    )
    assert CLIP.joints.sum() == pytest.approx(SAID["clip"]["sum"])
    whole = Clip.load(STORED / "clip_with_depth.npz")
    np.testing.assert_array_equal(whole.truth, CLIP.joints[2:4])
    assert whole.depth.sum() == SAID["clip"]["depth_sum"]


@pytest.mark.parametrize("is_saved_again", [False, True])
@pytest.mark.parametrize("version", ["v1", "v2"])
def test_a_taught_model_keeps_its_clusters_names_poses_and_gesture(
    version, is_saved_again, tmp_path
):
    folder = STORED.with_name(version)
    model = KeyPoses.load(folder / "key_poses.npz")
    said = json.loads((folder / "said.json").read_text())["key_poses"]
    if is_saved_again:
        model.save(tmp_path / "again.npz")
        model = KeyPoses.load(tmp_path / "again.npz")
    assert model.clusters_hash == said["hash"].partition("-")[0]
    assert sorted(model.names) == said["names"]
    assert labels([right_arm((0.5, 0.2, -0.8), (0, -0.3, 1))] * 9, model)[-1].arms == "hand_at_face"
    assert model.predict(CLIP.joints[::5]).tolist() == said["clusters"]
    found = labels(CLIP.joints, model)
    assert in_turn(label.name for label in found) == said["named"]
    assert in_turn(label.gesture for label in found) == said["gestures"]


def test_a_prior_scores_and_tracks_the_same():
    prior, said = PosePrior.load(STORED / "prior.npz"), SAID["prior"]
    np.testing.assert_allclose(prior.score_samples(CLIP.joints[::20]), said["scores"], rtol=1e-6)
    [person] = track(CLIP.joints, tracker=Tracker(prior=prior))[100]
    assert distances(person.joints[RIGHT_WRIST], said["wrist"]) < 0.002


@pytest.mark.parametrize("kind", [GeodesicMixture, TangentMixture, VonMisesFisherMixture])
def test_a_mixture_scores_and_goes_on_learning_the_same(kind):
    mixture, said = kind.load(STORED / f"{kind.__name__}.npz"), SAID[kind.__name__]
    np.testing.assert_allclose(mixture.score_samples(SAID["points"]), said["scores"], atol=1e-6)
    scores = mixture.partial_fit(SAID["points"]).score_samples(SAID["points"])
    np.testing.assert_allclose(scores, said["scores_after_learning"], atol=1e-6)


def test_a_detector_finds_the_same_person():
    depth = Clip.load(STORED / "room.npz").depth_frame(0)
    found = [own.joints for own in Detector(model=STORED / "detector.npz").detect(depth)]
    np.testing.assert_allclose(found, SAID["detector"], atol=0.002)
