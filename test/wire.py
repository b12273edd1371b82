"""Messages that are built the same way by several tests."""

from geometry_msgs.msg import Quaternion, Transform, TransformStamped, Vector3
from scipy.spatial.transform import Rotation

from geodesic_pose_prior.ros.topics import header_at

# In the order that they are sent. OpenNI's left is the person's right.
_OPENNI = {
    "head": 0, "neck": 1, "torso": 2,
    "left_shoulder": 6, "left_elbow": 7, "left_hand": 8,
    "right_shoulder": 3, "right_elbow": 4, "right_hand": 5,
    "left_hip": 12, "left_knee": 13, "left_foot": 14,
    "right_hip": 9, "right_knee": 10, "right_foot": 11,
}  # fmt: skip


def transform(parent, child, stamp, position, rotation=None):
    x, y, z, w = (
        (0.0, 2.0, 0.0, 1.0) if rotation is None else Rotation.from_matrix(rotation).as_quat()
    )
    shift = Vector3(**dict(zip("xyz", map(float, position), strict=True)))
    motion = Transform(translation=shift, rotation=Quaternion(x=x, y=y, z=z, w=w))
    return TransformStamped(header=header_at(stamp, parent), child_frame_id=child, transform=motion)


def openni_transforms(joints, user, stamp):
    """Each with its own stamp, and a quaternion that is not of unit length."""
    return [
        transform("camera_depth_frame", f"{name}_{user}", stamp + number * 1e-4, joints[joint])
        for number, (name, joint) in enumerate(_OPENNI.items())
    ]
