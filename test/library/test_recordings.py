import dataclasses

import numpy as np
import pytest
from people import distances, posing, walking
from rclpy.serialization import serialize_message
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_typestore
from wire import openni_transforms

from geodesic_pose_prior import Clip, Pipeline
from geodesic_pose_prior.body.joints import HEAD, LEFT_ANKLE
from geodesic_pose_prior.body.level import OPTICAL_UP, level_rotation
from geodesic_pose_prior.common.storage import FileError
from geodesic_pose_prior.drivers import azure
from geodesic_pose_prior.drivers.capture import Capture, frames_of
from geodesic_pose_prior.recordings.files import (
    read_captures,
    read_clips,
    replay_source,
    write_clips,
)
from geodesic_pose_prior.recordings.formats.bag import message as blank
from geodesic_pose_prior.recordings.offline import people_in, tracked_stream
from geodesic_pose_prior.recordings.reading import Reading
from geodesic_pose_prior.ros.messages.driver import camera_info, depth_image
from geodesic_pose_prior.ros.topics import header_at
from geodesic_pose_prior.simulation.kinect import still_image
from geodesic_pose_prior.simulation.scene import DEMO_SCENE


def write_bag(path, topics=("/k4a/body_tracking_data",)):
    """An empty room, then one body with its depth."""
    ros1 = path.suffix == ".bag"
    store = get_typestore(Stores.ROS1_NOETIC if ros1 else Stores.ROS2_HUMBLE)
    stamp = blank(store, "builtin_interfaces/msg/Time", sec=100)
    header = blank(store, "std_msgs/msg/Header", stamp=stamp, frame_id="camera")
    markers = []
    for index, x, y, z in azure.driver_markers(posing()):
        marker = blank(store, "visualization_msgs/msg/Marker", header=header, id=700 + int(index))
        marker.pose.position = dataclasses.replace(marker.pose.position, x=x, y=y, z=z)
        markers.append(marker)
    size = {"header": header, "height": 1, "width": 2}
    pixels = np.array([1500, 0], "<u2").view(np.uint8)
    info = blank(store, "sensor_msgs/msg/CameraInfo", **size, **{"kK"[ros1]: np.eye(3).ravel()})
    depth = blank(store, "sensor_msgs/msg/Image", **size, encoding="16UC1", step=4, data=pixels)
    array = store.types["visualization_msgs/msg/MarkerArray"]
    messages = [(topic, 101.0, array([])) for topic in topics]
    messages += [("/k4a/depth/camera_info", 101.1, info), ("/k4a/depth/image_raw", 101.2, depth)]
    messages += [(topic, 101.5, array(markers)) for topic in topics]
    serialize = store.serialize_ros1 if ros1 else store.serialize_cdr
    with rosbag1.Writer(path) if ros1 else rosbag2.Writer(path, version=8) as writer:
        kinds = {topic: message.__msgtype__ for topic, _, message in messages}
        links = {t: writer.add_connection(t, kind, typestore=store) for t, kind in kinds.items()}
        for topic, seconds, message in messages:
            writer.write(links[topic], round(seconds * 1e9), serialize(message, kinds[topic]))
    return path


@pytest.mark.parametrize("name", ["ros1.bag", "ros2"])
def test_a_bag_gives_its_bodies_depth_and_empty_frames(tmp_path, name):
    empty, depth, body = read_captures(write_bag(tmp_path / name))
    assert (empty.bodies, empty.stamp, body.stamp, body.frame) == ({}, 99.5, 100, "camera")
    np.testing.assert_allclose(depth.depth.metres, [[1.5, 0]], rtol=1e-6)
    [skeleton] = azure.read_skeletons(body.bodies)
    assert skeleton.id == 7
    np.testing.assert_allclose(skeleton.joints, posing())


def test_a_bag_of_two_cameras_needs_a_choice(tmp_path):
    bag = write_bag(tmp_path / "two.bag", ["/a/body_tracking_data", "/b/body_tracking_data"])
    with pytest.raises(FileError, match="--topic: /a/body_tracking_data, /b/"):
        list(read_captures(bag))
    assert len(list(read_captures(bag, Reading("/b/body_tracking_data")))) == 2


def test_a_cut_bag_is_refused(tmp_path):
    bag = write_bag(tmp_path / "cut.bag")
    bag.write_bytes(bag.read_bytes()[:6000])
    with pytest.raises(FileError, match=r"cannot read .*cut\.bag"):
        list(read_captures(bag))


def test_z_up_motion_capture_is_shown_upright_before_the_camera(tmp_path):
    joints = walking() @ level_rotation(OPTICAL_UP).T
    np.savez(tmp_path / "mocap.npz", time=np.arange(len(joints)) / 30, joints=joints, up=(0, 0, 1))
    [skeleton] = azure.read_skeletons(next(read_captures(tmp_path / "mocap.npz")).bodies)
    assert skeleton.joints[LEFT_ANKLE, 1] - skeleton.joints[HEAD, 1] > 1.4
    assert skeleton.joints[HEAD, 2] == pytest.approx(3, abs=0.2)


def bag_of(path, joints):
    write_clips(path, [Clip(np.arange(len(joints)) / 30, joints, OPTICAL_UP)])
    return path


