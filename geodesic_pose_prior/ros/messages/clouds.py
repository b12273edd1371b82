"""`skeletons` and `people`: point clouds with one point a joint."""

import array
import math
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from sensor_msgs.msg import PointCloud2, PointField
from std_msgs.msg import Header

from ...body.joints import MAX_COORDINATE_M, Evidence, Skeleton
from ...body.person import STATUSES, Person
from ...common.arrays import Array

MAX_POINTS = 15 * 64

_UPPER = np.triu_indices(3)
_SYMMETRIC = np.array([[0, 1, 2], [1, 3, 4], [2, 4, 5]])
_JOINT_NUMBERS = np.arange(15)
_STATUS_CODES = {status: code for code, status in enumerate(STATUSES.tolist())}
_FLOOR_FIELDS = "floor_x floor_y floor_z floor_offset"
_COURSE_FIELDS = "course_x course_y course_z " + " ".join(
    f"course_{own}" for own in ("xx", "xy", "xz", "yy", "yz", "zz")
)
_OPTIONAL = {"is_static", "is_signalling", *_FLOOR_FIELDS.split(), *_COURSE_FIELDS.split()}
_COURSE_FROM_FIELDS = np.vstack([range(3), 3 + _SYMMETRIC])
_FIELDS_FROM_COURSE = np.unique(_COURSE_FROM_FIELDS, return_index=True)[1]
_NUMBER_TYPES = {PointField.FLOAT32: "<f4", PointField.INT32: "<i4"}


class Company(NamedTuple):
    """A `people` message. With nobody in it, it says nothing of the rest."""

    people: list[Person]
    up: Array
    camera: Array
    floor: Array | None


class _Layout:
    """A point as a record. Each of `floats` is a group of fields; an owner's id comes next."""

    def __init__(self, floats: dict[str, str], integers: str) -> None:
        self.record = np.dtype(
            [(group, "<f4", (len(names.split()),)) for group, names in floats.items()]
            + [(name, "<i4") for name in integers.split()]
        )
        kinds = dict.fromkeys(" ".join(floats.values()).split(), PointField.FLOAT32)
        kinds |= dict.fromkeys(integers.split(), PointField.INT32)
        self._flat = np.dtype([(name, _NUMBER_TYPES[kind]) for name, kind in kinds.items()])
        self._fields = [
            PointField(name=name, offset=4 * index, datatype=kind, count=1)
            for index, (name, kind) in enumerate(kinds.items())
        ]
        self._owner, self._blank = integers.split()[0], np.zeros(15, self.record)
        for group in floats:
            self._blank[group] = np.nan
        self._blank["joint"] = _JOINT_NUMBERS

    def blank(self, count: int) -> Array:
        """(count, 15) points with no content."""
        return np.frombuffer(bytearray(self._blank.tobytes() * count), self.record).reshape(-1, 15)

    def encode(self, header: Header, points: Array, n_fields: int | None = None) -> PointCloud2:
        size = {"width": points.size, "point_step": points.itemsize, "row_step": points.nbytes}
        data = array.array("B", points.tobytes())
        return PointCloud2(
            header=header,
            height=1,
            fields=self._fields[:n_fields],
            is_dense=True,
            data=data,
            **size,
        )

    def decode(self, cloud: PointCloud2) -> tuple[list[int], Array]:
        """The owners in order, and their points (owners, 15). A joint without one is blank."""
        count = cloud.width * cloud.height
        if count > MAX_POINTS:
            raise ValueError(f"the cloud has {count} points; the limit is {MAX_POINTS}")
        if len(cloud.data) != count * cloud.point_step or cloud.is_bigendian:
            raise ValueError("the cloud's data is big-endian, or does not fit its size")
        fields = tuple((field.name, field.offset, field.datatype) for field in cloud.fields)
        points = np.frombuffer(cloud.data, _as_sent(self._flat, fields, cloud.point_step))
        if points.dtype != self._flat:
            sent, points = points, np.zeros(count, self._flat)
            with np.errstate(invalid="ignore"):
                points[list(sent.dtype.names or ())] = sent
        owners, joints = points[self._owner].tolist(), points["joint"].tolist()
        if not 0 <= min(joints, default=0) <= max(joints, default=0) < 15:
            raise ValueError("the cloud has joint numbers outside 0 to 14")
        rows = {owner: row for row, owner in enumerate(dict.fromkeys(owners))}
        table, whole = self.blank(len(rows)), f"V{self.record.itemsize}"  # Bytes copy sooner.
        table.view(whole)[[rows[owner] for owner in owners], joints] = points.view(whole)
        return [*rows], table


