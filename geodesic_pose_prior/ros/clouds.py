"""`skeletons` and `people`: point clouds with one point a joint."""

import array
import math
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from sensor_msgs.msg import PointCloud2, PointField
from std_msgs.msg import Header

from ..arrays import Array
from ..body.joints import MAX_COORDINATE, Evidence, Skeleton
from ..compiled import kernel
from ..tracking.person import STATUSES, Person

MAX_POINTS = 15 * 64

_XYZ = ["x", "y", "z"]
_UPPER = np.triu_indices(3)
_SYMMETRIC = np.array([[0, 1, 2], [1, 3, 4], [2, 4, 5]])
_PERSON_FLOATS = [
    *_XYZ,
    *(f"{prefix}{axis}" for prefix in ("v", "forecast_", "up_") for axis in _XYZ),
    *(f"cov_{_XYZ[row]}{_XYZ[column]}" for row, column in zip(*_UPPER, strict=True)),
    *(f"camera_{axis}" for axis in _XYZ),
]
_JOINT_NUMBERS = np.arange(15)
_CODES = {status: code for code, status in enumerate(STATUSES.tolist())}


class _Layout:
    """Floats first, then integers: the first is the owner's id, and the second the joint."""

    def __init__(self, floats: list[str], integers: list[str]) -> None:
        self.floats, self._names = floats, (*floats, *integers)
        kinds = [PointField.FLOAT32] * len(floats) + [PointField.INT32] * len(integers)
        self._fields = [
            PointField(name=name, offset=4 * index, datatype=kind, count=1)
            for index, (name, kind) in enumerate(zip(floats + integers, kinds, strict=True))
        ]

    def blank(self, count: int) -> tuple[Array, Array, Array]:
        """A table (count, 15, fields), and views of its floats and of its integers."""
        table = np.zeros((count, 15, len(self._fields)), "<f4")
        floats = table[..., : len(self.floats)]
        integers = table.view("<i4")[..., len(self.floats) :]
        integers[..., 1] = _JOINT_NUMBERS
        return table, floats, integers

    def encode(self, header: Header, points: Array) -> PointCloud2:
        step = 4 * len(self._fields)
        return PointCloud2(
            header=header, height=1, width=points.nbytes // step, fields=self._fields,
            point_step=step, row_step=points.nbytes, is_dense=True,
            data=array.array("B", points.tobytes()),
        )  # fmt: skip

    def decode(self, cloud: PointCloud2) -> tuple[Array, Array]:
        """Floats and integers (owners, 15, fields). Joints without a point are NaN and 0."""
        count = cloud.width * cloud.height
        if count > MAX_POINTS:
            raise ValueError(f"the cloud has {count} points; the limit is {MAX_POINTS}")
        if len(cloud.data) != count * cloud.point_step or cloud.is_bigendian:
            raise ValueError("the cloud's data is big-endian, or does not fit its size")
        fields = tuple((field.name, field.offset, field.datatype) for field in cloud.fields)
        offsets, is_float = _places(self._names, fields, cloud.point_step)
        data = np.frombuffer(cloud.data, np.uint8)
        return _by_owner(data, count, cloud.point_step, offsets, is_float, len(self.floats))


@lru_cache(maxsize=8)
def _places(
    names: tuple[str, ...], fields: tuple[tuple[str, int, int], ...], step: int
) -> tuple[Array, Array]:
    """Each name's offset in a point, and whether it is a float."""
    usable = {
        name: (offset, kind == PointField.FLOAT32)
        for name, offset, kind in fields
        if kind in (PointField.FLOAT32, PointField.INT32) and offset + 4 <= step
    }
    if missing := [name for name in names if name not in usable]:
        raise ValueError(f"the cloud lacks the 32-bit fields {', '.join(missing)}")
    offsets, is_float = zip(*(usable[name] for name in names), strict=True)
    return np.array(offsets), np.array(is_float)


