"""Our reading of serialised markers, against a library's writing of them."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rosbags.typesys import Stores, get_typestore

from geodesic_pose_prior.drivers.marker_array import Template, Wire, read_markers
from geodesic_pose_prior.recordings.formats.bag import message

ARRAY = "visualization_msgs/msg/MarkerArray"
STORES = {
    Wire(is_ros2=False, has_texture=False): get_typestore(Stores.ROS1_NOETIC),
    Wire(is_ros2=True, has_texture=False): get_typestore(Stores.ROS2_FOXY),
    Wire(is_ros2=True, has_texture=True): get_typestore(Stores.ROS2_JAZZY),
}
WIRES = st.sampled_from(list(STORES))
SIZES = st.lists(st.tuples(*[st.integers(0, 9)] * 3), min_size=1, max_size=4)


def serialised(wire, sizes, frame="caméra"):
    """Marker n has the id n - 1 and the position (n, 0.1, -2), and parts of its three sizes."""
    store, markers = STORES[wire], []

    def made(name, **values):
        return message(store, name.replace("/", "/msg/"), **values)

    for n, (first, second, third) in enumerate(sizes):
        stamp = made("builtin_interfaces/Time", sec=7 + n, nanosec=8)
        place = made("geometry_msgs/Point", x=n, y=0.1, z=-2)
        fields = {
            "header": made("std_msgs/Header", stamp=stamp, frame_id=frame + "x" * n),
            "pose": made("geometry_msgs/Pose", position=place),
            "points": [made("geometry_msgs/Point")] * second,
            "colors": [made("std_msgs/ColorRGBA")] * third,
        }  # fmt: skip
        if wire.has_texture:
            fields |= {
                "texture_resource": "r" * third,
                "texture": made("sensor_msgs/CompressedImage", data=np.ones(first, np.uint8)),
                "uv_coordinates": [made("visualization_msgs/UVCoordinate")] * first,
                "mesh_file": made("visualization_msgs/MeshFile", data=np.ones(third, np.uint8)),
            }
        markers.append(
            made("visualization_msgs/Marker", id=n - 1, ns="n" * first, text="t" * second, **fields)
        )
    serialize = store.serialize_cdr if wire.is_ros2 else store.serialize_ros1
    return bytes(serialize(store.types[ARRAY](markers), ARRAY))


@given(WIRES, SIZES)
def test_markers_of_any_content_are_read(wire, sizes):
    found = read_markers(serialised(wire, sizes), wire)
    assert (found.stamp, found.frame) == ((7, 8), "caméra")
    assert found.ids.tolist() == [n - 1 for n in range(len(sizes))]
    assert found.positions.tolist() == [[n, 0.1, -2] for n in range(len(sizes))]


@given(WIRES, SIZES)
def test_the_library_reads_what_is_rewritten(wire, sizes):
    ids, positions = 100 + np.arange(len(sizes)), np.arange(3.0 * len(sizes)).reshape(-1, 3)
    data = Template(serialised(wire, sizes), wire).filled((2, 256), ids, positions)
    deserialize = STORES[wire].deserialize_cdr if wire.is_ros2 else STORES[wire].deserialize_ros1
    assert [
        (m.header.stamp.sec, m.header.stamp.nanosec, m.id, m.pose.position.z)
        for m in deserialize(data, ARRAY).markers
    ] == [(2, 256, 100 + n, 3 * n + 2) for n in range(len(sizes))]


@pytest.mark.parametrize("wire", STORES)
def test_no_markers_are_read_and_every_cut_is_refused(wire):
    assert len(read_markers(serialised(wire, []), wire).ids) == 0
    data = serialised(wire, [(1, 2, 3), (0, 0, 0)])
    for length in range(len(data)):
        with pytest.raises(ValueError, match=r"cut off|CDR"):
            read_markers(data[:length], wire)
    count = slice(4, 8) if wire.is_ros2 else slice(0, 4)
    with pytest.raises(ValueError, match="damaged"):
        read_markers(data[: count.start] + b"\xff" * 4 + data[count.stop :], wire)
