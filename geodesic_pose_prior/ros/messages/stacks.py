"""People in the types that robots' own stacks read.

Those packages may be absent, so each function is given its package's `msg` module.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from geometry_msgs.msg import Pose, PoseStamped, PoseWithCovariance, Vector3
from std_msgs.msg import Header

from ...body import bones
from ...body import joints as j
from ...body.capsules import END, RADIUS, START, axes_of
from ...body.level import level_rotation, turns
from ...body.person import Person
from ...common.arrays import Array
from ...keyposes.events import KeyPose
from ...keyposes.names import FALL, POINTING, RESERVED
from ...keyposes.pointing import Pointing
from .poses import facing, poses

_BOX_MARGIN_M = 0.12  # From the outermost joints to the skin.
_TILT_VARIANCE = 1e-4  # Poses are level by definition.
_TURN_RATE_VARIANCE = 1.0


def odometry(
    msgs: Any, header: Header, frame: str, person: Person, foot: Array, level: Array, spread: Array
) -> Any:
    """At `foot`, with the twist in the person's `frame`. `spread` is the velocity's covariance."""
    axes = facing([person], level)[0]
    message = msgs.Odometry(header=header, child_frame_id=frame)
    message.pose = _uncertain_pose(person, foot, axes)
    left = j.leftward(person.joints) @ axes
    turning = j.leftward(person.velocity) @ axes
    ahead, aside, _ = (person.velocity[j.HIPS].mean(axis=0) @ axes).tolist()
    message.twist.twist.linear = Vector3(x=ahead, y=aside)
    message.twist.twist.angular = Vector3(
        z=float(np.cross(left, turning)[2] / (left @ left + 1e-6))
    )
    rates = np.diag([_TILT_VARIANCE, _TILT_VARIANCE, _TURN_RATE_VARIANCE])
    message.twist.covariance = _block_diagonal(axes.T @ spread @ axes, rates)
    return message


def detections(
    msgs: Any, header: Header, people: Sequence[Person], labels: Sequence[KeyPose], up: Array
) -> Any:
    """An upright box around each person. Its hypotheses are `person`, and then their names."""
    message = msgs.Detection3DArray(header=header)
    for person, label in zip(people, labels, strict=True):
        axes = facing([person], level_rotation(up))[0]
        own = person.joints @ axes
        [centre] = poses(((own.max(axis=0) + own.min(axis=0)) / 2 @ axes.T)[None], axes[None])
        x, y, z = (np.ptp(own, axis=0) + 2 * _BOX_MARGIN_M).tolist()
        pose = _uncertain_pose(person, person.joints[j.HIPS].mean(axis=0), axes)
        acts = (
            ["operator"] * label.is_operator
            + [POINTING] * label.is_pointing
            + [FALL] * label.fallen
        )
        scores = {"person": 1.0} | {name: label.confidence for name in label.names if name}
        results = [
            msgs.ObjectHypothesisWithPose(
                hypothesis=msgs.ObjectHypothesis(class_id=name, score=score), pose=pose
            )
            for name, score in (scores | dict.fromkeys(acts, 1.0)).items()
            if name not in RESERVED
        ]
        box = msgs.BoundingBox3D(center=centre, size=Vector3(x=x, y=y, z=z))
        message.detections.append(
            msgs.Detection3D(header=header, id=str(person.id), bbox=box, results=results)
        )
    return message


def collision_object(msgs: Any, header: Header, name: str, capsules: Array | None) -> Any:
    """A cylinder that holds each capsule; with none, the object's removal."""
    from shape_msgs.msg import SolidPrimitive  # It comes with moveit_msgs.

    kind = msgs.CollisionObject
    if capsules is None:
        return kind(header=header, id=name, operation=kind.REMOVE)
    starts, ends, radii = capsules[:, START], capsules[:, END], capsules[:, RADIUS]
    sizes = np.column_stack([np.linalg.norm(ends - starts, axis=1) + 2 * radii, radii]).tolist()
    return kind(
        header=header,
        id=name,
        operation=kind.ADD,
        pose=Pose(),
        primitives=[SolidPrimitive(type=SolidPrimitive.CYLINDER, dimensions=own) for own in sizes],
        primitive_poses=poses((starts + ends) / 2, axes_of(capsules)),
    )


def goal(header: Header, ray: Pointing, up: Array) -> PoseStamped:
    """Level at the floor target, facing the way that was pointed."""
    assert ray.floor_target is not None
    x, y, _ = (level := level_rotation(up)) @ ray.direction
    axes = level.T @ turns(np.arctan2(y, x))
    return PoseStamped(header=header, pose=poses(ray.floor_target[None], axes[None])[0])


def _uncertain_pose(person: Person, place: Array, axes: Array) -> PoseWithCovariance:
    """The heading is as uncertain as the shoulders are, over their distance."""
    spread = person.covariance[j.HIPS].mean(axis=0)
    ahead, width = axes[:, 0], bones.ADULT_BONES_M[bones.SHOULDER_LINE]
    heading = ahead @ person.covariance[j.SHOULDERS].sum(axis=0) @ ahead / width**2
    turning = axes @ np.diag([_TILT_VARIANCE, _TILT_VARIANCE, heading]) @ axes.T
    return PoseWithCovariance(
        pose=poses(place[None], axes[None])[0], covariance=_block_diagonal(spread, turning)
    )


def _block_diagonal(linear: Array, angular: Array) -> Array:
    whole = np.zeros((6, 6))
    whole[:3, :3], whole[3:, 3:] = linear, angular
    return whole.ravel()
