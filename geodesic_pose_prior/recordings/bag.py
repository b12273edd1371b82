"""Reads a driver's skeletons and depth from a ROS 1 or ROS 2 bag."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from rosbags.highlevel import AnyReader
from rosbags.typesys import Stores, get_typestore

from ..drivers import azure, images
from ..drivers.capture import Capture
from ..storage import FileError


def bag_captures(path: Path, topic: str | None = None) -> Iterator[Capture]:
    """Skeletons and depth in the order recorded. `topic` chooses among several cameras."""
    try:
        with AnyReader([path], default_typestore=get_typestore(Stores.ROS2_HUMBLE)) as reader:
            yield from _captures(reader, *_topics(reader, topic))
    except Exception as error:  # Each storage and compression library raises its own kinds.
        raise FileError(f"cannot read the bag {path}: {error}") from error


def _topics(reader: AnyReader, wanted: str | None) -> tuple[str, str]:
    """The skeletons' topic and the depth's. Either may be one that the bag lacks."""
    arrays, pictures = (
        sorted({c.topic for c in reader.connections if c.msgtype.endswith(kind)})
        for kind in ("/MarkerArray", "/Image")
    )
    if wanted is not None:
        found = [topic for topic in arrays + pictures if topic.strip("/") == wanted.strip("/")]
    else:
        found = [topic for topic in arrays if topic.endswith(azure.SKELETON_TOPIC)]
        found = found or [topic for topic in pictures if "depth" in topic]
    if len(found) != 1:
        name = wanted or f"{azure.SKELETON_TOPIC} or depth"
        raise ValueError(
            f"it has {len(found)} topics called {name}; choose one with --topic: "
            + (", ".join(arrays + pictures) or "there are no markers or images")
        )
    if found[0] in pictures:
        return "", found[0]
    return found[0], found[0][: found[0].rfind("/") + 1] + azure.DEPTH_TOPIC


def _captures(reader: AnyReader, topic: str, depth_topic: str) -> Iterator[Capture]:
    info_topic = images.info_topic(depth_topic)
    wanted = [c for c in reader.connections if c.topic in (topic, depth_topic, info_topic)]
    info: Any = None
    delay, frame = 0.0, azure.FRAME
    # Empty arrays have no header, so they borrow the delay and frame of the nearest real one.
    skeletons = [c for c in wanted if c.topic == topic]
    for connection, recorded, data in reader.messages(skeletons) if skeletons else ():
        first: Any = reader.deserialize(data, connection.msgtype)
        if first.markers:
            delay = recorded * 1e-9 - images.stamp_seconds(first.markers[0].header)
            break
    for connection, recorded, data in reader.messages(wanted):
        message: Any = reader.deserialize(data, connection.msgtype)
        if connection.topic == info_topic:
            info = message
        elif connection.topic == topic:
            if message.markers:
                header = message.markers[0].header
                delay, frame = recorded * 1e-9 - images.stamp_seconds(header), header.frame_id
            yield Capture(
                recorded * 1e-9 - delay, azure.group_markers(message.markers), frame=frame
            )
        elif info is not None:
            depth, header = images.depth_frame(message, info), message.header
            yield Capture(images.stamp_seconds(header), depth=depth, frame=header.frame_id)
