import io
import struct
import zlib
from itertools import groupby
from types import SimpleNamespace
from types import SimpleNamespace as Message

import numpy as np
import pytest
from people import posing
from PIL import Image
from PIL import Image as Picture
from wire import openni_transforms

from geodesic_pose_prior import JOINTS, DepthFrame
from geodesic_pose_prior.drivers import azure, images, openni
from geodesic_pose_prior.drivers.images import depth_frame
from geodesic_pose_prior.ros.messages.driver import camera_info, depth_image
from geodesic_pose_prior.ros.topics import header_at

WHOLE = {"binning_x": 0, "binning_y": 0, "roi": Message(x_offset=0, y_offset=0, width=0, height=0)}


def markers(points, body=1):
    return [(100 * body + index, point) for index, point in enumerate(points)]


def read(found):
    refusals, bodies = [], azure.group_markers(*map(np.array, zip(*found, strict=True)))
    return azure.read_skeletons(bodies, refusals.append), refusals


def metres_of(message):
    pixels, unit = images.depth_pixels(message)
    return unit * pixels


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
    np.testing.assert_allclose(metres_of(message), metres, rtol=1e-6)


def test_bad_images_are_named():
    pixels = np.ones((2, 3), "<u2")
    with pytest.raises(ValueError, match="unknown encoding 'bgr8'"):
        metres_of(image(pixels, "bgr8"))
    with pytest.raises(ValueError, match="data length"):
        metres_of(Message(**{**vars(image(pixels, "16UC1")), "data": b""}))
    with pytest.raises(ValueError, match="camera_info is for 640x576"):
        images.depth_frame(image(pixels, "16UC1"), Message(width=640, height=576, **WHOLE))


def rvl(pixels):
    """Wilson's code, written out from its description."""
    numbers, last = [], 0
    for _, runs in groupby(enumerate(pixels.ravel().tolist()), key=lambda pair: bool(pair[1])):
        run = [value for _, value in runs]
        numbers += [0] * (not numbers and bool(run[0])) + [len(run)]
        for value in filter(None, run):
            numbers.append(2 * (value - last) if value >= last else 2 * (last - value) - 1)
            last = value
    digits = ""
    for number in [*numbers, 0]:
        *low, high = (int(digit) for digit in reversed(f"{number:o}"))
        digits += "".join(f"{digit + 8:x}" for digit in low) + f"{high:x}"
    words = [int(digits[at : at + 8].ljust(8, "0"), 16) for at in range(0, len(digits), 8)]
    return struct.pack(f"<{2 + len(words)}I", *pixels.shape[::-1], *words)


def png(pixels):
    Image.fromarray(pixels).save(file := io.BytesIO(), "PNG")
    return file.getvalue()


