import numpy as np
import pytest
from people import posing
from scipy.spatial.transform import Rotation

from geodesic_pose_prior import Skeleton
from geodesic_pose_prior.body import bones
from geodesic_pose_prior.body import joints as j
from geodesic_pose_prior.body.level import OPTICAL_UP, level_rotation, turns
from geodesic_pose_prior.body.orientation import (
    ANGLE_NAMES,
    joint_angles,
    orientations,
    quaternions,
)

DOWN = (0, 0, -1)
AT_REST = np.array([(0, 0, 1), (0, 0, 1), (0, 1, 0), (0, 1, 0), *[DOWN] * 8], float)


def test_bones_lose_nothing():
    np.testing.assert_allclose(bones.to_joints(bones.to_bones(posing())), posing(), atol=1e-9)


def test_a_pose_ignores_place_heading_and_size():
    bodies = np.array([posing("t_pose"), posing("t_pose", x=1, y=2, heading=0.7, size=0.6)])
    first, second = bones.pose_directions(bodies @ level_rotation(OPTICAL_UP).T)
    np.testing.assert_allclose(first, second, atol=1e-6)


@pytest.mark.parametrize("lean", [(0, 1.5, 0), (0, -1.5, 0), (1.5, 0, 0), (1, 1, 0)])
def test_the_heading_survives_bending_and_lying(lean):
    body = bones.posed(AT_REST) @ Rotation.from_rotvec(lean).as_matrix().T @ turns(0.8).T
    assert bones.heading(bones.to_bones(body)) == pytest.approx(0.8)


def test_at_rest_every_frame_is_the_body_frame():
    np.testing.assert_allclose(orientations(bones.posed(AT_REST)), [np.eye(3)] * 15, atol=1e-9)


@pytest.mark.parametrize(("side", "sign"), [("l", 1), ("r", -1)])
def test_angles_rebuild_the_pose_along_the_chains_of_rep_155(side, sign):
    arm = Rotation.from_euler("ZXZ", [-sign * 0.5, sign * 1.2, sign * -0.3])
    leg = Rotation.from_euler("ZXY", [-0.2, sign * 0.3, -0.9])
    directions = AT_REST.copy()
    rows = bones.LIMB_BONES["lr".index(side) :: 2].ravel()
    chain = [arm, arm * Rotation.from_euler("Y", -1.4), leg, leg * Rotation.from_euler("Y", 1.5)]
    directions[rows] = [link.apply(DOWN) for link in chain]
    angles = dict(
        zip(ANGLE_NAMES, joint_angles(orientations(bones.posed(directions))), strict=True)
    )
    expected = {"y_shoulder": 0.5, "p_shoulder": 1.2, "r_shoulder": -0.3, "elbow": 1.4}
    expected |= {"y_hip": 0.2, "p_hip": 0.3, "r_hip": 0.9, "knee": -1.5}
    assert {name: angles[f"{side}_{name}"] for name in expected} == pytest.approx(
        expected, abs=0.03
    )


def test_quaternions_agree_with_scipy():
    frames = np.array([np.eye(3), np.diag([1.0, -1, -1]), *Rotation.random(200, 0).as_matrix()])
    ours = quaternions(frames)
    np.testing.assert_allclose(np.linalg.norm(ours, axis=1), 1)
    np.testing.assert_allclose(Rotation.from_quat(ours).as_matrix(), frames, atol=1e-9)


def test_a_collapsed_body_still_has_rotations():
    np.testing.assert_allclose(np.linalg.det(orientations(np.zeros((15, 3)))), 1)


def test_a_skeleton_drops_unusable_joints():
    joints = posing()
    joints[j.LEFT_WRIST, 0], joints[j.HEAD, 2] = np.inf, 1e30
    skeleton = Skeleton(1, joints)
    assert np.isnan(skeleton.joints[[j.LEFT_WRIST, j.HEAD]]).all()
    assert skeleton.confidence.sum() == 13


def test_wrong_shapes_are_named():
    with pytest.raises(ValueError, match=r"\(15, 3\), not \(32, 3\)"):
        Skeleton(1, np.zeros((32, 3)))
    with pytest.raises(ValueError, match="up must be"):
        level_rotation((0, 0, 0))
