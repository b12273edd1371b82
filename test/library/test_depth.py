import numpy as np
import pytest
from people import LEVEL, posing

from geodesic_pose_prior import DepthFrame, Evidence, Skeleton, verify
from geodesic_pose_prior.body import joints as j
from geodesic_pose_prior.depth.camera import Camera, pinhole
from geodesic_pose_prior.simulation.kinect import CAMERA, SHAPE
from geodesic_pose_prior.simulation.scene import Renderer

RENDERER = Renderer(LEVEL, CAMERA, SHAPE)


def depth_of(joints, distortion=CAMERA.distortion):
    return DepthFrame(RENDERER.with_body(RENDERER.empty_room, joints), CAMERA.matrix, distortion)


def test_the_lens_moves_a_point_by_the_known_amount():
    ideal = 504.65 * np.tan(np.radians(30)) + 321.74
    column, _ = CAMERA.project(np.array([np.tan(np.radians(30)), 0, 1]))
    assert ideal - column == pytest.approx(28, abs=0.6)


def test_rays_project_back_to_their_pixels():
    np.testing.assert_allclose(CAMERA.project(2 * CAMERA.rays(*SHAPE)[20, 30]), [30, 20], atol=0.05)


def test_true_joints_at_the_edge_are_seen_only_with_the_whole_lens_model():
    joints = posing("right_hand_raised", y=1.6)
    assert (verify(Skeleton(1, joints), depth_of(joints)).evidence == Evidence.SEEN).all()
    assert verify(Skeleton(1, joints), depth_of(joints, ())).confidence.min() < 0.5


def test_a_wrist_in_free_space_is_contradicted():
    wrong = posing()
    wrong[j.LEFT_WRIST] += (0.3, -0.2, 0)
    checked = verify(Skeleton(1, wrong), depth_of(posing()))
    assert checked.evidence[j.LEFT_WRIST] == Evidence.CONTRADICTED
    assert np.flatnonzero(checked.confidence < 0.5).tolist() == [j.LEFT_WRIST]


def test_legs_behind_a_desk_are_hidden():
    joints = posing(x=3.5, y=-1.4)
    checked = verify(Skeleton(1, joints), depth_of(joints))
    assert np.flatnonzero(checked.confidence < 0.5).tolist() == j.LIMBS[2:, 1:].ravel().tolist()
    assert checked.evidence[j.LEFT_KNEE] == Evidence.HIDDEN


def test_a_knee_guessed_onto_its_thigh_at_a_desks_edge_is_hidden():
    joints = posing()
    depth, (hip, knee, _) = depth_of(joints), j.LEFT_LEG
    joints[knee] = (joints[hip] + joints[knee]) / 2
    assert verify(Skeleton(1, joints), depth).evidence[knee] == Evidence.SEEN
    depth.metres[round(CAMERA.project(joints[knee])[1]) + 7 :] = 2.0
    assert verify(Skeleton(1, joints), depth).evidence[[hip, knee]].tolist() == [1, Evidence.HIDDEN]


def test_ones_own_body_in_the_way_is_no_evidence():
    sideways = posing(heading=np.pi / 2)
    assert verify(Skeleton(1, sideways), depth_of(sideways)).confidence.min() == 1


@pytest.mark.parametrize("hole", [0, np.nan, np.inf, -np.inf])
def test_a_dark_sleeve_is_no_evidence(hole):
    joints = posing("t_pose")
    depth = depth_of(joints)
    depth.metres[depth.metres != RENDERER.empty_room] = hole
    checked = verify(Skeleton(1, joints, np.full(15, 0.8)), depth)
    assert (checked.confidence == 0.8).all()
    assert checked.evidence[j.LEFT_WRIST] == Evidence.UNKNOWN


def test_joints_out_of_view_or_unreported_do_no_harm():
    joints = posing()
    joints[j.HEAD], joints[j.LEFT_WRIST], joints[j.RIGHT_WRIST] = np.nan, (0, 0, -1), (50, 0, 1)
    assert verify(Skeleton(1, joints), depth_of(posing())).confidence.tolist() == [0] + [1] * 14


def test_millimetres_and_missing_calibration_are_refused():
    with pytest.raises(ValueError, match="divide millimetres"):
        DepthFrame(np.ones((4, 4), np.uint16), CAMERA.matrix)
    with pytest.raises(ValueError, match="calibrate"):
        DepthFrame(np.ones((4, 4)), np.zeros((3, 3)))


def test_a_pincushion_lens_is_undistorted_to_its_corners():
    camera = Camera(pinhole(300, 300, 320, 240), (0.3, 0.1, 0, 0))
    np.testing.assert_allclose(camera.project(camera.rays(480, 640))[0, 0], (0, 0), atol=0.01)


def test_an_edit_of_the_metres_counts_also_in_a_frame_of_millimetres():
    frame = DepthFrame.of_pixels(np.full(SHAPE, 3000, np.uint16), 0.001, CAMERA)
    frame.metres[:] = 2
    assert frame.readings_at(np.array([(0, 0, 1.0)])) == frame.copy().thinned(1, 1) == 2


def test_a_mirrored_frame_shows_the_mirrored_world():
    joints = posing("right_hand_raised", y=1.2)
    depth, points = depth_of(joints), joints[:9]
    np.testing.assert_array_equal(
        depth.mirrored().readings_at(points * (-1, 1, 1)), depth.readings_at(points)
    )
