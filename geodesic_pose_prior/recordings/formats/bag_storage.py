"""A bag's raw messages, also from one that was never closed, with a limit on what is unpacked."""

import bz2
import io
import os
import re
import struct
import sys
from collections.abc import Container, Iterator
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import lz4.frame
from rosbags import rosbag1, rosbag2
from rosbags.rosbag1 import reader as rosbag1_reader
from rosbags.rosbag2 import storage_mcap

from ..reading import note

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

MAX_CHUNK_BYTES = 256 << 20
_UNPACKERS: dict[str, Any] = {
    "bz2": bz2.BZ2Decompressor,
    "lz4": lz4.frame.LZ4FrameDecompressor,
    "zstd": zstd.ZstdDecompressor,
}
_ROS1_MAGIC, _MCAP_MAGIC = b"#ROSBAG V2.0\n", b"\x89MCAP0\r\n"
_ROS1_MESSAGE, _ROS1_CHUNK, _ROS1_CONNECTION = b"\x02", b"\x05", b"\x07"
_MCAP_SCHEMA, _MCAP_CHANNEL, _MCAP_MESSAGE, _MCAP_CHUNK = 3, 4, 5, 6
_TOO_LARGE = f"a part of it unpacks to more than the limit of {MAX_CHUNK_BYTES >> 20} MiB"


class Recorded(NamedTuple):
    """`kind` is the type's name without its package."""

    topic: str
    kind: str
    seconds: float
    data: bytes


class Bag(ExitStack):
    """`kinds` has each topic's type, without its package."""

    def __init__(self, path: Path) -> None:
        super().__init__()
        self.is_ros2 = path.suffix.lower() not in (".bag", ".active")
        is_listed = not path.is_dir() or (path / "metadata.yaml").exists()
        self._parts = [self._opened(own) for own in ([path] if is_listed else _numbered(path))]
        self.kinds: dict[str, str] = {}
        for part in self._parts:
            if isinstance(part, Path):
                self.kinds |= {own.topic: own.kind for own in _salvaged(part)}
            else:
                self.kinds |= {own.topic: _kind(own.msgtype) for own in part.connections}

    def messages(self, topics: Container[str]) -> Iterator[Recorded]:
        for part in self._parts:
            if isinstance(part, Path):
                yield from (own for own in _salvaged(part) if own.topic in topics)
            elif wanted := [own for own in part.connections if own.topic in topics]:
                for own, nanoseconds, data in part.messages(wanted):
                    yield Recorded(own.topic, _kind(own.msgtype), 1e-9 * nanoseconds, data)

    def _opened(self, path: Path) -> Any:
        """A reader, or the path of a file that has no index."""
        try:
            return self.enter_context((rosbag2 if self.is_ros2 else rosbag1).Reader(path))
        except (rosbag1.ReaderError, rosbag2.ReaderError):
            if path.is_dir() or next(_salvaged(path), None) is None:
                raise
        note(f"{path.name} was never closed, and is read as far as it goes")
        return path


def _unpacked(compression: str, data: bytes, _: int = 0) -> bytes:
    if compression in ("", "none"):
        return data
    if (
        len(raw := _UNPACKERS[compression]().decompress(data, MAX_CHUNK_BYTES + 1))
        > MAX_CHUNK_BYTES
    ):
        raise ValueError(_TOO_LARGE)
    return bytes(raw)


# rosbags itself unpacks without limit.
rosbag1_reader.decompressors |= {name: partial(_unpacked, name) for name in ("bz2", "lz4")}
storage_mcap.DECOMPRESSORS |= {name: partial(_unpacked, name) for name in ("lz4", "zstd")}


def _numbered(folder: Path) -> list[Path]:
    files = {
        int(m[1]): own
        for own in folder.iterdir()
        if (m := re.search(r"_(\d+)\.(db3|mcap)$", own.name))
    }
    return [files[number] for number in sorted(files)]


def _kind(type_name: str) -> str:
    return type_name.rpartition("/")[2]


def _salvaged(path: Path) -> Iterator[Recorded]:
    """In the file's order, up to the first record that is cut off."""
    with (
        path.open("rb") as file,
        suppress(EOFError, LookupError, struct.error, OSError, RuntimeError, zstd.ZstdError),
    ):
        if file.read(len(_ROS1_MAGIC)) == _ROS1_MAGIC:
            yield from _ros1_records(file, {})
        elif file.seek(0, os.SEEK_SET) == 0 and file.read(len(_MCAP_MAGIC)) == _MCAP_MAGIC:
            yield from _mcap_records(file, {}, {})


def _sized(file: BinaryIO, size_bytes: int = 4, may_be_cut: bool = False) -> bytes:
    prefix = file.read(size_bytes)
    if len(prefix) < size_bytes or (size := int.from_bytes(prefix, "little")) > MAX_CHUNK_BYTES:
        raise EOFError
    if len(data := file.read(size)) < size and not may_be_cut:
        raise EOFError
    return data


def _fields(header: bytes) -> dict[bytes, bytes]:
    file, fields = io.BytesIO(header), {}
    while file.tell() < len(header):
        name, _, fields[name] = _sized(file).partition(b"=")
    return fields


def _ros1_records(file: BinaryIO, topics: dict[bytes, tuple[str, str]]) -> Iterator[Recorded]:
    while True:
        header = _fields(_sized(file))
        data = _sized(file, may_be_cut=header[b"op"] == _ROS1_CHUNK)
        if header[b"op"] == _ROS1_CHUNK:
            with suppress(EOFError):
                yield from _ros1_records(
                    io.BytesIO(_unpacked(header[b"compression"].decode(), data)), topics
                )
        elif header[b"op"] == _ROS1_CONNECTION:
            topics[header[b"conn"]] = (
                header[b"topic"].decode(),
                _kind(_fields(data)[b"type"].decode()),
            )
        elif header[b"op"] == _ROS1_MESSAGE:
            sec, nanosec = struct.unpack("<II", header[b"time"])
            yield Recorded(*topics[header[b"conn"]], sec + 1e-9 * nanosec, data)


def _mcap_records(
    file: BinaryIO, kinds: dict[bytes, str], topics: dict[bytes, tuple[str, str]]
) -> Iterator[Recorded]:
    while code := file.read(1):
        record = io.BytesIO(_sized(file, 8, may_be_cut=code[0] == _MCAP_CHUNK))
        if code[0] == _MCAP_CHUNK:
            record.seek(28)  # Past its times, size and checksum.
            chunk = _unpacked(_sized(record).decode(), _sized(record, 8, may_be_cut=True))
            yield from _mcap_records(io.BytesIO(chunk), kinds, topics)
        elif code[0] == _MCAP_SCHEMA:
            id = record.read(2)
            kinds[id] = _kind(_sized(record).decode())
        elif code[0] == _MCAP_CHANNEL:
            id, schema = record.read(2), record.read(2)
            topics[id] = _sized(record).decode(), kinds.get(schema, "")
        elif code[0] == _MCAP_MESSAGE:
            id, _, nanoseconds, _ = struct.unpack("<2sIQQ", record.read(22))
            yield Recorded(*topics[id], 1e-9 * nanoseconds, record.read())
