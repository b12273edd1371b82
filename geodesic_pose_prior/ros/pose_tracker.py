"""The node that follows each person."""

import time
from dataclasses import dataclass
from typing import Any

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import PoseArray, TransformStamped
from rclpy.node import Node
from rclpy.subscription import Subscription
from sensor_msgs.msg import JointState, PointCloud2
from std_msgs.msg import Header, Int32
from std_srvs.srv import Trigger

from ..arrays import Array
from ..body.joints import Skeleton
from ..body.level import level_rotation
from ..drivers.images import stamp_seconds
from ..settings import setting
from ..tracking.layout import HORIZON
from ..tracking.person import Person
from ..tracking.prior import PosePrior
from ..tracking.settings import TrackerSettings
from ..tracking.tracker import Tracker
from ..tracking.warm_up import made_up_person
from . import markers, poses, tf
from .arrivals import Arrivals
from .clouds import decode_skeletons, encode_people, encode_skeletons
from .health import Health
from .labels import decode_key_poses
from .mounting import MountSettings
from .parameters import InputSettings, declare
from .topics import INPUT_QUEUE, Output, every

_OFF, _FAR_OFF = np.cos(np.radians([2, 20]))


@dataclass(frozen=True)
class TrackerNodeSettings(InputSettings, MountSettings):
    prior: str = setting("", "A file from `geodesic-pose train-prior`. Empty is the shipped prior.")
    forecast_time: float = setting(
        HORIZON, "Seconds that `operator/forecast` looks ahead.", (0, 2), live=True
    )


class PoseTracker(Node):
    def __init__(self, **options: Any) -> None:
        super().__init__("pose_tracker", **options)
        self._settings = declare(
            self, TrackerNodeSettings, lambda new: setattr(self, "_settings", new)
        )
        tracking = declare(self, TrackerSettings, self._configure)
        self._level = level_rotation(self._settings.up)
        prior = PosePrior.load(self._settings.prior)
        # Ids count on from the clock's tenths of a second, so a restart does not repeat one.
        first_id = int(10 * time.time()) % 2_000_000_000
        self._tracker = Tracker(self._settings.up, prior, tracking, first_id)
        self._tag = self.get_fully_qualified_name().strip("/").replace("/", "_")
        self._header, self._is_showing, self._has_people = Header(), False, False
        self._mounted = ""
        self._key_poses: Subscription | None = None

        self._people = Output(self, PointCloud2, "people")
        self._positions = Output(self, PoseArray, "people/positions")
        self._operator_id = Output(self, Int32, "operator/id")
        self._pose = Output(self, PoseArray, "operator/pose")
        self._forecast = Output(self, PoseArray, "operator/forecast")
        self._angles = Output(self, JointState, "operator/joint_states")
        self._markers = markers.MarkerOutput(self, "markers")
        self._tf = tf.Broadcaster(self) if tf.IS_INSTALLED else None
        self._health = Health(
            self, "skeletons", "start kinect_bridge", self._settings.max_age, self._check
        )
        self._arrivals = Arrivals(self, self._settings, self._health, self._on_skeletons)
        self._configure(tracking)
        self.create_service(Trigger, "operator/release", self._on_release)
        every(self, 0.2, self._withdraw_if_stale)
        self.get_logger().info(
            "ready" if self._tf else "ready; TF is off, because tf2_ros is not installed"
        )

    @staticmethod
    def warm_up() -> None:
        """Run every kernel once, so that no frame waits for compilation."""
        poses.joint_poses(Header(), person := made_up_person())
        decode_skeletons(encode_skeletons(Header(), [Skeleton(1, person.joints)]))
        poses.positions(Header(), [person], np.eye(3))

    def _configure(self, settings: TrackerSettings) -> None:
        self._tracker.configure(settings)
        if settings.operator_pose and not self._key_poses:
            self._key_poses = self.create_subscription(
                DiagnosticArray, "key_poses", self._on_key_poses, INPUT_QUEUE
            )

    def _on_skeletons(self, header: Header, skeletons: list[Skeleton], camera: Array) -> None:
        is_fresh, is_first = self._health.accepts(header), header.frame_id != self._header.frame_id
        self._header.frame_id = header.frame_id
        if is_first or (skeletons and not self._has_people):
            self._stand_up(is_first)
        people = self._tracker.update(stamp_seconds(header), skeletons)
        self._has_people = bool(people)
        operator = next((person for person in people if person.is_operator), None)
        if is_fresh:
            self._publish_operator(header, operator)
        # Even when late: the labeller judges the delay by the stamps too, and says `no_data`.
        self._people.send(encode_people, header, people, self._level[2], camera)
        if is_fresh:
            self._publish_details(header, people, operator)
            self._show(header, people)

    def _show(self, header: Header, people: list[Person]) -> None:
        if self._tf:
            self._tf.send(lambda: self._transforms(header, people))
        self._markers.show(markers.tracked_people, header, people)
        self._health.summary = f"{len(people)} tracked{self._mounted}"
        self._header.stamp, self._is_showing = header.stamp, True

    def _publish_operator(self, header: Header, operator: Person | None) -> None:
        self._pose.send(poses.joint_poses, header, operator)
        self._operator_id.send(Int32, data=operator.id if operator else -1)

    def _publish_details(
        self, header: Header, people: list[Person], operator: Person | None
    ) -> None:
        self._forecast.send(poses.joint_poses, header, operator, self._settings.forecast_time)
        self._angles.send(poses.joint_state, header, operator)
        self._positions.send(poses.positions, header, people, self._level)

    def _transforms(self, header: Header, people: list[Person]) -> list[TransformStamped]:
        return [t for p in people for t in poses.body_transforms(header, p, f"{self._tag}_{p.id}")]

    def _check(self) -> None:
        self._arrivals.check()
        self._stand_up()

    def _stand_up(self, is_first: bool = False) -> None:
        """Follow what is known of up. That ends every track, so it waits for a large error."""
        if not (frame := self._header.frame_id):
            return
        up, source = self._arrivals.mounting.up()
        if is_first or up @ self._level[2] < (_FAR_OFF if self._has_people else _OFF):
            self._level = level_rotation(up)
            self._tracker.turn(up)
            if self._tf:  # RViz gets a level twin of the frame to stand on.
                [upright] = poses.poses(np.zeros((1, 3)), self._level.T[None])
                self._tf.send_fixed(poses.transform(self._header, f"upright_{self._tag}", upright))
        spelled = ", ".join(f"{number + 0:.2f}" for number in self._level[2].round(2))
        self._mounted = f" in {frame}, where up is ({spelled}), from {source}"
        if self._health.values.get("up_from") != source:
            self.get_logger().info(f"tracking{self._mounted}")
        self._health.values |= {"fixed_frame": frame, "up_from": source}

    def _withdraw_if_stale(self) -> None:
        if self._is_showing and self._health.is_stale:
            self._is_showing = False
            self._publish_operator(self._header, None)
            self._publish_details(self._header, [], None)
            self._markers.clear()

    def _on_key_poses(self, message: DiagnosticArray) -> None:
        try:
            names = {
                p.id: (p.name, p.posture, p.arms, p.gesture) for p in decode_key_poses(message)
            }
        except ValueError as error:
            self._health.report("key_poses", f"ignoring bad key poses: {error}")
        else:
            self._tracker.operator.note_poses(names)

    def _on_release(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        operator = self._tracker.operator
        response.success = operator.id is not None
        response.message = f"released {operator.id}" if response.success else "there is no operator"
        operator.release()
        return response
