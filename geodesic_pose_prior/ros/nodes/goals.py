"""What the labeller makes of pointing for a navigation stack, and what it shows of a stop."""

import math
from collections.abc import Iterable

import numpy as np
from geometry_msgs.msg import PoseStamped
from rclpy.node import Node
from std_msgs.msg import Header
from visualization_msgs.msg import Marker

from ...body.level import level_rotation
from ...common.arrays import Array
from ...keyposes.people import Result
from ..messages import markers, poses, scenery, stacks
from ..topics import SCENE_MARKERS, Output, tag_of

# Nearer to level than this, a degree of error moves the target by over a metre.
_LEAST_DESCENT_SINE = math.sin(math.radians(9))


class PointingOutputs:
    """The operator's ray in each frame, and its goal once for each act."""

    def __init__(self, node: Node) -> None:
        self._ray = Output(node, PoseStamped, "operator/pointing")
        self._goals = Output(node, PoseStamped, "operator/pointed_goal")
        self._answered: set[int] = set()
        self.goal: PoseStamped | None = None

    def publish(self, header: Header, result: Result, up: Array) -> None:
        self._answered = {
            id for id in self._answered if id in result.labels and result.labels[id].pointing
        }
        for id in (person.id for person in result.people if person.is_operator):
            if ray := result.labels[id].pointing:
                self._ray.send(poses.ray, header, ray.origin, ray.direction)
                is_goal = ray.floor_target is not None and -ray.direction @ up > _LEAST_DESCENT_SINE
                if is_goal and id not in self._answered:
                    self._answered.add(id)
                    self.goal = stacks.goal(header, ray, up)
                    self._goals.send(lambda: self.goal)


class Notices:
    """For RViz: why the robot is asked to stop, and the last goal."""

    def __init__(self, node: Node) -> None:
        self._node, self._output = node, markers.MarkerOutput(node, SCENE_MARKERS)
        self._tracker = f"{node.get_namespace()}/pose_tracker"
        self.viewpoint = np.array([0.0, 0, 1]), np.zeros(3)  # Up, and the camera.

    def check(self) -> None:
        if self._output.is_wanted:
            for own in self._node.get_publishers_info_by_topic(
                self._node.resolve_topic_name("people")
            ):
                if "UNKNOWN" not in own.node_name:
                    self._tracker = f"{own.node_namespace}/{own.node_name}"

    def show(self, result: Result, goal: PoseStamped | None) -> None:
        self._output.show(self._drawn, result, goal)

    def _drawn(self, result: Result, goal: PoseStamped | None) -> Iterable[Marker]:
        if result.stop:
            words = f"STOP, no_data: {result.fault}" if result.fault else "STOP: a hand is raised"
            up, camera = self.viewpoint
            yield scenery.notice(
                f"upright_{tag_of(self._tracker)}", words, level_rotation(up) @ camera
            )
        if goal:
            yield scenery.goal_arrow(goal)
