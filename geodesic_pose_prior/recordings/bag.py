"""Reads the Azure Kinect driver's topics from a ROS 1 or ROS 2 bag."""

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
            yield from _captures(reader, _skeleton_topic(reader, topic))
    except Exception as error:  # Each storage and compression library raises its own kinds.
        raise FileError(f"cannot read the bag {path}: {error}") from error


def _skeleton_topic(reader: AnyReader, wanted: str | None) -> str:
    arrays = sorted({c.topic for c in reader.connections if c.msgtype.endswith("/MarkerArray")})
    if wanted is None:
        found = [topic for topic in arrays if topic.endswith(azure.SKELETON_TOPIC)]
    else:
        found = [topic for topic in arrays if topic.strip("/") == wanted.strip("/")]
    if len(found) != 1:
        raise ValueError(
            f"it has {len(found)} topics called {wanted or azure.SKELETON_TOPIC}; choose one of "
            f"its MarkerArray topics with --topic: {', '.join(arrays) or 'there are none'}"
        )
    return found[0]


def _captures(reader: AnyReader, topic: str) -> Iterator[Capture]:
    prefix = topic[: topic.rfind("/") + 1]
    depth_topic, info_topic = prefix + azure.DEPTH_TOPIC, prefix + azure.CAMERA_INFO_TOPIC
    wanted = [c for c in reader.connections if c.topic in (topic, depth_topic, info_topic)]
    info: Any = None
    delay, frame = 0.0, azure.FRAME
    # Empty arrays have no header, so they borrow the delay and frame of the nearest real one.
    for connection, recorded, data in reader.messages([c for c in wanted if c.topic == topic]):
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
