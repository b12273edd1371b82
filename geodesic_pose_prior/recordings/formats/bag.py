"""ROS 1 and ROS 2 bags: a driver's skeletons and depth in, and the Azure driver's markers out."""

import shutil
import tempfile
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from rosbags import rosbag1, rosbag2
from rosbags.highlevel import AnyReader
from rosbags.typesys import Stores, get_typestore

from ...body.level import OPTICAL_UP, level_rotation
from ...common.storage import replacing
from ...drivers import azure, images, openni
from ...drivers.capture import Capture
from ...drivers.marker_array import Template, Wire, read_markers
from ..reading import UNITS, Reading

_MARKERS = "MarkerArray"
_IMAGES = ("Image", "CompressedImage")
_LINK_TO_OPTICAL = level_rotation(OPTICAL_UP)

_ARRAY = "visualization_msgs/msg/MarkerArray"
_SPHERE = 2
_STORAGE = {".db3": rosbag2.StoragePlugin.SQLITE3, ".mcap": rosbag2.StoragePlugin.MCAP}


def bag_captures(path: Path, reading: Reading) -> Iterator[Capture]:
    """In the order recorded: markers with their depth, or else depth alone, or else OpenNI's TF."""
    stamp = None
    try:
        with _opened(path) as reader:
            topic, kind = _chosen(reader, reading.topic)
            for capture in _READERS[kind](reader, topic):
                stamp = capture.stamp
                yield capture.scaled(UNITS[reading.unit or "m"])
    except Exception as error:  # Each storage and compression library raises its own kinds.
        place = "" if stamp is None else f"after the stamp {stamp:.3f}: "
        cause = "a part of it is too large for memory" if isinstance(error, MemoryError) else error
        raise ValueError(f"{place}{cause}") from error


def static_transforms(path: Path) -> list[Any]:
    with _opened(path) as reader:
        topics = {own.topic for own in reader.connections if own.topic.endswith("tf_static")}
        messages = _messages(reader, *topics) if topics else ()
        return [own for _, _, message in messages for own in message.transforms]


def _opened(path: Path) -> AnyReader:
    return AnyReader([path], default_typestore=get_typestore(Stores.ROS2_HUMBLE))


def _chosen(reader: AnyReader, wanted: str | None) -> tuple[str, str]:
    kinds = {c.topic: c.msgtype.rpartition("/")[2] for c in reader.connections}
    usable = sorted(topic for topic, kind in kinds.items() if kind in _READERS)
    if wanted is not None:
        found = [topic for topic in usable if topic.strip("/") == wanted.strip("/")]
    else:
        found = (
            [topic for topic in usable if topic.endswith(azure.SKELETON_TOPIC)]
            or [topic for topic in usable if kinds[topic] in _IMAGES and "depth" in topic]
            or [topic for topic in usable if topic.strip("/") == "tf"]
        )
    if len(found) != 1:
        raise ValueError(
            f"it has {len(found)} topics of {wanted or 'skeletons or depth'}; choose one with "
            f"--topic: {', '.join(usable) or 'there are no markers, images or transforms'}"
        )
    return found[0], kinds[found[0]]


def _messages(reader: AnyReader, *topics: str) -> Iterator[tuple[str, float, Any]]:
    marker = reader.typestore.fielddefs.get("visualization_msgs/msg/Marker", ([], []))
    wire = Wire(reader.is2, any(name == "texture" for name, _ in marker[1]))
    for connection, recorded, data in reader.messages(
        [c for c in reader.connections if c.topic in topics]
    ):
        kind = connection.msgtype
        yield (
            connection.topic,
            recorded * 1e-9,
            read_markers(data, wire) if kind.endswith(_MARKERS) else reader.deserialize(data, kind),
        )


def _marker_captures(reader: AnyReader, topic: str) -> Iterator[Capture]:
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


def _depth_captures(reader: AnyReader, topic: str) -> Iterator[Capture]:
    info_topic = images.info_topic(topic)
    if all(connection.topic != info_topic for connection in reader.connections):
        raise ValueError(f"it has {topic} without {info_topic}; record both")
    # The first image may come before its calibration.
    info = next((message for _, _, message in _messages(reader, info_topic)), None)
    for source, recorded, message in _messages(reader, topic, info_topic):
        if source == info_topic:
            info = message
        else:
            yield _depth_capture(message, info, topic, recorded, is_depth_only=True)


def _depth_capture(
    image: Any, info: Any, topic: str, recorded: float, is_depth_only: bool
) -> Capture:
    depth, header = images.depth_frame(image, info, topic), image.header
    stamp = images.stamp_seconds(header) or recorded
    return Capture(stamp, None, depth, header.frame_id or azure.FRAME, is_depth_only=is_depth_only)


def _tf_captures(reader: AnyReader, topic: str) -> Iterator[Capture]:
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
