"""Finds the stamps, ids and positions in a serialised `visualization_msgs/MarkerArray`.

A driver sends 32 markers a person. Unpacking each into a dozen objects, as ROS and bag libraries
do, takes ten times as long as tracking that person.
"""

import struct
from typing import NamedTuple

import numpy as np

from ..common.arrays import Array
from ..common.jit import kernel, subkernel

_LITTLE_ENDIAN_CDR = b"\x00\x01"
_POSE_TO_LOCK_BYTES = 105  # A marker's pose, scale, colour, lifetime and lock.
_STAMP, _ID, _POINT = map(np.dtype, ("S8", "<i4", "V24"))  # A point is three doubles.


class Wire(NamedTuple):
    """ROS 2 aligns its fields, and since Humble a marker has a texture."""

    is_ros2: bool = True
    has_texture: bool = True


class Markers(NamedTuple):
    """The stamp and frame are the first marker's; zero and empty if there is none."""

    stamp: tuple[int, int]  # Seconds and nanoseconds.
    frame: str
    ids: Array
    positions: Array

    @property
    def seconds(self) -> float:
        return self.stamp[0] + self.stamp[1] * 1e-9


LIVE = Wire()
_NONE = Markers((0, 0), "", np.empty(0, np.int32), np.empty((0, 3)))


def read_markers(data: bytes, wire: Wire = LIVE) -> Markers:
    places = _places(data, wire)
    if not len(places):
        return _NONE
    sec, nanosec, length = struct.unpack_from("<iII", data, start := int(places[0, 0]))
    frame = bytes(data[start + 12 : start + 12 + length]).rstrip(b"\0").decode()
    ids, positions = _items(data, _ID)[places[:, 1]], _items(data, _POINT)[places[:, 2]]
    return Markers((sec, nanosec), frame, ids, positions.view("<f8").reshape(-1, 3))


class Template:
    """A message that is used again for others of as many markers, in the same frame."""

    def __init__(self, data: bytes, wire: Wire) -> None:
        self._data, self._places = bytearray(data), tuple(_places(data, wire).T.copy())
        self._views = [_items(self._data, kind) for kind in (_STAMP, _ID, _POINT)]

    def filled(self, stamp: tuple[int, int], ids: Array, positions: Array) -> bytes:
        points = np.ascontiguousarray(positions, "<f8").view(_POINT)[:, 0]
        values = struct.pack("<iI", *stamp), ids, points
        for view, places, value in zip(self._views, self._places, values, strict=True):
            view[places] = value
        return bytes(self._data)


def _items(data: bytes | bytearray, kind: np.dtype) -> Array:
    """A view with an item that begins at each byte."""
    return np.ndarray(max(len(data) - kind.itemsize + 1, 0), kind, data, strides=(1,))


def _places(data: bytes, wire: Wire) -> Array:
    if wire.is_ros2 and data[:2] != _LITTLE_ENDIAN_CDR:
        raise ValueError("the markers are not in little-endian CDR")
    places, end = _walk(np.frombuffer(bytes(data), np.uint8), *wire)
    if end > len(data):
        raise ValueError("the markers are cut off or damaged")
    return places


@kernel
def _walk(data: Array, is_ros2: bool, has_texture: bool) -> tuple[Array, int]:
    """Where each marker's stamp, id and position begin, and where the last marker ends."""
    at, count = _length(data, 4 * is_ros2, is_ros2)
    places = np.zeros((min(count, len(data) // _POSE_TO_LOCK_BYTES + 1), 3), np.int64)
    for marker in range(len(places)):
        places[marker, 0] = at = _aligned(at, 4, is_ros2) + 4 * (not is_ros2)
        at = _skip(data, _skip(data, at + 8, 1, is_ros2), 1, is_ros2)  # The frame and namespace.
        places[marker, 1] = at = _aligned(at, 4, is_ros2)
        places[marker, 2] = at = _aligned(at + 12, 8, is_ros2)
        # Then the points, and their colours.
        at = _skip(data, _skip(data, at + _POSE_TO_LOCK_BYTES, 24, is_ros2), 16, is_ros2)
        if has_texture:
            at = _aligned(_skip(data, at, 1, is_ros2), 4, is_ros2) + 8
            for size in (1, 1, 1, 8):  # The image's frame, format and data, and its coordinates.
                at = _skip(data, at, size, is_ros2)
            at = _skip(data, _skip(data, at, 1, is_ros2), 1, is_ros2)  # A mesh file's two parts.
        at = _skip(data, _skip(data, at, 1, is_ros2), 1, is_ros2)  # The text, and the mesh's name.
        at += 1
    return places, at


@subkernel
def _skip(data: Array, at: int, size: int, is_ros2: bool) -> int:
    """Past a sequence or text whose items have `size` bytes. Only points hold doubles."""
    at, count = _length(data, at, is_ros2)
    return _aligned(at, 8, is_ros2 and size == 24 and count > 0) + count * size


@subkernel
def _length(data: Array, at: int, is_ros2: bool) -> tuple[int, int]:
    at, count = _aligned(at, 4, is_ros2), 0
    if at + 4 <= len(data):
        for place in range(4):
            count += data[at + place] * 256**place
    return at + 4, count


@subkernel
def _aligned(at: int, size: int, is_aligned: bool) -> int:
    """CDR counts from the end of its four-byte preamble."""
    return at + (4 - at) % size if is_aligned else at
