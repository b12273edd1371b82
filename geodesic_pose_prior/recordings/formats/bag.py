"""ROS 1 and ROS 2 bags: a driver's skeletons and depth in, and the Azure driver's markers out."""

import shutil
import tempfile
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from rosbags import rosbag1, rosbag2
from rosbags.serde import SerdeError
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from ...body.level import OPTICAL_UP, level_rotation
from ...common.storage import replacing
from ...drivers import azure, images, openni
from ...drivers.capture import Capture
from ...drivers.marker_array import Template, Wire, read_markers
from ..reading import UNITS, Reading
from .bag_storage import Bag, Recorded

_MARKERS = "MarkerArray"
_IMAGES = ("Image", "CompressedImage")
_LINK_TO_OPTICAL = level_rotation(OPTICAL_UP)

_TYPES = {
    **{name: f"sensor_msgs/msg/{name}" for name in (*_IMAGES, "CameraInfo")},
    **dict.fromkeys(("TFMessage", "tfMessage"), "tf2_msgs/msg/TFMessage"),
    "Float32": "std_msgs/msg/Float32",
}
_VIEWER_IMAGES = "/image/data"  # realsense-viewer's ending, below /device_N/sensor_N/STREAM.

_ARRAY = "visualization_msgs/msg/MarkerArray"
_SPHERE = 2
_STORAGE = {".db3": rosbag2.StoragePlugin.SQLITE3, ".mcap": rosbag2.StoragePlugin.MCAP}


def bag_captures(path: Path, reading: Reading) -> Iterator[Capture]:
    """In the order recorded: markers with their depth, or else depth alone, or else OpenNI's TF."""
    stamp = None
    try:
        with Bag(path) as reader:
            topic, kind = _chosen(reader, reading.topic)
            for capture in _READERS[kind](reader, topic):
                stamp = capture.stamp
                yield capture.scaled(UNITS[reading.unit or "m"])
    except Exception as error:  # Each storage and compression library raises its own kinds.
        place = "" if stamp is None else f"after the stamp {stamp:.3f}: "
        cause = "a part of it is too large for memory" if isinstance(error, MemoryError) else error
        raise ValueError(f"{place}{cause}") from error


def static_transforms(path: Path) -> list[Any]:
    with Bag(path) as reader:
        messages = _messages(reader, *(own for own in reader.kinds if own.endswith("tf_static")))
        return [own for _, _, message in messages for own in message.transforms]


def _chosen(reader: Bag, wanted: str | None) -> tuple[str, str]:
    kinds = reader.kinds
    usable = sorted(topic for topic, kind in kinds.items() if kind in _READERS)
    if wanted is not None:
        found = [topic for topic in usable if topic.strip("/") == wanted.strip("/")]
    else:
        found = (
            [topic for topic in usable if topic.endswith(azure.SKELETON_TOPIC)]
            or [topic for topic in usable if kinds[topic] in _IMAGES and "depth" in topic.lower()]
            or [topic for topic in usable if topic.strip("/") == "tf"]
        )
    if len(found) != 1:
        raise ValueError(
            f"it has {len(found)} topics of {wanted or 'skeletons or depth'}; choose one with "
            f"--topic: {', '.join(usable) or 'there are no markers, images or transforms'}"
        )
    return found[0], kinds[found[0]]


def _messages(reader: Bag, *topics: str) -> Iterator[tuple[str, float, Any]]:
    for own in reader.messages(topics):
        yield own.topic, own.seconds, _decoded(own, reader.is_ros2)


def _decoded(message: Recorded, is_ros2: bool) -> Any:
    """By the standard types, since old bags carry no definitions, and some carry wrong ones."""
    if message.kind == _MARKERS:
        try:
            return read_markers(message.data, Wire(is_ros2, has_texture=is_ros2))
        except ValueError:  # Before Humble.
            return read_markers(message.data, Wire(is_ros2, has_texture=False))
    if is_ros2:
        return _store(Stores.ROS2_HUMBLE).deserialize_cdr(message.data, _TYPES[message.kind])
    deserialize = _store(Stores.ROS1_NOETIC).deserialize_ros1
    try:
        return deserialize(message.data, _TYPES[message.kind])
    except (AssertionError, SerdeError):  # librealsense adds a number to an image.
        return deserialize(message.data[:-4], _TYPES[message.kind])


