"""People as poses, angles and transforms."""

from collections.abc import Sequence

import numpy as np
from geometry_msgs.msg import (
    Point,
    Pose,
    PoseArray,
    PoseStamped,
    Quaternion,
    Transform,
    TransformStamped,
    Vector3,
)
from sensor_msgs.msg import JointState
from std_msgs.msg import Header

from ...body import bones
from ...body.joints import HIPS, JOINTS, TORSO
from ...body.level import turns
from ...body.orientation import ANGLE_NAMES, frame_along, joint_angles, orientations, quaternions
from ...body.person import Person
from ...common.arrays import Array

# REP 155's link for each joint. Its torso is between the shoulders, and its body between the hips.
_FRAME_NAMES = ["head", "torso", "body", *(f"{j[0]}_{j.split('_')[1]}" for j in JOINTS[3:])]


def decode_pose(message: PoseArray) -> Array | None:
    """The joints (15, 3) of `operator/pose` or `operator/forecast`; None when there is nobody."""
    rows = [(pose.position.x, pose.position.y, pose.position.z) for pose in message.poses]
    return np.array(rows) if rows else None


def points(positions: Array) -> list[Point]:
    return [Point(x=x, y=y, z=z) for x, y, z in positions.tolist()]


def poses(positions: Array, frames: Array) -> list[Pose]:
    rotations = quaternions(np.ascontiguousarray(frames)).tolist()
    return [
        Pose(position=point, orientation=Quaternion(x=x, y=y, z=z, w=w))
        for point, (x, y, z, w) in zip(points(positions), rotations, strict=True)
    ]


def joint_poses(header: Header, person: Person | None, ahead: float = 0.0) -> PoseArray:
    if person is None:
        return PoseArray(header=header)
    joints = person.forecast(ahead) if ahead else person.joints
    return PoseArray(header=header, poses=poses(joints, orientations(joints)))


def facing(people: Sequence[Person], level: Array) -> Array:
    """(n, 3, 3) rotations with x where each person faces, and z up."""
    bodies = bones.to_bones(np.array([person.joints for person in people]))
    return level.T @ turns(bones.headings(bodies @ level.T))


def positions(header: Header, people: Sequence[Person], level: Array) -> PoseArray:
    """Each pelvis."""
    if not people:
        return PoseArray(header=header)
    pelvises = np.array([person.joints[HIPS].mean(axis=0) for person in people])
    return PoseArray(header=header, poses=poses(pelvises, facing(people, level)))


def joint_state(header: Header, person: Person | None, suffix: str = "") -> JointState:
    if person is None:
        return JointState(header=header)
    angles = joint_angles(orientations(person.joints)).tolist()
    return JointState(header=header, name=[name + suffix for name in ANGLE_NAMES], position=angles)


def ray(header: Header, origin: Array, direction: Array) -> PoseStamped:
    return PoseStamped(header=header, pose=poses(origin[None], frame_along(direction)[None])[0])


def body_transforms(header: Header, person: Person, tag: str) -> list[TransformStamped]:
    """`body_<tag>_<id>` in the sensor's frame, and the other links in the body's."""
    frames, pelvis = orientations(person.joints), person.joints[HIPS].mean(axis=0)
    offsets, relative = (person.joints - pelvis) @ frames[TORSO], frames[TORSO].T @ frames
    offsets[TORSO], relative[TORSO] = pelvis, frames[TORSO]
    suffix = f"{tag}_{person.id}"
    in_body = Header(stamp=header.stamp, frame_id=f"body_{suffix}")
    return [
        transform(header if link == "body" else in_body, f"{link}_{suffix}", pose)
        for link, pose in zip(_FRAME_NAMES, poses(offsets, relative), strict=True)
    ]


def transform(header: Header, child: str, pose: Pose) -> TransformStamped:
    shift = Vector3(x=pose.position.x, y=pose.position.y, z=pose.position.z)
    motion = Transform(translation=shift, rotation=pose.orientation)
    return TransformStamped(header=header, child_frame_id=child, transform=motion)
