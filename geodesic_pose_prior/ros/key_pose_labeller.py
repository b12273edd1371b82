"""The node that names each person's pose."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import PoseStamped
from rclpy.node import Node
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
from .clouds import decode_scene, encode_people
from .health import Health
from .labels import encode_key_poses, no_data
from .parameters import InputSettings, declare
from .stamps import header_at, now
from .topics import INPUT_QUEUE, Output, every


@dataclass(frozen=True)
class LabellerNodeSettings(InputSettings):
    model: str = setting("", "A key-pose model's file. Empty is the shipped one.", live=True)


class KeyPoseLabeller(Node):
    def __init__(self, **options: Any) -> None:
        super().__init__("key_pose_labeller", **options)
        settings = declare(
            self,
            LabellerNodeSettings,
            lambda new: self._use(KeyPoses.load(new.model), self._labelling),
        )
        self._labelling = declare(self, LabellerSettings, lambda new: self._use(self._model, new))
        self._model = KeyPoses.load(settings.model)
        self._crowd = Crowd(self._model, self._labelling)

        self._name = Output(self, String, "operator/key_pose")
        self._cluster = Output(self, Int32, "operator/key_pose_cluster")
        self._pointing = Output(self, PoseStamped, "operator/pointing")
        self._key_poses = Output(self, DiagnosticArray, "key_poses")
        self._events = Output(self, DiagnosticArray, "key_pose_events", queue=100)
        self._markers = markers.MarkerOutput(self, "key_pose_markers")
        self._health = Health(self, "people", "start pose_tracker", settings.max_age)
        self.create_subscription(PointCloud2, "people", self._on_people, INPUT_QUEUE)
        self.create_service(Trigger, "~/reload", self._on_reload)
        every(self, 0.2, self._say_no_data_if_stale)
        self.get_logger().info(f"ready, with the model {self._crowd.model_hash}")

    @staticmethod
    def warm_up() -> None:
        """Run every kernel once, so that no frame waits for compilation."""
        warm_up()
        decode_scene(encode_people(Header(), [], np.zeros(3), np.zeros(3)))
        poses.ray(Header(), np.zeros(3), np.array([1.0, 0, 0]))

    def _on_people(self, cloud: PointCloud2) -> None:
        try:
            people, up, camera = decode_scene(cloud)
        except ValueError as error:
            self._health.refuse("people", f"ignoring bad people: {error}")
            return
        header = cloud.header
        if not self._health.accepts(header):
            return
        seen = {person.id: person.measured_joints for person in people}
        operator = next((person for person in people if person.is_operator), None)
        stamp, operator_id = stamp_seconds(header), operator.id if operator else None
        key_poses, events = self._crowd.update(stamp, seen, operator_id, up, camera)
        self._publish(header, key_poses, events, without_operator=NONE)
        pointer = operator if self._pointing.is_wanted else None
        if pointer and (ray := pointing_ray(seen[pointer.id], up, pointer.velocity)):
            self._pointing.send(poses.ray, header, *ray)
        self._markers.show(markers.labels, header, people, key_poses, up)
        self._health.summary = f"labelling with the model {self._crowd.model_hash}"

    def _on_reload(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        """A bad file leaves the present model in use."""
        try:
            response.message = self._use(
                KeyPoses.load(self.get_parameter("model").value), self._labelling
            )
            response.success = True
        except ValueError as error:
            response.message = str(error)
        return response

    def _use(self, model: KeyPoses, labelling: LabellerSettings) -> str:
        if endings := self._crowd.clear("reloaded"):
            self._events.send(encode_key_poses, header_at(now(self)), endings)
        self._model, self._labelling, self._crowd = model, labelling, Crowd(model, labelling)
        self.get_logger().info(news := f"loaded the model {self._crowd.model_hash}")
        return news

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
