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
from ...common.arrays import Array, crossed, unit
from ...keyposes.labeller import Label
from ..topics import Output
from .poses import points, poses

_LIFETIME = Duration(sec=2)  # Longer than the slowest driver's frame; it covers a killed node.
_RADIUS_95_SIGMAS = 2.796  # For a three-dimensional Gaussian.
_LABEL_WIDTH_M, _LABEL_ROW_M = 1.5, 0.36


def rgba(red: float, green: float, blue: float, alpha: float = 1.0) -> ColorRGBA:
    return ColorRGBA(r=float(red), g=float(green), b=float(blue), a=alpha)


_RAW, _DISTRUSTED = rgba(1, 0.6, 0.1), rgba(0.6, 0.3, 0.1)
_OPERATOR, _BYSTANDER = rgba(0.2, 0.9, 0.4), rgba(0.3, 0.75, 0.9)
_STATUS = {"measured": rgba(1, 1, 1), "inferred": rgba(0.4, 0.45, 1), "rejected": rgba(1, 0.2, 0.2)}
YELLOW = rgba(1, 0.9, 0.2)
_FAINT = rgba(0.8, 0.8, 1, 0.25)
_AXES = [rgba(*np.eye(3)[axis]) for _ in range(15) for axis in (0, 0, 1, 1, 2, 2)]


class MarkerOutput:
    """Publishes one picture after another, deleting what the last had and this one lacks."""

    def __init__(self, node: Node, topic: str) -> None:
        self._output = Output(node, MarkerArray, topic)
        self._shown: dict[tuple[str, int], Header] = {}

    @property
    def is_wanted(self) -> bool:
        return self._output.is_wanted

    def show(self, draw: Callable[..., Iterable[Marker]], *arguments: Any) -> None:
        if self.is_wanted:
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
            yield lines(header, "raw", skeleton.id, skeleton.joints[links], 0.008, *colours)


def tracked_people(header: Header, people: Sequence[Person]) -> Iterable[Marker]:
    for person in people:
        id, joints, links = person.id, person.joints, LINKS.ravel()
        colour = _OPERATOR if person.is_operator else _BYSTANDER
        yield lines(header, "bones", id, joints[links], 0.03, colour)
        dots = marker(header, "joints", id, Marker.SPHERE_LIST, (0.055,) * 3, colour)
        dots.points, dots.colors = points(joints), [_STATUS[status] for status in person.status]
        yield dots
        yield lines(header, "forecast", id, person.forecast(HORIZON_S)[links], 0.012, _FAINT)
        tips = joints[:, None] + 0.08 * orientations(joints).swapaxes(1, 2)
        axes = np.stack(np.broadcast_arrays(joints[:, None], tips), axis=2).reshape(-1, 3)
        yield lines(header, "orientations", id, axes, 0.006, *_AXES)
    yield from _ellipsoids(header, people)


def labels(
    header: Header, people: Sequence[Person], by_id: Mapping[int, Label], up: Array, camera: Array
) -> Iterable[Marker]:
    for person, height in zip(people, _label_heights(people, up, camera), strict=True):
        label, colour = by_id[person.id], _OPERATOR if person.is_operator else _BYSTANDER
        place = person.joints[HEAD] + height * up
        name = " ".join(filter(None, [label.name, label.gesture, "fallen" * label.fallen]))
        yield text(header, "labels", person.id, name, place, 0.15, colour)
        who = f"{'operator ' * person.is_operator}{person.id}"
        yield text(header, "ids", person.id, who, place + 0.15 * up, 0.1, colour)
        if ray := label.pointing:
            target = ray.floor_target
            tip = ray.origin + 2 * ray.direction if target is None else target
            yield lines(header, "pointing", person.id, np.array([ray.origin, tip]), 0.015, YELLOW)
            if target is not None:
                spot = marker(header, "floor_target", person.id, Marker.SPHERE, (0.2,) * 3, YELLOW)
                [spot.pose.position] = points(target[None])
                yield spot


def _label_heights(people: Sequence[Person], up: Array, camera: Array) -> Iterable[float]:
    """Above each head, and above any earlier label that it would cover from the camera's side."""
    placed: list[tuple[Array, float]] = []
    for head in (person.joints[HEAD] for person in people):
        aside, top = unit(crossed(up, head - camera) + 1e-9), head @ up + 0.55
        for other, taken in sorted(placed, key=lambda own: own[1]):
            if abs((other - head) @ aside) < _LABEL_WIDTH_M and abs(top - taken) < _LABEL_ROW_M:
                top = taken + _LABEL_ROW_M + 1e-6
        placed.append((head, top))
        yield top - head @ up


def text(
    header: Header, ns: str, id: int, words: str, place: Array, height: float, colour: ColorRGBA
) -> Marker:
    # RViz takes x for the width of a space, and makes that a metre if it is 0.
    result = marker(header, ns, id, Marker.TEXT_VIEW_FACING, (0.4 * height, 0, height), colour)
    result.text, [result.pose.position] = words, points(place[None])
    return result


def _ellipsoids(header: Header, people: Sequence[Person]) -> Iterable[Marker]:
    """The 95% region of each joint that was not measured. A measured one's is about its dot."""
    for row, person in enumerate(people):
        if not len(unseen := np.flatnonzero(person.status != "measured")):
            continue
        variances, axes = np.linalg.eigh(person.covariance[unseen])
        places = poses(person.joints[unseen], axes * np.linalg.det(axes)[:, None, None])
        sizes = 2 * _RADIUS_95_SIGMAS * np.sqrt(variances)
        for joint, pose, size in zip(unseen.tolist(), places, sizes, strict=True):
            region = marker(header, "uncertainty", 15 * row + joint, Marker.SPHERE, size, _FAINT)
            region.pose = pose
            yield region


def lines(
    header: Header, ns: str, id: int, ends: Array, width: float, *colours: ColorRGBA
) -> Marker:
    """With one colour, or one for each end."""
    lines = marker(header, ns, id, Marker.LINE_LIST, (width, 0, 0), colours[0])
    lines.points, lines.colors = points(ends), list(colours) if len(colours) > 1 else []
    return lines


def marker(
    header: Header, ns: str, id: int, kind: int, size: Iterable[float], colour: ColorRGBA
) -> Marker:
    x, y, z = map(float, size)
    look = {"scale": Vector3(x=x, y=y, z=z), "color": colour, "lifetime": _LIFETIME}
    return Marker(header=header, ns=ns, id=id, type=kind, **look)
