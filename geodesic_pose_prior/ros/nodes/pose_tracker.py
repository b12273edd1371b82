"""The node around `Tracker`, which follows each person."""

import time
from dataclasses import dataclass
from typing import Any

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import PoseArray, Vector3Stamped
from rclpy.node import Node
from rclpy.subscription import Subscription
from sensor_msgs.msg import JointState, PointCloud2
from std_msgs.msg import Header, Int32
from std_srvs.srv import Trigger

from ...body.joints import Skeleton
from ...body.person import HORIZON_S, Person
from ...body.placement import IN_PLACE
from ...common.arrays import Array
from ...common.settings import setting
from ...drivers.images import stamp_seconds
from ...tracking.frames import FrameSettings
from ...tracking.occupancy import OccupancySettings
from ...tracking.prior.pose_prior import PosePrior
from ...tracking.settings import TrackerSettings
from ...tracking.tracker import Tracker, warm_up
from .. import tf
from ..messages import markers, poses, scenery
from ..messages.clouds import Company, encode_people
from ..messages.labels import decode_key_poses
from ..topics import FLOOR_BELOW, INPUT_QUEUE, SCENE_MARKERS, Output, every, tag_of
from . import NODES
from .diagnostics import Diagnostics, FaultInput, FaultOutput
from .humans import Humans
from .parameters import CameraTopics, InputSettings, declare
from .planning import Obstacles, OperatorPosition, foot_of
from .subscriber import SkeletonSubscriber

_SOLE_GAIN = 0.1
_WITHHELD_S = 0.7  # Longer than the slowest driver's frame.


@dataclass(frozen=True)
class TrackerNodeSettings(
    InputSettings, FrameSettings, CameraTopics, TrackerSettings, OccupancySettings
):
    model: str = setting(
        "", "The labeller's, for the names that operator_pose may have.", live=True
    )
    prior: str = setting("", "A file from `geodesic-pose train-prior`. Empty is the shipped prior.")
    forecast_time: float = setting(
        HORIZON_S, "Seconds that `operator/forecast` looks ahead.", (0, 2), live=True
    )


