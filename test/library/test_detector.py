import os
from dataclasses import replace

import numpy as np
import pytest
from people import distances, posing
from rooms import SMALL, at, room
from scipy.spatial.transform import Rotation

from geodesic_pose_prior import DepthFrame, Detector, DetectorSettings
from geodesic_pose_prior.body import bones
from geodesic_pose_prior.body import joints as j
from geodesic_pose_prior.common.storage import FileError
from geodesic_pose_prior.depth.camera import Camera, pinhole
from geodesic_pose_prior.depth.planes import planes_of
from geodesic_pose_prior.depth.view import view_of
from geodesic_pose_prior.detection.forests.crop import cut_out
from geodesic_pose_prior.detection.forests.model import ForestModel
from geodesic_pose_prior.detection.forests.parse import Terms, best_parse
from geodesic_pose_prior.detection.forests.proposals import SLOTS
from geodesic_pose_prior.detection.forests.segments import segment_ends
from geodesic_pose_prior.detection.network import inputs
from geodesic_pose_prior.detection.network.model import NetworkModel
from geodesic_pose_prior.simulation.bodies import flesh
from geodesic_pose_prior.simulation.kinect import CAMERA, SHAPE
from geodesic_pose_prior.simulation.rendering import Canvas
from geodesic_pose_prior.simulation.scene import Renderer, Scene

MODEL = ForestModel.load()
DETECTOR = Detector()
EITHER = pytest.mark.parametrize(
    "detector", [DETECTOR, Detector(model=MODEL)], ids=["net", "forest"]
)


def assert_found(skeletons, people, within=0.15):
    assert len(skeletons) == len(people)
    for joints in people:
        assert min(distances(s.joints, joints).max() for s in skeletons) < within


RAISED = room(at(3, pose="right_hand_raised"))


@pytest.mark.parametrize(
    "lens",
    [SMALL, (CAMERA, SHAPE), (Camera(pinhole(640, 640, 640, 360)), (720, 1280))],
    ids=["320x240", "distorted", "1280x720"],
)
@EITHER
def test_any_camera_finds_everybody_and_not_the_desk(lens, detector):
    frame, people = room(at(3.6, 1.3, "left_hand_raised"), at(3, 0.2), lens=lens)
    assert_found(detector.detect(frame), people)


@pytest.mark.parametrize(("height", "pitch", "x"), [(0.5, 0, 4.0), (2.5, 35, 2.6), (1.6, 15, 3.4)])
@EITHER
def test_any_mounting_finds_the_floor_and_the_person(height, pitch, x, detector):
    frame, people = room(at(x), height=height, pitch=pitch)
    planes = planes_of(view_of(frame), np.array([0.0, -1, 0]))
    floor = 0, -np.cos(np.radians(pitch)), -np.sin(np.radians(pitch)), height
    np.testing.assert_allclose(planes.equations[0], floor, atol=0.03)
    assert_found(detector.detect(frame), people)


def test_a_removed_background_has_no_floor_and_still_a_person():
    joints = posing("t_pose")
    metres, tags = Canvas(*SMALL).drawn(flesh(joints))
    frame = DepthFrame(np.where(tags, metres, 0), SMALL[0].matrix)
    assert not planes_of(view_of(frame), np.array([0.0, -1, 0])).has_floor
    assert_found(DETECTOR.detect(frame), [joints])


@pytest.mark.parametrize("quarters", [1, 2, 3])
@pytest.mark.parametrize("model", [None, MODEL], ids=["net", "forest"])
def test_a_camera_on_its_side_sees_the_same_when_told_where_up_is(quarters, model):
    frame, people = room(
        at(3, pose="right_hand_raised"), lens=(Camera(pinhole(280, 280, 160, 160)), (321, 321))
    )
    turn = Rotation.from_euler("z", -90 * quarters, degrees=True)
    turned = DepthFrame(np.rot90(frame.metres, quarters), frame.camera_matrix)
    assert_found(Detector(turn.apply((0, -1, 0)), model).detect(turned), [turn.apply(people[0])])


def test_legs_behind_a_desk_are_placed_and_doubted():
    frame, [joints] = room(at(3.4, -1.2), height=0.9)
    [skeleton] = DETECTOR.detect(frame)
    assert np.isfinite(skeleton.joints).all()
    assert np.delete(distances(skeleton.joints, joints), j.LIMBS[2:, 1:]).max() < 0.1
    assert skeleton.confidence[[j.LEFT_ANKLE, j.RIGHT_ANKLE]].max() < skeleton.confidence[j.HEAD]


@pytest.mark.parametrize(
    "settings",
    [
        {"use_planes": False},
        {"use_segments": not DetectorSettings().use_segments},
        *({"part_scores": name} for name in ("svm", "rvm", "none")),
        *({"assembly": name} for name in ("parse", "sampling", "votes")),
    ],
    ids=str,
)
def test_every_alternative_finds_the_raised_hand(settings):
    assert_found(
        Detector(model=MODEL, settings=DetectorSettings(**settings)).detect(RAISED[0]), RAISED[1]
    )


def test_the_relevance_vector_machine_is_the_sparser():
    svm, rvm = (np.count_nonzero(MODEL.scorers[name].parts) for name in ("svm", "rvm"))
    assert 0 < rvm < 0.8 * svm