@kernel
def _by_owner(
    data: Array, count: int, step: int, offsets: Array, is_float: Array, n_floats: int
) -> tuple[Array, Array]:
    points, word = np.empty((count, len(offsets))), np.empty(4, np.uint8)
    as_float, as_integer = word.view(np.float32), word.view(np.int32)
    rows, firsts, owners = np.zeros(count, np.int64), np.empty(count), 0
    for point in range(count):
        for field in range(len(offsets)):
            for place in range(4):
                word[place] = data[point * step + offsets[field] + place]
            points[point, field] = as_float[0] if is_float[field] else as_integer[0]
        if not 0 <= points[point, n_floats + 1] < 15:
            raise ValueError("the cloud has joint numbers outside 0 to 14")
        firsts[owners] = points[point, n_floats]
        while firsts[rows[point]] != points[point, n_floats] and rows[point] < owners:
            rows[point] += 1
        owners += rows[point] == owners
    floats = np.full((owners, 15, n_floats), np.nan)
    integers = np.zeros((owners, 15, len(offsets) - n_floats), np.int64)
    for point in range(count):
        row, joint = rows[point], int(points[point, n_floats + 1])
        for field in range(len(offsets)):
            if field < n_floats:
                floats[row, joint, field] = points[point, field]
            else:
                integers[row, joint, field - n_floats] = points[point, field]
        integers[row, 0, 0] = firsts[row]
    return floats, integers


_SKELETONS = _Layout([*_XYZ, "confidence"], ["body", "joint", "evidence"])
_PEOPLE = _Layout(_PERSON_FLOATS, ["person", "joint", "status", "is_operator"])


def encode_skeletons(header: Header, skeletons: Sequence[Skeleton]) -> PointCloud2:
    """Joints that were not reported get no point, so the cloud holds no NaN."""
    table, floats, integers = _SKELETONS.blank(len(skeletons))
    for row, skeleton in enumerate(skeletons):
        floats[row, :, :3], floats[row, :, 3] = skeleton.joints, skeleton.confidence
        integers[row, :, 0], integers[row, :, 2] = skeleton.id, skeleton.evidence
    return _SKELETONS.encode(header, table[~np.isnan(floats[..., 0])])


def decode_skeletons(cloud: PointCloud2) -> list[Skeleton]:
    """The bodies of a `skeletons` message."""
    return [
        Skeleton(integers[0, 0], floats[:, :3], floats[:, 3], integers[:, 2] % len(Evidence))
        for floats, integers in zip(*_SKELETONS.decode(cloud), strict=True)
    ]


def encode_people(
    header: Header, people: Sequence[Person], up: Array, camera: Array
) -> PointCloud2:
    table, floats, integers = _PEOPLE.blank(len(people))
    for row, person in enumerate(people):
        floats[row, :, 9:12], floats[row, :, 18:] = up, camera
        floats[row, :, :3], floats[row, :, 3:6] = person.joints, person.velocity
        floats[row, :, 6:9] = person.at_horizon
        floats[row, :, 12:18] = person.covariance[:, _UPPER[0], _UPPER[1]]
        integers[row, :, 0], integers[row, :, 3] = person.id, person.is_operator
        integers[row, :, 2] = [_CODES[status] for status in person.status.tolist()]
    return _PEOPLE.encode(header, table)


def decode_people(cloud: PointCloud2) -> list[Person]:
    """The people of a `people` message."""
    return decode_scene(cloud)[0]


def decode_scene(cloud: PointCloud2) -> tuple[list[Person], Array, Array]:
    """The people, up, and where the camera is. Those two are zero when there is nobody."""
    all_floats, all_integers = _PEOPLE.decode(cloud)
    if not len(all_floats):
        return [], np.zeros(3), np.zeros(3)
    codes, up = set(all_integers[..., 2].ravel().tolist()), all_floats[0, 0, 9:12]
    length = math.hypot(*up.tolist())
    if not (np.abs(all_floats).max() < MAX_COORDINATE and codes <= {0, 1, 2} and length > 1e-9):
        raise ValueError("a person has missing joints, or numbers that are out of range")
    people = [
        Person(
            int(integers[0, 0]), floats[:, :3], floats[:, 3:6], floats[:, 12 + _SYMMETRIC],
            STATUSES[integers[:, 2]], bool(integers[0, 3]), floats[:, 6:9],
        )
        for floats, integers in zip(all_floats, all_integers, strict=True)
    ]  # fmt: skip
    return people, up / length, all_floats[0, 0, 18:]
