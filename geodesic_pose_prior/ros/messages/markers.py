"""Markers for RViz."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from builtin_interfaces.msg import Duration
from geometry_msgs.msg import Vector3
from rclpy.node import Node
from std_msgs.msg import ColorRGBA, Header
from visualization_msgs.msg import Marker, MarkerArray

from ...body.joints import HEAD, LINKS, TRUSTED, Skeleton
from ...body.orientation import orientations
from ...body.person import HORIZON_S, Person
from ...common.arrays import Array
from ...keyposes.labeller import Label
from ..topics import Output
from .poses import points, poses

_LIFETIME = Duration(sec=2)  # Longer than the slowest driver's frame; it covers a killed node.
_RADIUS_95_SIGMAS = 2.796  # For a three-dimensional Gaussian.


def _colour(red: float, green: float, blue: float, alpha: float = 1.0) -> ColorRGBA:
    return ColorRGBA(r=float(red), g=float(green), b=float(blue), a=alpha)


_RAW, _DISTRUSTED = _colour(1, 0.6, 0.1), _colour(0.6, 0.3, 0.1)
_OPERATOR, _BYSTANDER = _colour(0.2, 0.9, 0.4), _colour(0.3, 0.75, 0.9)
_STATUS = {
    "measured": _colour(1, 1, 1),
    "inferred": _colour(0.4, 0.45, 1),
    "rejected": _colour(1, 0.2, 0.2),
}
_RAY = _colour(1, 0.9, 0.2)
_FAINT = _colour(0.8, 0.8, 1, 0.25)
_AXES = [_colour(*np.eye(3)[axis]) for _ in range(15) for axis in (0, 0, 1, 1, 2, 2)]


class MarkerOutput:
    """Publishes one picture after another, deleting what the last had and this one lacks."""

    def __init__(self, node: Node, topic: str) -> None:
        self._output = Output(node, MarkerArray, topic)
        self._shown: dict[tuple[str, int], Header] = {}

    def show(self, draw: Callable[..., Iterable[Marker]], *arguments: Any) -> None:
        if self._output.is_wanted:
            self._replace(list(draw(*arguments)))

    def clear(self) -> None:
        if self._shown:
            self._replace([])

    def _replace(self, markers: list[Marker]) -> None:
        before, self._shown = self._shown, {(m.ns, m.id): m.header for m in markers}
        deletions = [
            Marker(header=header, ns=ns, id=id, action=Marker.DELETE)
            for (ns, id), header in before.items()
            if (ns, id) not in self._shown
        ]
        self._output.send(MarkerArray, markers=markers + deletions)


def raw_skeletons(header: Header, skeletons: Sequence[Skeleton]) -> Iterable[Marker]:
    for skeleton in skeletons:
        links = LINKS[~np.isnan(skeleton.joints[LINKS, 0]).any(axis=1)].ravel()
        colours = [
            _RAW if value >= TRUSTED else _DISTRUSTED for value in skeleton.confidence[links]
        ]
        if len(links):
            yield _lines(header, "raw", skeleton.id, skeleton.joints[links], 0.02, *colours)


def tracked_people(header: Header, people: Sequence[Person]) -> Iterable[Marker]:
    for person in people:
        id, joints, links = person.id, person.joints, LINKS.ravel()
        colour = _OPERATOR if person.is_operator else _BYSTANDER
        yield _lines(header, "bones", id, joints[links], 0.02, colour)
        dots = _marker(header, "joints", id, Marker.SPHERE_LIST, (0.055,) * 3, colour)
        dots.points, dots.colors = points(joints), [_STATUS[status] for status in person.status]
        yield dots
        yield _lines(header, "forecast", id, person.forecast(HORIZON_S)[links], 0.012, _FAINT)
        tips = joints[:, None] + 0.08 * orientations(joints).swapaxes(1, 2)
        axes = np.stack(np.broadcast_arrays(joints[:, None], tips), axis=2).reshape(-1, 3)
        yield _lines(header, "orientations", id, axes, 0.006, *_AXES)
    yield from _ellipsoids(header, people)


def labels(
    header: Header, people: Sequence[Person], by_id: Mapping[int, Label], up: Array
) -> Iterable[Marker]:
    for person in people:
        label, colour = by_id[person.id], _OPERATOR if person.is_operator else _BYSTANDER
        text = _marker(header, "labels", person.id, Marker.TEXT_VIEW_FACING, (0, 0, 0.16), colour)
        text.text = " ".join(filter(None, [label.name, label.gesture, "fallen" * label.fallen]))
        [text.pose.position] = points(person.joints[[HEAD]] + 0.45 * up)
        yield text
        if ray := label.pointing:
            target = ray.floor_target
            tip = ray.origin + 2 * ray.direction if target is None else target
            yield _lines(header, "pointing", person.id, np.array([ray.origin, tip]), 0.015, _RAY)
            if target is not None:
                spot = _marker(header, "floor_target", person.id, Marker.SPHERE, (0.2,) * 3, _RAY)
                [spot.pose.position] = points(target[None])
                yield spot


def _ellipsoids(header: Header, people: Sequence[Person]) -> Iterable[Marker]:
    """The 95% region of each joint that was not measured. A measured one's is about its dot."""
    for row, person in enumerate(people):
        if not len(unseen := np.flatnonzero(person.status != "measured")):
            continue
        variances, axes = np.linalg.eigh(person.covariance[unseen])
        places = poses(person.joints[unseen], axes * np.linalg.det(axes)[:, None, None])
        sizes = 2 * _RADIUS_95_SIGMAS * np.sqrt(variances)
        for joint, pose, size in zip(unseen.tolist(), places, sizes, strict=True):
            region = _marker(header, "uncertainty", 15 * row + joint, Marker.SPHERE, size, _FAINT)
            region.pose = pose
            yield region


def _lines(
    header: Header, ns: str, id: int, ends: Array, width: float, *colours: ColorRGBA
) -> Marker:
    """With one colour, or one for each end."""
    lines = _marker(header, ns, id, Marker.LINE_LIST, (width, 0, 0), colours[0])
    lines.points, lines.colors = points(ends), list(colours) if len(colours) > 1 else []
    return lines


def _marker(
    header: Header, ns: str, id: int, kind: int, size: Iterable[float], colour: ColorRGBA
) -> Marker:
    x, y, z = map(float, size)
    look = {"scale": Vector3(x=x, y=y, z=z), "color": colour, "lifetime": _LIFETIME}
    return Marker(header=header, ns=ns, id=id, type=kind, **look)
