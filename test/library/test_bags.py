"""Bags as other programs, older releases and crashes leave them."""

import numpy as np
import pytest
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_typestore
from test_files import CLIP, JOINTS, assert_is_the_clip

from geodesic_pose_prior import read_frames
from geodesic_pose_prior.common.storage import FileError
from geodesic_pose_prior.drivers import azure
from geodesic_pose_prior.recordings.files import read_clips, write_clips
from geodesic_pose_prior.recordings.formats import bag_storage
from geodesic_pose_prior.recordings.formats.bag import message

ARRAY = "visualization_msgs/msg/MarkerArray"


def write_markers(writer, store, serialize):
    with writer:
        link = writer.add_connection("/body_tracking_data", ARRAY, typestore=store)
        for nanoseconds, joints in zip(
            np.rint(1e9 * CLIP.time).astype(int).tolist(), JOINTS, strict=True
        ):
            markers = [
                message(store, "visualization_msgs/msg/Marker", id=100 + n) for n in range(32)
            ]
            for marker, (_, *point) in zip(markers, azure.driver_markers(joints), strict=True):
                marker.pose.position.x, marker.pose.position.y, marker.pose.position.z = point
                marker.header.stamp.sec, marker.header.stamp.nanosec = divmod(nanoseconds, 10**9)
            writer.write(link, nanoseconds, serialize(store.types[ARRAY](markers), ARRAY))


def test_a_foxy_bag_is_read_also_with_its_metadata_gone(tmp_path):
    store = get_typestore(Stores.ROS2_FOXY)
    write_markers(rosbag2.Writer(tmp_path / "old", version=8), store, store.serialize_cdr)
    assert_is_the_clip(tmp_path / "old")
    (tmp_path / "old/metadata.yaml").unlink()
    next((tmp_path / "old").iterdir()).rename(tmp_path / "old/old_0.db3")
    assert_is_the_clip(tmp_path / "old")


@pytest.mark.parametrize("name", ["a.mcap", "a.bag"])
def test_a_bag_that_was_cut_off_is_read_as_far_as_it_goes(tmp_path, name, capsys):
    write_clips(path := tmp_path / name, [CLIP])
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    [clip] = read_clips(path)
    assert 20 < len(clip.time) < 28
    np.testing.assert_allclose(clip.joints, JOINTS[: len(clip.time)], atol=1e-6)
    assert "never closed" in capsys.readouterr().out


def test_a_chunk_that_unpacks_past_the_limit_is_refused(tmp_path, monkeypatch):
    store, writer = get_typestore(Stores.ROS1_NOETIC), rosbag1.Writer(tmp_path / "a.bag")
    writer.set_compression(writer.CompressionFormat.BZ2)
    write_markers(writer, store, store.serialize_ros1)
    assert_is_the_clip(tmp_path / "a.bag")
    monkeypatch.setattr(bag_storage, "MAX_CHUNK_BYTES", 10_000)
    with pytest.raises(FileError, match="more than the limit"):
        read_clips(tmp_path / "a.bag")


@pytest.mark.parametrize("tail", [b"", bytes(4)], ids=["plain", "with librealsense's extra field"])
def test_a_bag_of_realsense_viewer_has_its_own_topics_and_unit(tmp_path, tail):
    store, sensor = get_typestore(Stores.ROS1_NOETIC), "/device_0/sensor_0"
    size, pixels = {"height": 3, "width": 4}, np.full(12, 8000, "<u2").view("u1")
    contents = {
        "option/Depth Units/value": message(store, "std_msgs/msg/Float32", data=0.00025),
        "Depth_0/info/camera_info": message(
            store,
            "sensor_msgs/msg/CameraInfo",
            distortion_model="Brown Conrady",
            D=np.zeros(5),
            K=np.array([9.0, 0, 2, 0, 9, 1.5, 0, 0, 1]),
            **size,
        ),
        "Depth_0/image/data": message(
            store, "sensor_msgs/msg/Image", encoding="mono16", step=8, data=pixels, **size
        ),
    }
    with rosbag1.Writer(tmp_path / "a.bag") as writer:
        for topic, own in contents.items():
            link = writer.add_connection(f"{sensor}/{topic}", own.__msgtype__, typestore=store)
            writer.write(
                link,
                1,
                bytes(store.serialize_ros1(own, own.__msgtype__)) + tail * ("image" in topic),
            )
    [frame] = read_frames(tmp_path / "a.bag")
    np.testing.assert_allclose(frame.depth.metres, 2, rtol=1e-5)
