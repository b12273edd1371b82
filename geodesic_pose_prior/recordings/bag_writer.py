"""Writes skeletons as the Azure Kinect driver's markers, in a bag that ROS can play."""

import shutil
import tempfile
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_typestore

from ..drivers import azure
from ..drivers.capture import Capture
from ..drivers.marker_array import Template, Wire
from ..storage import replacing

_ARRAY = "visualization_msgs/msg/MarkerArray"
_SPHERE = 2
_STORAGE = {".db3": rosbag2.StoragePlugin.SQLITE3, ".mcap": rosbag2.StoragePlugin.MCAP}


def write_bag(path: Path, captures: Iterable[Capture]) -> None:
    """`.bag` is ROS 1, and `.db3` and `.mcap` are ROS 2."""
    suffix = path.suffix.lower()
    store = get_typestore(Stores.ROS2_HUMBLE if suffix in _STORAGE else Stores.ROS1_NOETIC)
    serialize = store.serialize_cdr if suffix in _STORAGE else store.serialize_ros1
    wire = Wire(is_ros2=suffix in _STORAGE, has_texture=suffix in _STORAGE)

    @cache
    def template(frame: str, count: int) -> Template:
        markers = store.types[_ARRAY]([_marker(store, frame)] * count)
        return Template(bytes(serialize(markers, _ARRAY)), wire)

    with replacing(path) as file, tempfile.TemporaryDirectory() as folder:
        draft = Path(folder, "draft")
        writer: Any = (
            rosbag2.Writer(draft, version=8, storage_plugin=_STORAGE[suffix])
            if suffix in _STORAGE
            else rosbag1.Writer(draft.with_suffix(suffix))
        )
        with writer:
            link = writer.add_connection(f"/{azure.SKELETON_TOPIC}", _ARRAY, typestore=store)
            for capture in captures:
                if not 0 <= capture.stamp < 2**31:
                    raise ValueError(
                        f"a bag cannot hold the time {capture.stamp:g} s; write a clip"
                    )
                nanoseconds = round(capture.stamp * 1e9)
                ids, positions = azure.ungrouped(capture.bodies or {})
                stamp = divmod(nanoseconds, 10**9)
                data = template(capture.frame, len(ids)).filled(stamp, ids, positions)
                writer.write(link, nanoseconds, data)
        with next(Path(folder).rglob(f"*{suffix}")).open("rb") as written:
            shutil.copyfileobj(written, file)


def message(store: Any, name: str, **values: Any) -> Any:
    """One of a type store's messages, with zeros for whatever is not given."""
    for field, (kind, detail) in store.fielddefs[name][1]:
        if field in values:
            continue
        if kind.name == "BASE":
            values[field] = "" if detail[0] == "string" else 0
        elif kind.name == "NAME":
            values[field] = message(store, detail)
        elif detail[0][0].name == "BASE":
            values[field] = np.zeros(detail[1] * (kind.name == "ARRAY"), detail[0][1][0])
        else:
            values[field] = []
    return store.types[name](**values)


def _marker(store: Any, frame: str) -> Any:
    types = store.types
    upright = types["geometry_msgs/msg/Quaternion"](0, 0, 0, 1)
    return message(
        store, "visualization_msgs/msg/Marker", type=_SPHERE,
        header=message(store, "std_msgs/msg/Header", frame_id=frame),
        pose=message(store, "geometry_msgs/msg/Pose", orientation=upright),
        scale=types["geometry_msgs/msg/Vector3"](0.05, 0.05, 0.05),
        color=types["std_msgs/msg/ColorRGBA"](0, 1, 0, 1),
        lifetime=types["builtin_interfaces/msg/Duration"](0, 250_000_000),
    )  # fmt: skip
