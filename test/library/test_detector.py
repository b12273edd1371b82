from types import SimpleNamespace

import numpy as np
import pytest
from people import distances, posing
from scipy.spatial.transform import Rotation

from geodesic_pose_prior import DepthFrame, Detector, DetectorSettings, DetectorStream
from geodesic_pose_prior.body import joints as j
from geodesic_pose_prior.common.storage import FileError
from geodesic_pose_prior.depth.camera import Camera, pinhole
from geodesic_pose_prior.depth.planes import planes_of
from geodesic_pose_prior.depth.view import view_of
from geodesic_pose_prior.detection.crop import cut_out
from geodesic_pose_prior.detection.model import DetectorModel
from geodesic_pose_prior.detection.parse import Terms, best_parse
from geodesic_pose_prior.detection.proposals import SLOTS
from geodesic_pose_prior.detection.segments import segment_ends
from geodesic_pose_prior.simulation.bodies import flesh
from geodesic_pose_prior.simulation.kinect import CAMERA, SHAPE
from geodesic_pose_prior.simulation.rendering import Canvas
from geodesic_pose_prior.simulation.scene import Actor, Cue, Renderer, Scene

MODEL = DetectorModel.load()
DETECTOR = Detector(model=MODEL)
SMALL = Camera(pinhole(280, 280, 160, 120)), (240, 320)


def room(*features, lens=SMALL, height=1.1, pitch=0.0):
    """An image of a person for each cue, and their joints."""
    scene = Scene((), camera_height=height, camera_pitch=np.radians(pitch))
    renderer = Renderer(scene, *lens)
    people = [scene.to_optical(Actor((cue, Cue(1, 0, 0))).joints(0)) for cue in features]
    metres = renderer.empty_room
    for joints in people:
        metres = renderer.with_body(metres, joints)
    return DepthFrame(metres, lens[0].matrix, lens[0].distortion), people


def at(x, y=0.4, pose="standing", heading=np.pi):
    return Cue(0, x, y, heading, pose)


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
def test_any_camera_finds_everybody_and_not_the_desk(lens):
    frame, people = room(at(3.6, 1.3, "left_hand_raised"), at(3, 0.2), lens=lens)
    assert_found(DETECTOR.detect(frame), people)


@pytest.mark.parametrize(("height", "pitch", "x"), [(0.5, 0, 4.0), (2.5, 35, 2.6), (1.6, 15, 3.4)])
def test_any_mounting_finds_the_floor_and_the_person(height, pitch, x):
    frame, people = room(at(x), height=height, pitch=pitch)
    planes = planes_of(view_of(frame), np.array([0.0, -1, 0]))
    floor = 0, -np.cos(np.radians(pitch)), -np.sin(np.radians(pitch)), height
    np.testing.assert_allclose(planes.equations[0], floor, atol=0.03)
    assert_found(DETECTOR.detect(frame), people)


def test_a_removed_background_has_no_floor_and_still_a_person():
    joints = posing("t_pose")
    metres, tags = Canvas(*SMALL).drawn(flesh(joints))
    frame = DepthFrame(np.where(tags, metres, 0), SMALL[0].matrix)
    assert not planes_of(view_of(frame), np.array([0.0, -1, 0])).has_floor
    assert_found(DETECTOR.detect(frame), [joints])


@pytest.mark.parametrize("quarters", [1, 2, 3])
def test_a_camera_on_its_side_sees_the_same_when_told_where_up_is(quarters):
    frame, people = room(
        at(3, pose="right_hand_raised"), lens=(Camera(pinhole(280, 280, 160, 160)), (321, 321))
    )
    turn = Rotation.from_euler("z", -90 * quarters, degrees=True)
    turned = DepthFrame(np.rot90(frame.metres, quarters), frame.camera_matrix)
    assert_found(Detector(turn.apply((0, -1, 0)), MODEL).detect(turned), [turn.apply(people[0])])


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
def test_an_image_of_nothing_has_no_people(kind, shape):
    rng = np.random.default_rng(0)
    metres = {
        "zero": np.zeros(shape),
        "nan": np.full(shape, np.nan),
        "infinite": rng.choice([-np.inf, np.inf, -1, 1e30], shape),
        "noise": rng.uniform(0, 8, shape),
        "fine noise": rng.normal(3, 0.08, shape),
        "wall": np.full(shape, 1.0),
    }[kind]
    assert DETECTOR.detect(DepthFrame(metres, pinhole(525, 525, 320, 240))) == []


def test_a_stream_keeps_ids_through_a_gap_and_not_through_a_long_one():
    stream, ids = DetectorStream(DETECTOR), []
    for stamp, shift in ((0, 0), (0.1, 0.1), (0.2, None), (0.3, 0.2), (5, 0.2)):
        features = [] if shift is None else [at(3.8, 1.2 - shift), at(3 + shift, 0.1)]
        found = stream.update(stamp, room(*features)[0])
        ids.append([s.id for s in sorted(found, key=lambda s: s.joints[j.TORSO, 0])])
    assert ids[0] == ids[1] == ids[3]
    assert (ids[2], sorted(ids[4])) == ([], [3, 4])


def test_a_stream_keeps_the_sides_of_somebody_who_turns_away():
    stream, errors = DetectorStream(DETECTOR), []
    for frame, heading in enumerate(np.linspace(np.pi, 0, 25)):
        depth, [joints] = room(at(3, pose="right_hand_raised", heading=heading))
        [skeleton] = stream.update(frame / 15, depth)
        errors.append(distances(skeleton.joints, joints)[j.RIGHT_WRIST])
    assert max(errors[:8] + errors[-8:]) < 0.2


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


def test_a_stream_bridges_a_dip_in_certainty_and_drops_a_lasting_doubt():
    [body] = [own for own in DETECTOR.bodies(RAISED[0]) if own.person > 0]
    odds = iter([4, -1, 4, *[-1] * 20])
    scripted = SimpleNamespace(least_odds=0, bodies=lambda *_: [body._replace(person=next(odds))])
    stream = DetectorStream(scripted)
    counts = [len(stream.update(frame / 10, RAISED[0])) for frame in range(23)]
    assert (counts[:3], counts[-5:]) == ([1] * 3, [0] * 5)