def test_segments_end_at_outstretched_hands():
    frame, [joints] = room(at(3, pose="t_pose"))
    crop = cut_out(view_of(frame), joints[j.TORSO], np.array([0.0, -1, 0]))
    pixels = np.argwhere(np.abs(crop.view.depth / 1000 - crop.distance) < 0.3).astype(np.int32)
    ends = segment_ends(crop.view, pixels[pixels.sum(axis=1) % 2 == 0]) @ crop.axes
    for wrist in (j.LEFT_WRIST, j.RIGHT_WRIST):
        assert distances(ends, joints[wrist]).min() < 0.15


def test_no_body_scores_better_than_the_parse():
    rng = np.random.default_rng(0)
    terms = Terms(rng.normal(size=(15, SLOTS)), rng.normal(size=(14, SLOTS, SLOTS)))
    best = best_parse(terms)
    changed = np.where(rng.random((5000, 15)) < 0.2, rng.integers(SLOTS, size=(5000, 15)), best)
    assert terms.total(changed).max() == pytest.approx(terms.total(best[None])[0])


@pytest.mark.parametrize("shape", [(1, 1), (2, 700), (480, 640)])
@pytest.mark.parametrize("kind", ["zero", "nan", "infinite", "noise", "fine noise", "wall"])
@EITHER
def test_an_image_of_nothing_has_no_people(kind, shape, detector):
    rng = np.random.default_rng(0)
    metres = {
        "zero": np.zeros(shape),
        "nan": np.full(shape, np.nan),
        "infinite": rng.choice([-np.inf, np.inf, -1, 1e30], shape),
        "noise": rng.uniform(0, 8, shape),
        "fine noise": rng.normal(3, 0.08, shape),
        "wall": np.full(shape, 1.0),
    }[kind]
    assert detector.detect(DepthFrame(metres, pinhole(525, 525, 320, 240))) == []


def test_a_model_whose_tree_would_loop_is_refused(tmp_path):
    arrays = {"format": "detector", "format_version": 1, "finder.child": np.zeros(3, int)}
    arrays = {
        f"finder.{k}": v[..., :3] if v.ndim else v
        for k, v in MODEL.torso_forest.to_arrays().items()
    } | arrays
    np.savez(tmp_path / "bad.npz", **arrays)
    with pytest.raises(FileError, match="forest is impossible"):
        Detector(model=tmp_path / "bad.npz")


def test_bad_settings_name_the_choices():
    with pytest.raises(ValueError, match="one of svm, rvm, none"):
        DetectorSettings(part_scores="net")


def test_a_forests_stage_selects_the_forest_and_is_refused_with_the_network():
    def joints(**settings):
        return Detector(settings=DetectorSettings(**settings)).detect(RAISED[0])[0].joints

    [forest] = Detector(model=MODEL, settings=DetectorSettings(part_scores="svm")).detect(RAISED[0])
    np.testing.assert_array_equal(joints(part_scores="svm"), forest.joints)
    assert not np.allclose(joints(), joints(method="forest"))
    with pytest.raises(ValueError, match="need method forest"):
        joints(method="network", part_scores="svm")


def test_somebody_lying_on_the_floor_is_found():
    scene = Scene((), camera_pitch=0.35, furniture=())
    along = (
        bones.posed(bones.AT_EASE)
        @ Rotation.from_euler("yz", (-90, 70), degrees=True).as_matrix().T
    )
    joints = scene.to_optical(np.add(along, (2.8, 0, 0.11)))
    renderer = Renderer(scene, *SMALL)
    frame = DepthFrame(renderer.with_body(renderer.empty_room, joints), SMALL[0].matrix)
    [found] = DETECTOR.detect(frame)
    assert distances(found.joints, joints)[:3].max() < 0.2


def test_somebody_close_is_found():
    frame, [joints] = room(at(0.7, 0), height=1.4)
    [found] = DETECTOR.detect(frame)
    assert distances(found.joints, joints)[:3].max() < 0.15


@pytest.mark.parametrize(("heading", "side"), [(np.pi / 2, "left"), (-np.pi / 2, "right")])
def test_the_nearer_hand_of_somebody_in_profile_is_seen_raised(heading, side):
    frame, [joints] = room(at(3.2, pose=f"{side}_hand_raised", heading=heading))
    [found], wrist = DETECTOR.detect(frame), j.JOINTS.index(f"{side}_wrist")
    assert distances(found.joints, joints)[wrist] < 0.15
    assert found.confidence[wrist] > j.TRUSTED


def test_a_limb_that_the_prior_holds_impossible_is_not_trusted():
    strict = replace(NetworkModel.load(), least_likely=np.array([np.inf, *[-np.inf] * 3]))
    [found] = Detector(model=strict).detect(RAISED[0])
    assert np.flatnonzero(found.confidence < j.TRUSTED).tolist() == [j.LEFT_ELBOW, j.LEFT_WRIST]


def test_a_damaged_network_is_refused_by_name(tmp_path):
    replace(NetworkModel.load(), poser=b"no graph").save(tmp_path / "bad.npz")
    with pytest.raises(FileError, match=r"bad\.npz: its networks cannot be run"):
        Detector(model=tmp_path / "bad.npz")


def test_the_runtime_reports_to_nobody():
    assert os.environ["ORT_DISABLE_TELEMETRY"] == "1"


def test_a_crop_gives_back_the_points_that_it_encoded():
    [joints] = RAISED[1]
    crop = inputs.PoserCrop(joints[j.TORSO], np.array([0.1, -1, 0]))
    np.testing.assert_allclose(crop.decoded(crop.encoded(joints)), joints, atol=1e-5)
    np.testing.assert_allclose(crop.encoded(joints)[j.TORSO], 0, atol=1e-5)
