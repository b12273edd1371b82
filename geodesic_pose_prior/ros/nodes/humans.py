"""The tracker's people under `/humans/bodies/`, for ROS4HRI's clients."""

from collections.abc import Sequence
from typing import Any

from rclpy.node import Node
from sensor_msgs.msg import CameraInfo, JointState
from std_msgs.msg import Header

from ...body.person import Person
from ...drivers import images
from ...keyposes.events import KeyPose
from .. import tf
from ..messages import hri, poses
from ..topics import DriverInput, ForeignOutput, Output
from .diagnostics import Diagnostics
from .parameters import CameraTopics

_TRACKED = "/humans/bodies/tracked"


class Humans:
    """A body's id is the ending of its TF frames. All waits for a subscriber to `tracked`."""

    def __init__(
        self,
        node: Node,
        tag: str,
        topics: CameraTopics,
        frames: tf.Frames,
        diagnostics: Diagnostics,
    ) -> None:
        self._node, self._tag, self._frames, self._diagnostics = node, tag, frames, diagnostics
        self._info_topic = topics.info_topic
        # A system that gives us its keypoints would get them back, and we would track ourselves.
        is_input = node.resolve_topic_name(topics.keypoints_topic) == node.resolve_topic_name(
            _TRACKED
        )
        self._tracked = None if is_input else ForeignOutput(node, "hri_msgs/IdsList", _TRACKED)
        self._bodies: dict[int, dict[str, Output]] = {}
        self._infos: DriverInput | None = None
        self._info: CameraInfo | None = None

    @property
    def is_wanted(self) -> bool:
        return bool(self._tracked and self._tracked.is_wanted)

    def check(self) -> None:
        self._diagnostics.report_unavailable(*filter(None, [self._tracked]))
        if self.is_wanted and not self._infos:
            self._infos = DriverInput(
                self._node, CameraInfo, self._info_topic, self._keep, is_lasting=True
            )

    def publish(self, header: Header, people: Sequence[Person]) -> None:
        if not (self._tracked and (self._tracked.is_wanted or self._bodies)):
            return
        people = people if self._tracked.is_wanted else []
        for id in self._bodies.keys() - {person.id for person in people}:
            for output in self._bodies.pop(id).values():
                output.close()
        ids = [f"{self._tag}_{person.id}" for person in people]
        for person, name in zip(people, ids, strict=True):
            if person.id not in self._bodies:
                self._bodies[person.id] = self._outputs(self._tracked, name)
            self._bodies[person.id]["joint_states"].send(
                poses.joint_state, header, person, f"_{name}"
            )
            self._publish_in_image(self._tracked.messages, header, person)
        self._tracked.send(lambda msgs: msgs.IdsList(header=header, ids=ids))

    def publish_labels(self, header: Header, labels: Sequence[KeyPose]) -> None:
        for label in labels:
            if self._tracked and (outputs := self._bodies.get(label.id)):
                outputs["posture"].send(hri.posture, self._tracked.messages, header, label)
                outputs["gesture"].send(hri.gesture, self._tracked.messages, header, label)

    def _outputs(self, tracked: ForeignOutput, name: str) -> dict[str, Output]:
        msgs, folder = tracked.messages, tracked.name.rpartition("/")[0]
        kinds = {
            "roi": msgs.NormalizedRegionOfInterest2D,
            "skeleton2d": msgs.Skeleton2D,
            "joint_states": JointState,
            "posture": msgs.BodyPosture,
            "gesture": msgs.Gesture,
        }
        return {n: Output(self._node, kind, f"{folder}/{name}/{n}") for n, kind in kinds.items()}

    def _publish_in_image(self, msgs: Any, header: Header, person: Person) -> None:
        roi, skeleton = (self._bodies[person.id][name] for name in ("roi", "skeleton2d"))
        if not (roi.is_wanted or skeleton.is_wanted):
            return None
        try:
            if not (info := self._info):
                raise ValueError(f"no {self._info_topic} has arrived; set camera_info_topic")
            optical = Header(stamp=header.stamp, frame_id=info.header.frame_id)
            if not (placement := self._frames.place(optical)):
                raise ValueError(f"there is no transform to {optical.frame_id}")
            camera = images.camera_of(info)
        except ValueError as error:
            return self._diagnostics.report("humans", f"bodies have no roi or skeleton2d: {error}")
        joints, size = placement.inward(person.joints), images.size_of(info)
        points = hri.in_image(joints, person.status == "measured", camera, size)
        roi.send(hri.region, msgs, optical, points)
        return skeleton.send(hri.skeleton, msgs, optical, points)

    def _keep(self, info: CameraInfo) -> None:
        self._info = info
