"""The node that follows each person."""

import time
from dataclasses import dataclass

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import PoseArray, TransformStamped
from rclpy.node import Node
from sensor_msgs.msg import JointState, PointCloud2
from std_msgs.msg import Header, Int32
from std_srvs.srv import Trigger

from ..body.level import OPTICAL_UP, level_rotation
from ..drivers.images import stamp_seconds
from ..settings import setting
from ..tracking.layout import HORIZON
from ..tracking.person import Person
from ..tracking.prior import PosePrior
from ..tracking.settings import TrackerSettings
from ..tracking.tracker import Tracker
from ..tracking.warm_up import made_up_person
from . import markers, poses
from .clouds import decode_skeletons, encode_people
from .health import Health
from .labels import decode_key_poses
from .parameters import InputSettings, declare
from .tf import Broadcaster
from .topics import INPUT_QUEUE, Output, every


@dataclass(frozen=True)
class TrackerNodeSettings(InputSettings):
    prior: str = setting("", "A file from `geodesic-pose train-prior`. Empty is the shipped prior.")
    up: tuple[float, ...] = setting(OPTICAL_UP, "Roughly against gravity, in the input's frame.")
    forecast_time: float = setting(HORIZON, "Seconds that `operator/forecast` looks ahead.", (0, 2))


class PoseTracker(Node):
    def __init__(self) -> None:
        super().__init__("pose_tracker")
        self._settings, tracking = (
            declare(self, TrackerNodeSettings),
            declare(self, TrackerSettings),
        )
        self._level = level_rotation(self._settings.up)
        prior = PosePrior.load(self._settings.prior)
        # Ids count on from the clock's tenths of a second, so a restart does not repeat one.
        first_id = int(10 * time.time()) % 2_000_000_000
        self._tracker = Tracker(self._settings.up, prior, tracking, first_id)
        self._tag = self.get_fully_qualified_name().strip("/").replace("/", "_")
        self._header, self._is_showing = Header(), False

        self._people = Output(self, PointCloud2, "people")
        self._positions = Output(self, PoseArray, "people/positions")
        self._operator_id = Output(self, Int32, "operator/id")
        self._pose = Output(self, PoseArray, "operator/pose")
        self._forecast = Output(self, PoseArray, "operator/forecast")
        self._angles = Output(self, JointState, "operator/joint_states")
        self._markers, self._tf = markers.MarkerOutput(self, "markers"), Broadcaster(self)
        self._health = Health(self, "skeletons", "start kinect_bridge", self._settings.max_age)
        self.create_subscription(PointCloud2, "skeletons", self._on_skeletons, INPUT_QUEUE)
        if tracking.operator_pose:
            self.create_subscription(DiagnosticArray, "key_poses", self._on_key_poses, INPUT_QUEUE)
        self.create_service(Trigger, "operator/release", self._on_release)
        every(self, 0.2, self._withdraw_if_stale)
        self.get_logger().info(f"ready, taking {self._settings.up} as up")

    @staticmethod
    def warm_up() -> None:
        """Run every kernel once, so that no frame waits for compilation."""
        poses.joint_poses(Header(), made_up_person())

    def _on_skeletons(self, cloud: PointCloud2) -> None:
        try:
            skeletons = decode_skeletons(cloud)
        except ValueError as error:
            self._health.report("skeletons", f"ignoring bad skeletons: {error}")
            return
        header, is_fresh = cloud.header, self._health.accepts(cloud.header)
        if header.frame_id and header.frame_id != self._header.frame_id:
            self._enter_frame(header)
        people = self._tracker.update(stamp_seconds(header), skeletons)
        # Even when late: the labeller judges the delay by the stamps too, and says `no_data`.
        self._people.send(encode_people, header, people, self._level[2])
        if is_fresh:
            self._show(header, people)

    def _show(self, header: Header, people: list[Person]) -> None:
        self._publish_poses(header, people)
        self._tf.send(lambda: self._transforms(header, people))
        self._markers.show(markers.tracked_people, header, people)
        self._health.summary = f"{len(people)} tracked, taking {self._settings.up} as up"
        self._header.stamp, self._is_showing = header.stamp, True

    def _publish_poses(self, header: Header, people: list[Person]) -> None:
        operator = next((person for person in people if person.is_operator), None)
        self._pose.send(poses.joint_poses, header, operator)
        self._operator_id.send(Int32, data=operator.id if operator else -1)
        self._forecast.send(poses.joint_poses, header, operator, self._settings.forecast_time)
        self._angles.send(poses.joint_state, header, operator)
        self._positions.send(poses.positions, header, people, self._level)

    def _transforms(self, header: Header, people: list[Person]) -> list[TransformStamped]:
        return [t for p in people for t in poses.body_transforms(header, p, f"{self._tag}_{p.id}")]

    def _enter_frame(self, header: Header) -> None:
        """Tracks mean nothing in another frame. RViz gets a level twin of it to stand on."""
        self._tracker.reset()
        self._header.frame_id = header.frame_id
        [upright] = poses.poses(np.zeros((1, 3)), self._level.T[None])
        self._tf.send_fixed(poses.transform(header, f"upright_{self._tag}", upright))

    def _withdraw_if_stale(self) -> None:
        if self._is_showing and self._health.is_stale:
            self._is_showing = False
            self._publish_poses(self._header, [])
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