class PoseTracker(Node):
    def __init__(self, **options: Any) -> None:
        super().__init__("pose_tracker", **options)
        self._settings = settings = declare(self, TrackerNodeSettings, self._configure)
        # Ids count on from the clock's tenths of a second, so a restart does not repeat one.
        first_id = int(10 * time.time()) % 2_000_000_000
        self._tracker = Tracker(settings.up, PosePrior.load(settings.prior), settings, first_id)
        self._vertical, self._announced = self._tracker.vertical, ("", "", b"")
        self._mounted, self._shown_at, self._sole = "", 0.0, -1.0
        self._tag = tag_of(self.get_fully_qualified_name())
        self._shown: Header | None = None
        self._key_poses: Subscription | None = None

        self._people = Output(self, PointCloud2, "people")
        self._positions = Output(self, PoseArray, "people/positions")
        self._operator_id = Output(self, Int32, "operator/id")
        self._pose = Output(self, PoseArray, "operator/pose")
        self._forecast = Output(self, PoseArray, "operator/forecast")
        self._angles = Output(self, JointState, "operator/joint_states")
        self._markers = markers.MarkerOutput(self, "markers")
        self._scenery = markers.MarkerOutput(self, SCENE_MARKERS)
        self._tf = None if tf.MISSING else tf.Broadcaster(self, (*NODES, self.get_name()))
        self._diagnostics = Diagnostics(self, "skeletons", "start kinect_bridge", settings.max_age)
        self._diagnostics.check = self._check

        self._faults = FaultOutput(self, "people")
        self._upstream = FaultInput(self, "skeletons", settings.max_age, self._distrust)
        self._frames = tf.Frames(self, settings.fixed_frame)
        self.create_subscription(Vector3Stamped, FLOOR_BELOW, self._on_floor, 1)  # Before bodies.
        self._input = SkeletonSubscriber(self, self._frames, self._diagnostics, self._on_skeletons)
        context = self._frames, self._diagnostics
        self._obstacles = Obstacles(self, self._tag, settings.robot_capsules, *context)
        self._humans = Humans(self, self._tag, settings, *context)
        self._position = OperatorPosition(self, self._tracker)
        self._configure(settings)
        self.create_subscription(Int32, "operator/assign", self._on_assign, INPUT_QUEUE)
        self.create_service(Trigger, "operator/release", self._on_release)
        every(self, 0.2, self._withdraw_if_stale)
        self.get_logger().info("ready" if self._tf else f"ready; TF is off without {tf.MISSING}")

    @staticmethod
    def warm_up() -> None:
        poses.joint_poses(Header(), person := warm_up())
        poses.positions(Header(), [person], np.eye(3))
        poses.joint_state(Header(), person)

    def say_goodbye(self) -> None:
        self._faults.send("pose_tracker has shut down")
        self._withdraw()

    def _on_skeletons(self, header: Header, skeletons: list[Skeleton], camera: Array) -> None:
        is_fresh = self._diagnostics.accepts(header)
        if header.frame_id != self._announced[0]:
            self._vertical.from_tf = self._frames.up_in(header.frame_id)
        people = self._tracker.update(stamp_seconds(header), skeletons)
        self._announce_up(header)
        self._distrust(fault := self._upstream.fault or self._input.fault or self._tracker.fault)
        if fault and not people:
            return  # An empty message would say that the room is empty.
        operator = next((person for person in people if person.is_operator), None)
        if is_fresh:
            self._publish_operator(header, operator)
        # Even when late: the labeller judges the delay by the stamps too, and says `no_data`.
        floor = (
            self._frames.floor_below(camera)
            if self._vertical.floor is None
            else self._vertical.floor
        )
        self._people.send(encode_people, header, Company(people, self._vertical.up, camera, floor))
        if is_fresh:
            self._publish_details(header, people, operator, floor, not fault)
            if not fault:
                self._obstacles.publish(header, people, camera, self._settings.obstacle_time)
            self._show_scenery(header, people, camera, floor)
            self._positions.send(poses.positions, header, people, self._vertical.rotation)
            self._shown, self._shown_at = header, time.monotonic()
            self._diagnostics.summary = f"{len(people)} tracked{self._mounted}"

    def _publish_operator(self, header: Header, operator: Person | None) -> None:
        self._pose.send(poses.joint_poses, header, operator)
        self._operator_id.send(Int32, data=operator.id if operator else -1)

    def _publish_details(
        self,
        header: Header,
        people: list[Person],
        operator: Person | None,
        floor: Array | None = None,
        is_trusted: bool = False,
    ) -> None:
        self._forecast.send(poses.joint_poses, header, operator, self._settings.forecast_time)
        self._angles.send(poses.joint_state, header, operator)
        # A robot would drive after a prediction as readily as after a person.
        followed = [operator] if operator and is_trusted and operator.is_seen else []
        for person in followed:
            self._position.publish(header, person, floor)
        if self._tf:
            self._tf.send(
                lambda: (
                    [t for p in people for t in poses.body_transforms(header, p, self._tag)]
                    + [self._position.transform(header, person, floor) for person in followed]
                )
            )
        self._humans.publish(header, people)
        self._markers.show(markers.tracked_people, header, people)

    def _show_scenery(
        self, header: Header, people: list[Person], camera: Array, floor: Array | None
    ) -> None:
        if not (self._scenery.is_wanted and header.frame_id):
            return
        up = self._vertical.up
        if floor is None:  # Where the feet are, or were.
            for person in people[:1]:
                self._sole += _SOLE_GAIN * (up @ foot_of(person, up, None) - self._sole)
            floor = np.append(up, -self._sole)
        self._scenery.show(scenery.floor_and_camera, header, floor, camera)

    def _announce_up(self, header: Header) -> None:
        frame, source, level = header.frame_id, self._vertical.source, self._vertical.rotation
        if (state := (frame, source, level.tobytes())) == self._announced:
            return
        spelled = ", ".join(f"{number + 0:.2f}" for number in self._vertical.up.round(2))
        self._mounted = f" in {frame}, where up is ({spelled}), from {source}" if frame else ""
        if frame and state[:2] != self._announced[:2]:
            self.get_logger().info(f"tracking{self._mounted}")
        self._announced = state
        self._diagnostics.values |= {"fixed_frame": frame, "up_from": source}
        if frame and self._tf:  # RViz gets a level twin of the frame to stand on.
            [upright] = poses.poses(np.zeros((1, 3)), level.T[None])
            self._tf.send_fixed(poses.transform(header, f"upright_{self._tag}", upright))

    def _check(self) -> None:
        for part in (self._input, self._obstacles, self._humans):
            part.check()
        self._diagnostics.report_unavailable(self._position.output)
        self._hear_labels_if(self._humans.is_wanted)
        self._vertical.from_tf = self._frames.up_in(self._frames.frame)

    def _withdraw_if_stale(self) -> None:
        is_withheld = time.monotonic() - self._shown_at > _WITHHELD_S and self._upstream.fault
        if self._diagnostics.is_stale or is_withheld:
            self._withdraw()

    def _withdraw(self) -> None:
        self._obstacles.withhold()
        if self._shown:
            header, self._shown = self._shown, None
            self._publish_operator(header, None)
            self._publish_details(header, [], None)

    def _distrust(self, fault: str) -> None:
        self._faults.send(fault)
        self._diagnostics.distrust(fault)
        if fault:
            self._obstacles.withhold()

    def _configure(self, settings: TrackerNodeSettings) -> None:
        if settings.operator_pose:
            from ...keyposes.names import check_known
            from ...keyposes.user_model import load_in_use

            model, _ = load_in_use(settings.model, self.get_namespace())
            check_known("the parameter operator_pose", settings.operator_pose, model.names)
        self._settings = settings
        self._tracker.configure(settings)
        self._hear_labels_if(bool(settings.operator_pose))

    def _hear_labels_if(self, is_needed: bool) -> None:
        if is_needed and not self._key_poses:
            self._key_poses = self.create_subscription(
                DiagnosticArray, "key_poses", self._on_key_poses, INPUT_QUEUE
            )

    def _on_floor(self, message: Vector3Stamped) -> None:
        below = np.clip([message.vector.x, message.vector.y, message.vector.z], -1e3, 1e3)
        placement = self._frames.place(message.header) if self._frames.frame else IN_PLACE
        if placement and (height := np.linalg.norm(below)) > 0:
            normal = placement.rotation @ below / -height
            self._vertical.note_floor(np.append(normal, height - normal @ placement.position))

    def _on_key_poses(self, message: DiagnosticArray) -> None:
        try:
            labels = decode_key_poses(message)
            self._tracker.operator.note_poses({own.id: own.names for own in labels})
            self._humans.publish_labels(message.header, labels)
        except ValueError as error:
            self._diagnostics.report("key_poses", f"ignoring bad key poses: {error}")

    def _on_assign(self, message: Int32) -> None:
        try:
            self._tracker.operator.assign(message.data)
        except ValueError as error:
            self._diagnostics.report("assign", f"cannot assign the operator: {error}")

    def _on_release(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        operator = self._tracker.operator
        response.success, who = operator.is_taken, operator.id or "the absent operator"
        response.message = f"released {who}" if response.success else "there is no operator"
        operator.release()
        return response