@lru_cache(maxsize=8)
def _as_sent(wanted: np.dtype, fields: tuple[tuple[str, int, int], ...], step: int) -> np.dtype:
    """The `wanted` fields, where a cloud has them."""
    usable = {
        n: (_NUMBER_TYPES[k], at) for n, at, k in fields if k in _NUMBER_TYPES and at + 4 <= step
    }
    names = [name for name in wanted.names or () if name in usable or name not in _OPTIONAL]
    if missing := [name for name in names if name not in usable]:
        raise ValueError(f"the cloud lacks the 32-bit fields {', '.join(missing)}")
    formats, offsets = zip(*map(usable.__getitem__, names), strict=True)
    sent = np.dtype({"names": names, "formats": formats, "offsets": offsets, "itemsize": step})
    return wanted if sent == wanted else sent


_SKELETONS = _Layout(
    {"position": "x y z", "confidence": "confidence"}, "body joint evidence is_static"
)
_PEOPLE = _Layout(
    {
        "position": "x y z",
        "velocity": "vx vy vz",
        "forecast": "forecast_x forecast_y forecast_z",
        "up": "up_x up_y up_z",
        "covariance": "cov_xx cov_xy cov_xz cov_yy cov_yz cov_zz",
        "camera": "camera_x camera_y camera_z",
        "floor": _FLOOR_FIELDS,
        "course": _COURSE_FIELDS,
    },
    "person joint status is_operator is_signalling",
)


def plain_cloud(header: Header, points: Array) -> PointCloud2:
    """Only x, y and z, as costmaps and RViz read them."""
    return _SKELETONS.encode(header, np.ascontiguousarray(points, "<f4").view("V12"), n_fields=3)


def encode_skeletons(header: Header, skeletons: Sequence[Skeleton]) -> PointCloud2:
    """Joints that were not reported get no point, so the cloud holds no NaN."""
    table = _SKELETONS.blank(len(skeletons))
    for points, body in zip(table, skeletons, strict=True):
        points["position"], points["confidence"] = body.joints, body.confidence[:, None]
        points["body"], points["evidence"], points["is_static"] = (
            body.id,
            body.evidence,
            body.is_static,
        )
    return _SKELETONS.encode(header, table[~np.isnan(table["position"][..., 0])])


def decode_skeletons(cloud: PointCloud2) -> list[Skeleton]:
    """The bodies of a `skeletons` message."""
    ids, table = _SKELETONS.decode(cloud)
    confidence, evidence = table["confidence"][..., 0], table["evidence"] % len(Evidence)
    is_static = map(any, table["is_static"].tolist())
    with np.errstate(invalid="ignore"):  # A signalling NaN is just another NaN.
        return list(map(Skeleton, ids, table["position"], confidence, evidence, is_static))


def encode_people(header: Header, scene: Company) -> PointCloud2:
    people, up, camera, floor = scene
    table = _PEOPLE.blank(len(people))
    table["up"], table["camera"], table["floor"] = up, camera, 0 if floor is None else floor
    for points, person in zip(table, people, strict=True):
        points["position"], points["velocity"] = person.joints, person.velocity
        points["forecast"], points["course"] = (
            person.at_horizon,
            person.course.take(_FIELDS_FROM_COURSE),
        )
        points["covariance"] = person.covariance[:, _UPPER[0], _UPPER[1]]
        points["person"], points["is_operator"] = person.id, person.is_operator
        points["is_signalling"] = person.is_signalling
        points["status"] = [_STATUS_CODES[status] for status in person.status.tolist()]
    return _PEOPLE.encode(header, table)


def decode_people(cloud: PointCloud2) -> list[Person]:
    """The people of a `people` message."""
    return decode_scene(cloud).people


def decode_scene(cloud: PointCloud2) -> Company:
    ids, table = _PEOPLE.decode(cloud)
    if not ids:
        return Company([], np.zeros(3), np.zeros(3), None)
    groups = "position", "velocity", "forecast", "covariance", "up", "camera", "course"
    is_sound = all((np.abs(table[group]) < MAX_COORDINATE_M).all() for group in groups)
    length, codes = math.hypot(*table["up"][0, 0].tolist()), set(table["status"].ravel().tolist())
    if not (is_sound and length > 1e-9 and codes <= {*_STATUS_CODES.values()}):
        raise ValueError("a person has missing joints, or numbers that are out of range")
    joints, velocity, forecast, upper, up, camera, course = (
        table[own].astype(float) for own in groups
    )
    is_operator, signals = (map(bool, table[own][:, 0]) for own in ("is_operator", "is_signalling"))
    covariance, course = upper[..., _SYMMETRIC], course[:, 0, _COURSE_FROM_FIELDS]
    states = joints, velocity, covariance, STATUSES[table["status"]]
    people = map(Person, ids, *states, is_operator, forecast, course, signals)
    plane = table["floor"][0, 0].tolist()
    is_plane = abs(math.hypot(*plane[:3]) - 1) < 0.01 and abs(plane[3]) < MAX_COORDINATE_M
    return Company(
        list(people), up[0, 0] / length, camera[0, 0], np.array(plane) if is_plane else None
    )
