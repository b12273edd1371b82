"""The node around `PeopleLabeller`, which names each person's pose."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import PoseStamped
from rclpy.node import Node
from sensor_msgs.msg import PointCloud2
from std_msgs.msg import Header, Int32, String
from std_srvs.srv import Trigger

from ...common.settings import setting
from ...drivers.images import stamp_seconds
from ...keyposes.labeller import LabellerSettings
from ...keyposes.model import KeyPoses
from ...keyposes.names import NO_DATA, NONE
from ...keyposes.people import PeopleLabeller, Result, warm_up
from ...keyposes.pointing import pointing_ray
from ..messages import markers, poses
from ..messages.clouds import decode_scene
from ..messages.labels import encode_key_poses
from ..topics import INPUT_QUEUE, Output, every, header_at, now
from .diagnostics import Diagnostics
from .parameters import InputSettings, declare


@dataclass(frozen=True)
class LabellerNodeSettings(InputSettings, LabellerSettings):
    model: str = setting("", "A key-pose model's file. Empty is the shipped one.", live=True)


class KeyPoseLabeller(Node):
    def __init__(self, **options: Any) -> None:
        super().__init__("key_pose_labeller", **options)
        self._settings = settings = declare(self, LabellerNodeSettings, self._load)
        self._labeller = PeopleLabeller(KeyPoses.load(settings.model), settings)
        self._name = Output(self, String, "operator/key_pose")
        self._cluster = Output(self, Int32, "operator/key_pose_cluster")
        self._pointing = Output(self, PoseStamped, "operator/pointing")
        self._key_poses = Output(self, DiagnosticArray, "key_poses")
        self._events = Output(self, DiagnosticArray, "key_pose_events", queue=100)
        self._markers = markers.MarkerOutput(self, "key_pose_markers")
        self._diagnostics = Diagnostics(self, "people", "start pose_tracker", settings.max_age)
        self.create_subscription(PointCloud2, "people", self._on_people, INPUT_QUEUE)
        self.create_service(Trigger, "~/reload", self._on_reload)
        every(self, 0.2, self._say_no_data_if_stale)
        self.get_logger().info(f"ready, with the model {self._labeller.model_hash}")

    @staticmethod
    def warm_up() -> None:
        warm_up()
        poses.ray(Header(), np.zeros(3), np.array([1.0, 0, 0]))

    def _on_people(self, cloud: PointCloud2) -> None:
        try:
            people, up, camera = decode_scene(cloud)
        except ValueError as error:
            self._diagnostics.refuse("people", f"ignoring bad people: {error}")
            return
        if not self._diagnostics.accepts(header := cloud.header):
            return
        result = self._labeller.update(stamp_seconds(header), people, up, camera)
        self._publish(header, result, without_operator=NONE)
        for operator in (own for own in people if own.is_operator and self._pointing.is_wanted):
            if ray := pointing_ray(operator.measured_joints, up, operator.velocity):
                self._pointing.send(poses.ray, header, *ray)
        self._markers.show(markers.labels, header, people, result.key_poses, up)
        self._diagnostics.summary = f"labelling with the model {self._labeller.model_hash}"

    def _publish(self, header: Header, result: Result, without_operator: str) -> None:
        operator = next((pose for pose in result.key_poses if pose.is_operator), None)
        self._name.send(String, data=operator.name if operator else without_operator)
        self._cluster.send(Int32, data=operator.cluster if operator else -1)
        self._key_poses.send(encode_key_poses, header, result.key_poses)
        if result.events:
            self._events.send(encode_key_poses, header, result.events)

    def _say_no_data_if_stale(self) -> None:
        if self._diagnostics.is_stale:
            self._publish(header_at(now(self)), self._labeller.clear(NO_DATA), NO_DATA)
            self._markers.clear()

    def _on_reload(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        try:
            response.message, response.success = self._load(self._settings), True
        except ValueError as error:
            response.message = str(error)
        return response

    def _load(self, settings: LabellerNodeSettings) -> str:
        """Reads the file again, unless only hold times change. A bad file changes nothing."""
        keeps_model = settings.model == self._settings.model and settings != self._settings
        model = self._labeller.model if keeps_model else KeyPoses.load(settings.model)
        labeller = PeopleLabeller(model, settings)
        if endings := self._labeller.clear("reloaded").events:
            self._events.send(encode_key_poses, header_at(now(self)), endings)
        self._settings, self._labeller = settings, labeller
        self.get_logger().info(news := f"loaded the model {labeller.model_hash}")
        return news
