"""A short run of the generated bad input, and the limits under a cap on memory."""

import resource
import subprocess
import sys
import zipfile

import numpy as np
from rosbags import rosbag1
from rosbags.typesys import Stores, get_typestore

from benchmarks.robot.bad_files import bad_files
from benchmarks.robot.bad_messages import bad_messages


def test_bad_messages_crash_nothing_and_give_no_nan():
    outcomes, _ = bad_messages(150, np.random.default_rng(0))
    assert outcomes["published, all finite"] > 1000


def test_bad_files_are_refused_or_give_no_nan(tmp_path):
    outcomes, _ = bad_files(200, np.random.default_rng(0), tmp_path, [])
    assert outcomes["refused"] > 100 > outcomes["read"] > 0


def test_a_clip_that_would_unpack_hugely_is_refused_under_a_memory_cap(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.npz", "w") as archive:
        archive.writestr("depth.npy", b"")
        archive.filelist[0].file_size = 5 << 30
    assert "more than 4 GiB" in refusal_under_a_memory_cap(tmp_path / "a.npz")


def test_a_bag_that_would_unpack_hugely_is_refused_under_a_memory_cap(tmp_path):
    writer = rosbag1.Writer(tmp_path / "a.bag")
    writer.set_compression(writer.CompressionFormat.LZ4)
    with writer:
        kind, store = "visualization_msgs/msg/MarkerArray", get_typestore(Stores.ROS1_NOETIC)
        link = writer.add_connection("/body_tracking_data", kind, typestore=store)
        writer.write(link, 0, bytes(600 << 20))
    assert "too large for memory" in refusal_under_a_memory_cap(tmp_path / "a.bag")


def refusal_under_a_memory_cap(path):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (700 << 20,) * 2)

    command = sys.executable, "-m", "geodesic_pose_prior.cli", "track", path.name, "-o", "b.csv"
    result = subprocess.run(
        command, cwd=path.parent, preexec_fn=cap, capture_output=True, text=True
    )
    assert result.returncode == 2
    return result.stderr