@cache
def _store(name: Stores) -> Any:
    store = get_typestore(name)
    if _TYPES["TFMessage"] not in store.types:
        store.register(
            get_types_from_msg("geometry_msgs/TransformStamped[] transforms", _TYPES["TFMessage"])
        )
    return store


def _marker_captures(reader: Bag, topic: str) -> Iterator[Capture]:
    depth_topic = topic[: topic.rfind("/") + 1] + azure.DEPTH_TOPIC
    # Empty arrays have no header, so they borrow the delay and frame of the nearest real one.
    real = ((t - own.seconds, own.frame) for _, t, own in _messages(reader, topic) if len(own.ids))
    (delay, frame), info = next(real, (0.0, azure.FRAME)), None
    for source, recorded, message in _messages(
        reader, topic, depth_topic, images.info_topic(depth_topic)
    ):
        if source == topic:
            if len(message.ids):
                delay, frame = recorded - message.seconds, message.frame
            bodies = azure.group_markers(message.ids, message.positions)
            yield Capture(recorded - delay, bodies, frame=frame)
        elif source != depth_topic:
            info = message
        elif info is not None:
            yield _depth_capture(message, info, depth_topic, recorded, is_depth_only=False)


def _depth_captures(reader: Bag, topic: str) -> Iterator[Capture]:
    info_topic, unit = images.info_topic(topic), None
    if topic.endswith(_VIEWER_IMAGES):
        stream = topic.removesuffix(_VIEWER_IMAGES)
        info_topic, option = (
            f"{stream}/info/camera_info",
            f"{stream.rpartition('/')[0]}/option/Depth",
        )
        units = _messages(reader, f"{option} Units/value", f"{option}_Units/value")
        unit = next((message.data for _, _, message in units), None)
    if info_topic not in reader.kinds:
        raise ValueError(f"it has {topic} without {info_topic}; record both")
    # The first image may come before its calibration.
    info = next((message for _, _, message in _messages(reader, info_topic)), None)
    for source, recorded, message in _messages(reader, topic, info_topic):
        if source == info_topic:
            info = message
        else:
            yield _depth_capture(
                message, info, topic, recorded, is_depth_only=True
            ).with_depth_unit(unit)


def _depth_capture(
    image: Any, info: Any, topic: str, recorded: float, is_depth_only: bool
) -> Capture:
    depth, header = images.depth_frame(image, info, topic), image.header
    stamp = images.stamp_seconds(header) or recorded
    return Capture(stamp, None, depth, header.frame_id or azure.FRAME, is_depth_only=is_depth_only)


def _tf_captures(reader: Bag, topic: str) -> Iterator[Capture]:
    """Turned from the tracker's frame, which has z up, into an optical one."""
    assembler = openni.Assembler()

    def frames() -> Iterator[openni.Bodies | None]:
        for _, _, message in _messages(reader, topic):
            yield from map(assembler.add, message.transforms)
        yield assembler.finish()

    for header, skeletons in filter(None, frames()):
        bodies = {s.id: azure.driver_markers(s.joints @ _LINK_TO_OPTICAL) for s in skeletons}
        yield Capture(images.stamp_seconds(header), bodies)


_READERS = {
    _MARKERS: _marker_captures,
    **dict.fromkeys(("TFMessage", "tfMessage"), _tf_captures),
    **dict.fromkeys(_IMAGES, _depth_captures),
}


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
        store,
        "visualization_msgs/msg/Marker",
        type=_SPHERE,
        header=message(store, "std_msgs/msg/Header", frame_id=frame),
        pose=message(store, "geometry_msgs/msg/Pose", orientation=upright),
        scale=types["geometry_msgs/msg/Vector3"](0.05, 0.05, 0.05),
        color=types["std_msgs/msg/ColorRGBA"](0, 1, 0, 1),
        lifetime=types["builtin_interfaces/msg/Duration"](0, 250_000_000),
    )
