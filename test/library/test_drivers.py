from types import SimpleNamespace as Message

import numpy as np
import pytest
from people import posing

from geodesic_pose_prior import JOINTS
from geodesic_pose_prior.drivers import azure, images


def markers(points, body=1):
    return [
        Message(id=100 * body + index, pose=Message(position=Message(x=x, y=y, z=z)))
        for index, (x, y, z) in enumerate(points)
    ]


def read(found):
    return azure.read_skeletons(azure.group_markers(found))


def full_body():
    return azure.driver_markers(posing("left_hand_raised"))[:, 1:]


def test_joints_are_taken_from_the_drivers_documented_indices():
    [skeleton], _ = read(markers([(index, 0, 1) for index in range(32)]))
    indices = dict(zip(JOINTS, skeleton.joints[:, 0], strict=True))
    expected = {"head": 26, "left_wrist": 7, "right_elbow": 13, "left_ankle": 20, "right_hip": 22}
    assert {name: indices[name] for name in expected} == expected
    assert indices["neck"] == (5 + 12) / 2


def test_shuffled_markers_and_large_ids_read_the_same():
    found = markers(full_body(), body=256) + markers(full_body() + 1, body=3)
    np.random.default_rng(0).shuffle(found)
    skeletons = {skeleton.id: skeleton.joints for skeleton in read(found)[0]}
    np.testing.assert_allclose(skeletons[256], posing("left_hand_raised"))
    np.testing.assert_allclose(skeletons[3], skeletons[256] + 1)


def test_the_early_layout_without_hands_is_read():
    [skeleton], _ = read(markers(np.delete(full_body(), [8, 9, 10, 15, 16, 17], axis=0)))
    np.testing.assert_allclose(skeleton.joints, posing("left_hand_raised"))


@pytest.mark.parametrize("points", [full_body()[:31], full_body()[:26], full_body() * np.nan])
def test_a_bad_body_is_refused_and_a_good_one_kept(points):
    skeletons, refusals = read(markers(points) + markers(full_body(), body=2))
    assert ([skeleton.id for skeleton in skeletons], len(refusals)) == ([2], 1)


def image(pixels, encoding, padding=0):
    rows = [row.tobytes() + bytes(padding) for row in pixels]
    return Message(
        encoding=encoding, height=len(rows), width=pixels.shape[1], step=len(rows[0]),
        is_bigendian=pixels.dtype.byteorder == ">", data=b"".join(rows),
    )  # fmt: skip


@pytest.mark.parametrize(
    ("kind", "encoding", "scale"),
    [("<u2", "16UC1", 1000), (">u2", "16UC1", 1000), ("<f4", "32FC1", 1)],
)
@pytest.mark.parametrize("padding", [0, 6])
def test_depth_encodings_give_metres(kind, encoding, scale, padding):
    metres = np.array([[0, 1.5, 2], [3, 4.25, 5]])
    message = image((metres * scale).astype(kind), encoding, padding)
    np.testing.assert_allclose(images.depth_metres(message), metres, rtol=1e-6)


def test_bad_images_are_named():
    pixels = np.ones((2, 3), "<u2")
    with pytest.raises(ValueError, match="unknown encoding 'bgr8'"):
        images.depth_metres(image(pixels, "bgr8"))
    with pytest.raises(ValueError, match="data length"):
        images.depth_metres(Message(**{**vars(image(pixels, "16UC1")), "data": b""}))
    with pytest.raises(ValueError, match="camera_info is for 640x576"):
        images.depth_frame(image(pixels, "16UC1"), Message(width=640, height=576))
