"""Reads a driver's skeletons and depth from a ROS 1 or ROS 2 bag."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from rosbags.highlevel import AnyReader
from rosbags.typesys import Stores, get_typestore

from ..body.level import OPTICAL_UP, level_rotation
from ..drivers import azure, images, openni
from ..drivers.capture import Capture
from ..drivers.marker_array import Wire, read_markers
from .reading import UNITS, Reading

_MARKERS = "MarkerArray"
_IMAGES = ("Image", "CompressedImage")
_LINK_TO_OPTICAL = level_rotation(OPTICAL_UP)


def bag_captures(path: Path, reading: Reading) -> Iterator[Capture]:
    """In the order recorded: markers with their depth, or else depth alone, or else OpenNI's TF."""
    stamp = None
    try:
        with AnyReader([path], default_typestore=get_typestore(Stores.ROS2_HUMBLE)) as reader:
            topic, kind = _chosen(reader, reading.topic)
            for capture in _READERS[kind](reader, topic):
                stamp = capture.stamp
                yield capture.scaled(UNITS[reading.unit or "m"])
    except Exception as error:  # Each storage and compression library raises its own kinds.
        place = "" if stamp is None else f"after the stamp {stamp:.3f}: "
        cause = "a part of it is too large for memory" if isinstance(error, MemoryError) else error
        raise ValueError(f"{place}{cause}") from error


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
    delays = (t - markers.seconds for _, t, markers in _messages(reader, topic) if len(markers.ids))
    delay, frame, info = next(delays, 0.0), azure.FRAME, None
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

    def frames() -> Iterator[openni.Frame | None]:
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