def first_replayed(bag, **options):
    [skeleton] = azure.read_skeletons(next(replay_source(bag, Reading(**options))()).bodies)
    return skeleton.joints


def test_a_bag_in_millimetres_is_replayed_only_with_its_unit(tmp_path):
    bag = bag_of(tmp_path / "mm.bag", 1000 * np.array([posing()] * 5))
    with pytest.raises(FileError, match="in metres"):
        replay_source(bag, Reading())
    np.testing.assert_allclose(first_replayed(bag, unit="mm"), posing())


def test_a_z_up_bag_is_replayed_only_with_its_up_and_then_stands(tmp_path):
    bag = bag_of(tmp_path / "z.bag", walking() @ level_rotation(OPTICAL_UP).T)
    with pytest.raises(FileError, match="give --up 0 0 1"):
        replay_source(bag, Reading())
    joints = first_replayed(bag, up=(0, 0, 1))
    assert joints[LEFT_ANKLE, 1] - joints[HEAD, 1] > 1.4


def test_a_bag_of_somebody_who_gets_up_later_is_replayed_as_it_is(tmp_path):
    lying = posing() @ level_rotation(OPTICAL_UP).T
    bag = bag_of(tmp_path / "rises.bag", np.array([lying] * 250 + [posing()] * 50))
    np.testing.assert_allclose(first_replayed(bag), lying)


def test_a_bag_with_depth_is_replayed_in_its_own_frame(tmp_path, capsys):
    *_, body = replay_source(write_bag(tmp_path / "a.bag"), Reading(up=(0, -0.9, -0.4)))()
    np.testing.assert_allclose(azure.read_skeletons(body.bodies)[0].joints, posing())
    assert "the tracker's parameter up" in capsys.readouterr().out


def test_a_clip_with_a_missing_or_wrong_array_is_refused(tmp_path):
    np.savez(tmp_path / "a.npz", time=[0], joints=[posing()])
    np.savez(tmp_path / "b.npz", time=[0, 1], joints=[posing()], up=(0, 0, 1))
    with pytest.raises(FileError, match="no array 'up'"):
        Clip.load(tmp_path / "a.npz")
    with pytest.raises(FileError, match="time must be"):
        Clip.load(tmp_path / "b.npz")


def test_each_person_of_a_stream_gets_a_clip():
    bodies = {id: azure.driver_markers(posing(y=y)) for id, y in ((4, 1), (9, -1))}
    captures = [Capture(frame / 30, bodies) for frame in range(10)]
    clips = [own.clip for own in tracked_stream(people_in(frames_of(captures), Pipeline()), None)]
    assert [clip.joints[-1, HEAD, 0] for clip in clips] == pytest.approx([-1, 1], abs=0.02)


def write_messages(path, messages):
    store = get_typestore(Stores.ROS2_HUMBLE)
    with rosbag2.Writer(path, version=8) as writer:
        kinds = {topic: kind for topic, kind, _ in messages}
        links = {t: writer.add_connection(t, kind, typestore=store) for t, kind in kinds.items()}
        for number, (topic, _, data) in enumerate(messages):
            writer.write(links[topic], number, data)
    return path


def test_a_bag_of_depth_alone_goes_through_the_detector(tmp_path):
    header, depth = header_at(100, "optical"), still_image()
    image, info = (serialize_message(make(header, depth)) for make in (depth_image, camera_info))
    messages = [("/camera/depth/image_raw", "sensor_msgs/msg/Image", image)]
    with pytest.raises(FileError, match="without /camera/depth/camera_info"):
        read_clips(write_messages(tmp_path / "bare", messages))
    messages += [("/camera/depth/camera_info", "sensor_msgs/msg/CameraInfo", info)]
    [clip] = read_clips(write_messages(tmp_path / "whole", messages))
    truth = DEMO_SCENE.to_optical(DEMO_SCENE.actors[0].joints(5.0))
    assert distances(clip.joints[0], truth).max() < 0.15


def test_a_bag_of_an_openni_tracker_is_turned_into_the_optical_frame(tmp_path):
    store, joints = get_typestore(Stores.ROS2_HUMBLE), posing("left_hand_raised")
    kind, messages = "tf2_msgs/msg/TFMessage", []
    for frame in range(3):
        for own in openni_transforms(joints @ level_rotation(OPTICAL_UP).T, 1, 100 + frame / 30):
            stored = store.deserialize_cdr(
                serialize_message(own), "geometry_msgs/msg/TransformStamped"
            )
            messages.append(("/tf", kind, store.serialize_cdr(store.types[kind]([stored]), kind)))
    [clip] = read_clips(write_messages(tmp_path / "openni", messages))
    np.testing.assert_allclose(clip.joints, [joints] * 3, atol=1e-9)


def test_skeletons_get_the_image_of_their_time_though_it_comes_later_and_none_of_another_frame():
    bodies, images = {1: azure.driver_markers(posing())}, [still_image() for _ in range(3)]
    captures = [
        Capture(0, None, images[0]),
        Capture(0.033, bodies),
        Capture(0.033, None, images[1]),
    ]
    captures += [Capture(0.066, None, images[2], "colour"), Capture(0.066, bodies)]
    problems = []
    assert [frame.depth for frame in frames_of(captures, problems.append)] == [images[1], None]
    assert "'colour'" in problems[0]
