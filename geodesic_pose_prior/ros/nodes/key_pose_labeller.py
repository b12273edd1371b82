"""The node around `PeopleLabeller`, which names each person's pose."""

import time
from dataclasses import dataclass
from typing import Any

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray
from rclpy.node import Node
from sensor_msgs.msg import PointCloud2
from std_msgs.msg import Bool, Header, Int32, String
from std_srvs.srv import Trigger

from ...common.settings import setting
from ...drivers.images import stamp_seconds
from ...keyposes.labeller import LabellerSettings
from ...keyposes.model import KeyPoses
from ...keyposes.names import NO_DATA, NONE
from ...keyposes.people import PeopleLabeller, Result, warm_up
from ...keyposes.user_model import load_in_use, path_in_use
from ..messages import markers, poses, stacks
from ..messages.clouds import decode_scene
from ..messages.labels import encode_key_poses
from ..topics import INPUT_QUEUE, ForeignOutput, Output, every, header_at, now
from .diagnostics import Diagnostics, FaultInput
from .goals import Notices, PointingOutputs
from .parameters import InputSettings, declare


@dataclass(frozen=True)
class LabellerNodeSettings(InputSettings, LabellerSettings):
    model: str = setting(
        "", "A key-pose model's file. Empty is the taught or shipped one.", live=True
    )


class KeyPoseLabeller(Node):
    def __init__(self, **options: Any) -> None:
        super().__init__("key_pose_labeller", **options)
        self._settings = settings = declare(self, LabellerNodeSettings, self._load)
        model, self._problem = load_in_use(settings.model, self.get_namespace())
        self._labeller = PeopleLabeller(model, settings)
        self._stop = Output(self, Bool, "stop_requested")
        self._name = Output(self, String, "operator/key_pose")
        self._cluster = Output(self, Int32, "operator/key_pose_cluster")
        self._pointing, self._notices = PointingOutputs(self), Notices(self)
        self._detections = ForeignOutput(self, "vision_msgs/Detection3DArray", "people/detections")
        self._key_poses = Output(self, DiagnosticArray, "key_poses")
        self._events = Output(self, DiagnosticArray, "key_pose_events", queue=100)
        self._markers = markers.MarkerOutput(self, "key_pose_markers")
        self._diagnostics = Diagnostics(self, "people", "start pose_tracker", settings.max_age)
        self._diagnostics.check = self._check
        self._upstream = FaultInput(self, "people", settings.max_age, self._on_fault)
        self.create_subscription(PointCloud2, "people", self._on_people, INPUT_QUEUE)
        self.create_service(Trigger, "~/reload", self._on_reload)
        every(self, 0.2, self._say_no_data_if_stale)
        self.get_logger().info(f"ready, with the model {self._labeller.model_hash}")

    @staticmethod
    def warm_up() -> None:
        warm_up()
        poses.ray(Header(), np.zeros(3), np.array([1.0, 0, 0]))

    def say_goodbye(self) -> None:
        self._publish(header_at(now(self)), self._labeller.clear("shutting down", "shutdown"))

    def _on_people(self, cloud: PointCloud2) -> None:
        try:
            people, up, camera, floor = decode_scene(cloud)
        except ValueError as error:
            return self._diagnostics.refuse("people", f"ignoring bad people: {error}")
        if not self._diagnostics.accepts(header := cloud.header):
            return None
        fault = self._diagnostics.rivals(header, people) or self._upstream.fault
        if fault and not people:
            return self._on_fault(fault)
        result = self._labeller.update(stamp_seconds(header), people, up, camera, fault, floor)
        self._publish(header, result)
        if fault:
            return self._diagnostics.distrust(fault)
        self._pointing.publish(header, result, up)
        self._detections.send(stacks.detections, header, people, result.key_poses, up)
        if people:
            self._notices.viewpoint = up, camera
        self._markers.show(markers.labels, header, people, result.labels, up, camera)
        self._diagnostics.summary = f"labelling with the model {self._labeller.model_hash}"
        return None

    def _on_fault(self, fault: str) -> None:
        self._diagnostics.distrust(fault)
        self._publish(header_at(now(self)), self._labeller.skip(time.monotonic(), fault))

    def _publish(self, header: Header, result: Result) -> None:
        self._stop.send(Bool, data=result.stop)
        self._notices.show(result, self._pointing.goal)
        if result.fault:
            self._markers.clear()
            if not result.key_poses:
                return
        operator = next((pose for pose in result.key_poses if pose.is_operator), None)
        self._name.send(
            String, data=operator.name if operator else NO_DATA if result.fault else NONE
        )
        self._cluster.send(Int32, data=operator.cluster if operator else -1)
        self._key_poses.send(encode_key_poses, header, result.key_poses)
        if result.events:
            self._events.send(encode_key_poses, header, result.events)

    def _say_no_data_if_stale(self) -> None:
        if self._diagnostics.is_stale:
            self._publish(header_at(now(self)), self._labeller.clear("there is no live input"))
        elif fault := self._upstream.fault:
            self._on_fault(fault)

    def _check(self) -> None:
        self._notices.check()
        self._diagnostics.report_unavailable(self._detections)
        if self._problem:
            self._diagnostics.report("model", self._problem)

    def _on_reload(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        try:
            response.message, response.success = self._load(self._settings), True
        except ValueError as error:
            response.message = str(error)
        return response

    def _load(self, settings: LabellerNodeSettings) -> str:
        """Reads the file again, unless only hold times change. A bad file changes nothing."""
        keeps_model = settings.model == self._settings.model and settings != self._settings
        path = path_in_use(settings.model, self.get_namespace())
        model = self._labeller.model if keeps_model else KeyPoses.load(path)
        if endings := self._labeller.use(model, settings):
            self._events.send(encode_key_poses, header_at(now(self)), endings)
        self._settings, self._problem = settings, self._problem if keeps_model else ""
        self.get_logger().info(news := f"loaded the model {self._labeller.model_hash}")
        return news
