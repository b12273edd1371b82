"""What the tracker tells a robot's planners: where not to be, and where the operator is."""

from collections.abc import Sequence

import numpy as np
from geometry_msgs.msg import TransformStamped
from rclpy.node import Node
from sensor_msgs.msg import PointCloud2
from std_msgs.msg import Float32, Header

from ...body import capsules
from ...body import joints as j
from ...body.bones import ANKLE_HEIGHT_M
from ...body.person import Person
from ...common.arrays import Array
from ...drivers.images import stamp_seconds
from ...tracking.occupancy import Occupancy, Occupant
from ...tracking.tracker import Tracker
from .. import tf
from ..messages import poses, stacks
from ..messages.clouds import plain_cloud
from ..topics import ForeignOutput, Output
from .diagnostics import Diagnostics


class Obstacles:
    """Call `publish` only while the view can be trusted, and else `withhold`."""

    def __init__(
        self, node: Node, tag: str, robot: str, frames: tf.Frames, diagnostics: Diagnostics
    ) -> None:
        self._tag, self._frames, self._diagnostics = tag, frames, diagnostics
        self._links, self._occupancy, self._added = (
            capsules.links_in(robot),
            Occupancy(),
            set[int](),
        )
        self._cloud = Output(node, PointCloud2, "people/obstacles")
        self._objects = ForeignOutput(
            node, "moveit_msgs/CollisionObject", "people/collision_objects", 100
        )
        self._distances = [
            Output(node, Float32, f"people/{n}") for n in ("distance", "forecast_distance")
        ]

    def check(self) -> None:
        self._diagnostics.report_unavailable(self._objects)

    def publish(
        self, header: Header, people: Sequence[Person], camera: Array, seconds: float
    ) -> None:
        measures = any(own.is_wanted for own in self._distances)
        if not (measures or self._cloud.is_wanted or self._objects.is_wanted):
            return
        self._occupancy.note(stamp_seconds(header), people, camera)
        occupants = self._occupancy.occupants(seconds)
        soon = np.vstack(
            [capsules.NO_CAPSULES, *(own.capsules.reshape(-1, 7) for own in occupants)]
        )
        self._cloud.send(lambda: plain_cloud(header, capsules.surface(soon)))
        if self._objects.is_wanted:
            self._publish_objects(header, occupants)
        if measures:
            now = np.vstack([capsules.NO_CAPSULES, *(own.capsules[0] for own in occupants)])
            self._publish_distances(header, camera, now, soon)

    def withhold(self) -> None:
        """A number cannot be silent, since its last value would be believed."""
        for output in self._distances:
            output.send(Float32, data=0.0)

    def _publish_objects(self, header: Header, occupants: Sequence[Occupant]) -> None:
        swept = {own.id: own.swept for own in occupants}
        for id in (*swept, *self._added - swept.keys()):
            self._objects.send(
                stacks.collision_object, header, f"body_{self._tag}_{id}", swept.get(id)
            )
        self._added = set(swept)

    def _publish_distances(self, header: Header, camera: Array, *people: Array) -> None:
        robot = np.array([(*camera, *camera, 0)])
        try:
            if self._links and len(people[0]):
                robot = self._frames.capsules_in(header, self._links)
        except ValueError as error:
            self._diagnostics.report("capsules", f"distances are given as 0: {error}")
            return self.withhold()
        for output, own in zip(self._distances, people, strict=True):
            output.send(Float32, data=capsules.least_gap(own, robot))
        return None


class OperatorPosition:
    """`operator/position`, and the TF frame that goes with it."""

    def __init__(self, node: Node, tracker: Tracker) -> None:
        self._tracker, self._frame = tracker, f"{node.get_namespace()}/operator".lstrip("/")
        self.output = ForeignOutput(node, "nav_msgs/Odometry", "operator/position")

    def publish(self, header: Header, operator: Person, floor: Array | None) -> None:
        if self.output.is_wanted:
            spread, level = (
                self._tracker.velocity_covariance(operator.id),
                self._tracker.vertical.rotation,
            )
            foot = foot_of(operator, level[2], floor)
            self.output.send(stacks.odometry, header, self._frame, operator, foot, level, spread)

    def transform(self, header: Header, operator: Person, floor: Array | None) -> TransformStamped:
        level = self._tracker.vertical.rotation
        [pose] = poses.poses(
            foot_of(operator, level[2], floor)[None], poses.facing([operator], level)
        )
        return poses.transform(header, self._frame, pose)


def foot_of(person: Person, up: Array, floor: Array | None) -> Array:
    """Below the pelvis, on the floor's plane. With none, that is just under their lowest joint."""
    pelvis = person.joints[j.HIPS].mean(axis=0)
    if floor is None:
        return pelvis - up * (((pelvis - person.joints) @ up).max() + ANKLE_HEIGHT_M)
    return pelvis - up * (floor[:3] @ pelvis + floor[3]) / max(floor[:3] @ up, 0.5)