@pytest.mark.parametrize(("codec", "encode"), [("", png), (" png", png), (" rvl", rvl)])
@pytest.mark.parametrize("encoding", ["16UC1", "32FC1"])
@pytest.mark.parametrize("order", [1, -1])
def test_compressed_depth_gives_metres(codec, encode, encoding, order):
    metres = np.array([[0, 0, 1.5, 0.6], [0, 4.25, 0, 5]])[::order, ::order]
    a, b = 100 * 101, 1 - 100 * 101 / 10
    values = 1000 * metres if encoding == "16UC1" else np.where(metres, a / (metres + 1e-9) + b, 0)
    data = struct.pack("<iff", 0, a, b) + encode(values.round().astype(np.uint16))
    message = Message(format=f"{encoding}; compressedDepth{codec}", data=data)
    np.testing.assert_allclose(metres_of(message), metres, atol=0.002)
    with pytest.raises(ValueError, match="damaged"):
        metres_of(Message(format=message.format, data=data[: 12 + len(data) // 3]))


@pytest.mark.parametrize(
    ("codec", "payload"),
    [
        ("png", png(np.zeros((3000, 3000), np.uint16))),
        ("rvl", struct.pack("<3I", 60_000, 60_000, 0)),
    ],
    ids=["png", "rvl"],
)
def test_a_small_message_that_would_unpack_hugely_is_refused(codec, payload):
    with pytest.raises(ValueError, match="the limit is"):
        metres_of(Message(format=f"16UC1; compressedDepth {codec}", data=bytes(12) + payload))


@pytest.mark.parametrize(
    ("topic", "model", "coefficients", "column"),
    [
        ("depth/image_raw", "plumb_bob", [0.1, 0, 0, 0, 0], 55),
        ("depth/image_raw", "plumb_bob", [0, 0, 0, 0, 0, 0.25, 0, 0], 40),  # As Orbbec labels it.
        ("depth/image_raw", "", [], 50),
        (
            "depth/image_raw",
            "equidistant",
            [0.1, 0, 0, 0],
            50 * np.pi / 4 * (1 + 0.1 * np.pi**2 / 16),
        ),
        ("sd/image_depth_rect", "plumb_bob", [0.1, 0, 0, 0, 0], 60),
    ],
)
def test_each_lens_model_and_rectified_images(topic, model, coefficients, column):
    info = Message(**WHOLE,
        width=3, height=2, distortion_model=model, d=coefficients,
        k=np.diag([50, 50, 1]).ravel(), p=(np.diag([60, 60, 1]) @ np.eye(3, 4)).ravel(),
    )  # fmt: skip
    camera = images.depth_frame(image(np.ones((2, 3), "<u2"), "16UC1"), info, topic).camera
    np.testing.assert_allclose(pixel := camera.project(np.array([1.0, 0, 1])), (column, 0))
    np.testing.assert_allclose(camera.directions(pixel), (1, 0, 1), atol=0.01)


def test_openni_joints_are_gathered_by_user_and_time_with_their_sides_swapped():
    joints, assembler, frames = posing("left_hand_raised"), openni.Assembler(), []
    for frame, users in enumerate([(1, 2), (1, 2), (2,)]):
        for user in users:
            for transform in openni_transforms(joints + user, user, 100 + frame / 30 + user / 500):
                frames.append(assembler.add(transform))
        frames.append(assembler.add(Message(child_frame_id="head_pose_tracker_7")))
    frames = list(filter(None, [*frames, assembler.finish()]))
    assert [[skeleton.id for skeleton in frame.skeletons] for frame in frames] == [
        [1, 2],
        [1, 2],
        [2],
    ]
    np.testing.assert_allclose(frames[1].skeletons[1].joints, joints + 2)


def test_a_binned_and_cropped_image_gets_its_own_calibration():
    whole = DepthFrame(np.ones((480, 640)), [(500, 0, 320), (0, 500, 240), (0, 0, 1)])
    info = camera_info(header := header_at(0), whole)
    info.binning_x = info.binning_y = 2
    info.roi.x_offset, info.roi.width, info.roi.height = 40, 400, 480
    frame = depth_frame(depth_image(header, DepthFrame(np.ones((240, 200)), np.eye(3))), info)
    np.testing.assert_array_equal(frame.camera_matrix, [(250, 0, 140), (0, 250, 120), (0, 0, 1)])


def test_orbbecs_fisheye_has_its_coefficients_around_the_tangential_ones():
    info = camera_info(header_at(0), DepthFrame(np.ones((3, 3)), np.eye(3)))
    info.distortion_model, info.d = "equidistant", [0.1, 0.2, 0.0, 0.0, 0.3, 0.4, 0.0, 0.0]
    assert images.camera_of(info).distortion.tolist() == [0.1, 0.2, 0.3, 0.4, 0, 0, 0, 0]


@pytest.mark.parametrize(
    "form", ["mono16; compressedDepth", "16UC1; png compressed", "16UC1; tiff compressed", "zstd"]
)
def test_each_lossless_transport_gives_the_millimetres(form):
    pixels, picture = np.arange(1000, 1012, dtype="<u2").reshape(3, 4), io.BytesIO()
    Picture.fromarray(pixels).save(picture, "TIFF" if "tiff" in form else "PNG")
    data = bytes(12 * ("Depth" in form)) + picture.getvalue()
    if form == "zstd":
        data = struct.pack("<IIBII5s", 3, 4, 0, 8, 5, b"16UC1") + zlib.compress(pixels.tobytes())
    numbers, unit = images.depth_pixels(SimpleNamespace(format=form, data=data))
    np.testing.assert_allclose(numbers * unit, pixels / 1000, rtol=1e-6)
