"""The whole job with no ROS: the three stages in a row. Each node wraps one of them."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from numpy.typing import ArrayLike

from .body.joints import Skeleton
from .body.level import OPTICAL_UP
from .body.person import Person
from .bridge.bridge import Bridge, CameraSettings
from .depth.frame import DepthFrame
from .keyposes.labeller import LabellerSettings
from .keyposes.model import KeyPoses
from .keyposes.names import check_known
from .keyposes.people import PeopleLabeller, Result
from .tracking.prior.pose_prior import PosePrior
from .tracking.settings import TrackerSettings
from .tracking.tracker import Tracker

if TYPE_CHECKING:
    from .detection.detector import Detector


class Pipeline:
    """`up` is roughly against gravity in the camera's frame. A model of None is the shipped one."""

    def __init__(
        self,
        up: ArrayLike = OPTICAL_UP,
        model: KeyPoses | None = None,
        *,
        prior: PosePrior | None = None,
        detector: "Detector | None" = None,
        camera: CameraSettings | None = None,
        tracking: TrackerSettings | None = None,
        labelling: LabellerSettings | None = None,
    ) -> None:
        self.bridge = Bridge(up, detector, camera)
        self.tracker = Tracker(up, prior, tracking)
        self.labeller = PeopleLabeller(model or KeyPoses.load(), labelling)
        self.fault = ""
        if tracking and tracking.operator_pose:
            check_known("operator_pose", tracking.operator_pose, self.labeller.model.names)

    def update(
        self,
        stamp: float,
        skeletons: Iterable[Skeleton] | None = None,
        depth: DepthFrame | None = None,
    ) -> Result:
        """Take one frame, at `stamp` seconds. With `skeletons` None, people are found in depth."""
        people = self.track(stamp, skeletons, depth)
        up, floor = self.tracker.vertical.up, self.tracker.vertical.floor
        result = self.labeller.update(stamp, people, up, fault=self.fault, floor=floor)
        self.tracker.operator.note_poses({pose.id: pose.names for pose in result.key_poses})
        return result

    def track(
        self,
        stamp: float,
        skeletons: Iterable[Skeleton] | None = None,
        depth: DepthFrame | None = None,
    ) -> list[Person]:
        """The first two stages alone, for when no labels are wanted. It sets `fault`."""
        observation = self.bridge.update(stamp, skeletons, depth)
        self.tracker.vertical.note_floor(observation.floor)
        if observation.skeletons is None:
            self.fault = observation.fault
            return []
        people = self.tracker.update(stamp, observation.skeletons)
        self.fault = observation.fault or self.tracker.fault
        return people
