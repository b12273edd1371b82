"""`skeletons` and `people`: point clouds with one point a joint."""

import array
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from numpy.lib.recfunctions import structured_to_unstructured
from sensor_msgs.msg import PointCloud2, PointField
from std_msgs.msg import Header

from ..arrays import Array
from ..body.joints import MAX_COORDINATE, Evidence, Skeleton
from ..body.level import level_rotation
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
_TYPES = {PointField.FLOAT32: "<f4", PointField.INT32: "<i4"}


class _Layout:
    """Floats first, then integers: the first is the owner's id, and the second the joint."""

    def __init__(self, floats: list[str], integers: list[str]) -> None:
        self.floats, self.integers = floats, integers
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
        integers[..., 1] = np.arange(15)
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
        kind = _point_type((*self.floats, *self.integers), fields, cloud.point_step)
        points = np.frombuffer(cloud.data, kind)
        with np.errstate(invalid="ignore"):  # A signalling NaN is just another NaN.
            floats = structured_to_unstructured(points[self.floats], float)
        integers = structured_to_unstructured(points[self.integers], int)
        if ((integers[:, 1] < 0) | (integers[:, 1] > 14)).any():
            raise ValueError("the cloud has joint numbers outside 0 to 14")
        owners = {owner: row for row, owner in enumerate(dict.fromkeys(integers[:, 0].tolist()))}
        places = [owners[owner] for owner in integers[:, 0].tolist()], integers[:, 1]
        all_floats = np.full((len(owners), 15, len(self.floats)), np.nan)
        all_integers = np.zeros((len(owners), 15, len(self.integers)), int)
        all_floats[places], all_integers[places] = floats, integers
        all_integers[..., 0] = np.reshape(list(owners), (-1, 1))
        return all_floats, all_integers


@lru_cache(maxsize=8)
def _point_type(
    names: tuple[str, ...], fields: tuple[tuple[str, int, int], ...], step: int
) -> np.dtype:
    usable = {name: (_TYPES[kind], offset) for name, offset, kind in fields if kind in _TYPES}
    if missing := [name for name in names if name not in usable or usable[name][1] + 4 > step]:
        raise ValueError(f"the cloud lacks the 32-bit fields {', '.join(missing)}")
    formats, offsets = zip(*(usable[name] for name in names), strict=True)
    return np.dtype({"names": names, "formats": formats, "offsets": offsets, "itemsize": step})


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
    floats[..., 9:12], floats[..., 18:] = up, camera
    for row, person in enumerate(people):
        floats[row, :, :9] = np.hstack([person.joints, person.velocity, person.at_horizon])
        floats[row, :, 12:18] = person.covariance[:, _UPPER[0], _UPPER[1]]
        integers[row, :, 0], integers[row, :, 3] = person.id, person.is_operator
        integers[row, :, 2] = (person.status[:, None] == STATUSES).argmax(axis=1)
    return _PEOPLE.encode(header, table)


def decode_people(cloud: PointCloud2) -> list[Person]:
    """The people of a `people` message."""
    return decode_scene(cloud)[0]


def decode_scene(cloud: PointCloud2) -> tuple[list[Person], Array, Array]:
    """The people, up, and where the camera is. Those two are zero when there is nobody."""
    all_floats, all_integers = _PEOPLE.decode(cloud)
    codes = all_integers[..., 2]
    if not (np.abs(all_floats) < MAX_COORDINATE).all() or ((codes < 0) | (codes > 2)).any():
        raise ValueError("a person has missing joints, or numbers that are out of range")
    people = [
        Person(
            int(integers[0, 0]), floats[:, :3], floats[:, 3:6], floats[:, 12 + _SYMMETRIC],
            STATUSES[integers[:, 2]], bool(integers[0, 3]), floats[:, 6:9],
        )
        for floats, integers in zip(all_floats, all_integers, strict=True)
    ]  # fmt: skip
    if not people:
        return people, np.zeros(3), np.zeros(3)
    return people, level_rotation(all_floats[0, 0, 9:12])[2], all_floats[0, 0, 18:]
