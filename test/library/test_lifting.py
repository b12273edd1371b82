from types import SimpleNamespace

import numpy as np
import pytest
from people import distances, posing
from rooms import at, room

from geodesic_pose_prior import DepthFrame, lift
from geodesic_pose_prior.body import joints as j
from geodesic_pose_prior.drivers import keypoints, zed

DEPTH, [JOINTS] = room(at(3.4, -1.2, "right_hand_raised"), height=0.9)  # Behind a desk.
PIXELS = keypoints.to_coco(DEPTH.camera.project(JOINTS))


def test_noisy_keypoints_behind_a_desk_are_lifted_better_than_by_a_look_up():
    rng, ours, plain = np.random.default_rng(0), [], []
    for pixels in PIXELS + rng.normal(0, 4, (10, 17, 2)):
        rays = DEPTH.camera.directions(pixels[keypoints.COCO_LIMBS])
        plain.append(distances(rays * DEPTH.readings_at(rays)[..., None], JOINTS[j.LIMBS]))
        ours.append(distances(lift(pixels, DEPTH).joints, JOINTS)[j.LIMBS])
    assert np.mean(ours) < min(0.1, np.nanmean(plain) / 3)


def test_a_doubtful_keypoint_is_not_reported():
    scored = np.column_stack([PIXELS, np.full(17, 0.9)])
    scored[9, 2], scored[15, 0] = 0.1, np.nan
    lifted = lift(scored, DEPTH)
    assert np.flatnonzero(np.isnan(lifted.joints[:, 0])).tolist() == [j.LEFT_WRIST, j.LEFT_ANKLE]
    assert lifted.confidence[j.RIGHT_WRIST] == pytest.approx(0.9)
    assert np.isnan(lift(0 * scored, DEPTH).joints).all()


def test_with_no_depth_on_them_somebody_is_placed_by_their_size():
    lifted = lift(PIXELS, DepthFrame(0 * DEPTH.metres, DEPTH.camera_matrix))
    assert distances(lifted.joints, JOINTS).max() < 0.5


def test_other_keypoints_than_cocos_are_refused():
    with pytest.raises(ValueError, match=r"\(17, 2\) or \(17, 3\)"):
        lift(np.ones((18, 3)), DEPTH)


def test_yolos_and_ros4hris_keypoints_get_cocos_order():
    wrist = SimpleNamespace(id=10, point=SimpleNamespace(x=30.0, y=40.0), score=0.8)
    detection = SimpleNamespace(keypoints=SimpleNamespace(data=[wrist]))
    points = [
        SimpleNamespace(x=0.3 * (n == 7), y=0.8 * (n == 7), c=0.8 * (n == 7)) for n in range(18)
    ]
    expected = np.outer(np.arange(17) == 9, (30, 40, 0.8))
    np.testing.assert_allclose(keypoints.from_yolo(detection, (50, 100)), expected)
    np.testing.assert_allclose(
        keypoints.from_hri(SimpleNamespace(skeleton=points), (50, 100)), expected
    )
    with pytest.raises(ValueError, match="aligned"):
        keypoints.from_yolo(detection, (10, 20))


# The SDK's number of each ear, and of the limbs' joints in our order.
@pytest.mark.parametrize(
    ("form", "numbers"),
    [
        (0, [17, 16, 5, 6, 7, 2, 3, 4, 11, 12, 13, 8, 9, 10]),
        (1, [29, 31, 5, 6, 7, 12, 13, 14, 18, 19, 20, 22, 23, 24]),
        (2, [8, 9, 12, 14, 16, 13, 15, 17, 18, 20, 22, 19, 21, 23]),
    ],
)
def test_each_of_the_zeds_formats_gives_our_joints_and_a_predicted_body_none(form, numbers):
    joints, points = posing("left_arm_out"), np.zeros((70, 3))
    points[numbers] = [joints[0] + 0.07, joints[0] - 0.07, *joints[3:]]
    skeleton = SimpleNamespace(keypoints=[SimpleNamespace(kp=own) for own in points])
    fields = {"body_format": form, "skeleton_3d": skeleton, "skeleton_available": True}
    bodies = [
        SimpleNamespace(label_id=n, tracking_available=True, tracking_state=n, **fields)
        for n in (1, 2)
    ]
    [found] = zed.read_objects(bodies)
    np.testing.assert_allclose(found.joints, joints, atol=1e-9)
