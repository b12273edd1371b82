"""The node that names each person's pose."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import PoseStamped
from rcl_interfaces.msg import SetParametersResult
from rclpy.node import Node
from rclpy.parameter import Parameter
from sensor_msgs.msg import PointCloud2
from std_msgs.msg import Header, Int32, String
from std_srvs.srv import Trigger

from ..drivers.images import stamp_seconds
from ..keyposes.crowd import Crowd, KeyPose
from ..keyposes.labeller import LabellerSettings
from ..keyposes.model import KeyPoses
from ..keyposes.names import NO_DATA, NONE
from ..keyposes.pointing import pointing_ray
from ..keyposes.warm_up import warm_up
from ..settings import setting
from . import markers, poses
from .clouds import decode_people_and_up
from .health import Health
from .labels import encode_key_poses, no_data
from .parameters import InputSettings, declare
from .stamps import header_at, now
from .topics import INPUT_QUEUE, Output, every


@dataclass(frozen=True)
class LabellerNodeSettings(InputSettings):
    model: str = setting("", "A key-pose model's file. Empty is the shipped one.", live=True)


class KeyPoseLabeller(Node):
    def __init__(self) -> None:
        super().__init__("key_pose_labeller")
        settings = declare(self, LabellerNodeSettings)
        self._labelling = declare(self, LabellerSettings)
        self._crowd = Crowd(KeyPoses.load(settings.model), self._labelling)

        self._name = Output(self, String, "operator/key_pose")
        self._cluster = Output(self, Int32, "operator/key_pose_cluster")
        self._pointing = Output(self, PoseStamped, "operator/pointing")
        self._key_poses = Output(self, DiagnosticArray, "key_poses")
        self._events = Output(self, DiagnosticArray, "key_pose_events", queue=100)
        self._markers = markers.MarkerOutput(self, "key_pose_markers")
        self._health = Health(self, "people", "start pose_tracker", settings.max_age)
        self.create_subscription(PointCloud2, "people", self._on_people, INPUT_QUEUE)
        self.add_on_set_parameters_callback(self._on_parameters)
        self.create_service(Trigger, "~/reload", self._on_reload)
        every(self, 0.2, self._say_no_data_if_stale)

    @staticmethod
    def warm_up() -> None:
        """Run every kernel once, so that no frame waits for compilation."""
        warm_up()
        poses.ray(Header(), np.zeros(3), np.array([1.0, 0, 0]))

    def _on_people(self, cloud: PointCloud2) -> None:
        try:
            people, up = decode_people_and_up(cloud)
        except ValueError as error:
            self._health.report("people", f"ignoring bad people: {error}")
            return
        header = cloud.header
        if not self._health.accepts(header):
            return
        seen = {person.id: person.measured_joints for person in people}
        operator = next((person for person in people if person.is_operator), None)
        stamp, operator_id = stamp_seconds(header), operator.id if operator else None
        key_poses, events = self._crowd.update(stamp, seen, operator_id, up)
        self._publish(header, key_poses, events, without_operator=NONE)
        if operator and (ray := pointing_ray(seen[operator.id], up, operator.velocity)):
            self._pointing.send(poses.ray, header, *ray)
        self._markers.show(markers.labels, header, people, key_poses, up)
        self._health.summary = f"labelling with the model {self._crowd.model_hash}"

    def _on_parameters(self, parameters: list[Parameter]) -> SetParametersResult:
        paths = [parameter.value for parameter in parameters if parameter.name == "model"]
        return self._load(paths[-1]) if paths else SetParametersResult(successful=True)

    def _on_reload(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        result = self._load(self.get_parameter("model").value)
        response.success, response.message = result.successful, result.reason
        return response

    def _load(self, path: Any) -> SetParametersResult:
        """A bad file leaves the present model in use."""
        try:
            crowd = Crowd(KeyPoses.load(LabellerNodeSettings(model=path).model), self._labelling)
        except ValueError as error:
            return SetParametersResult(successful=False, reason=str(error))
        if endings := self._crowd.clear("reloaded"):
            self._events.send(encode_key_poses, header_at(now(self)), endings)
        self._crowd, news = crowd, f"loaded the model {crowd.model_hash}"
        self.get_logger().info(news)
        return SetParametersResult(successful=True, reason=news)

    def _say_no_data_if_stale(self) -> None:
        if self._health.is_stale:
            nobody, endings = [no_data(self._crowd.model_hash)], self._crowd.clear(NO_DATA)
            self._publish(header_at(now(self)), nobody, endings, without_operator=NO_DATA)
            self._markers.clear()

    def _publish(
        self, header: Header, key_poses: list[KeyPose], events: list[KeyPose], without_operator: str
    ) -> None:
        operator = next((pose for pose in key_poses if pose.is_operator), None)
        self._name.send(String, data=operator.name if operator else without_operator)
        self._cluster.send(Int32, data=operator.cluster if operator else -1)
        self._key_poses.send(encode_key_poses, header, key_poses)
        if events:
            self._events.send(encode_key_poses, header, events)
