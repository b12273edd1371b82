"""Orientations and anatomical angles, from joint positions alone.

Frames and names follow REP 155: standing at rest, every frame has x ahead, y left and z up.
"""

import math

import numpy as np

from ..common.arrays import Array
from ..common.jit import kernel, subkernel
from ..common.linalg import dot
from . import joints as j

ANGLE_NAMES = (
    "waist", "r_head", "y_head", "p_head",
    "l_y_shoulder", "l_p_shoulder", "l_r_shoulder", "l_elbow",
    "r_y_shoulder", "r_p_shoulder", "r_r_shoulder", "r_elbow",
    "l_y_hip", "l_p_hip", "l_r_hip", "l_knee",
    "r_y_hip", "r_p_hip", "r_r_hip", "r_knee",
)  # fmt: skip

# Below this bend, a limb's twist is mostly noise and fades to the neutral one.
_STRAIGHT_RAD = 0.3


@kernel
def orientations(joints: Array) -> Array:
    """(15, 3, 3) rotations whose columns are each joint's axes.

    The neck carries the shoulders' frame and the torso the hips'. A limb joint carries the frame
    of the bone below it; wrists and ankles repeat the last, since their own twist is unknown.
    """
    frames = np.empty((15, 3, 3))
    spine = direction(joints[j.NECK] - joints[j.TORSO])
    for joint, left, right in (
        (j.NECK, j.LEFT_SHOULDER, j.RIGHT_SHOULDER),
        (j.TORSO, j.LEFT_HIP, j.RIGHT_HIP),
    ):
        set_frame(frames[joint], cross(joints[left] - joints[right], spine), spine)
    crown = direction(joints[j.HEAD] - joints[j.NECK])
    set_frame(frames[j.HEAD], _swung_ahead(frames[j.NECK], crown), crown)
    for limb in range(4):
        root, middle, end = j.LIMBS[limb]
        # Elbows bend forwards and knees backwards.
        trunk, bend = (frames[j.NECK], -1.0) if limb < 2 else (frames[j.TORSO], 1.0)
        upper = direction(joints[root] - joints[middle])
        lower = direction(joints[middle] - joints[end])
        sideways = bend * (lower - dot(lower, upper) * upper)
        evidence = dot(sideways, sideways) / _STRAIGHT_RAD**3
        set_frame(frames[root], _swung_ahead(trunk, upper) + evidence * sideways, upper)
        set_frame(frames[middle], cross(frames[root, :, 1].copy(), lower), lower)
        set_frame(frames[end], frames[middle, :, 0].copy(), lower)
    return frames


@kernel
def joint_angles(frames: Array) -> Array:
    """Radians, in `ANGLE_NAMES` order. The waist and the head's yaw cannot be seen, and are 0."""
    angles, head = np.zeros((5, 4)), _relative(frames, j.NECK, j.HEAD)
    angles[0, 1] = math.atan2(-head[1, 2], head[2, 2])
    angles[0, 3] = math.atan2(-head[0, 2], math.hypot(head[1, 2], head[2, 2]))
    for limb in range(4):
        side, own = 1 - 2 * (limb % 2), angles[1 + limb]
        upper = _relative(frames, j.NECK if limb < 2 else j.TORSO, j.LIMBS[limb, 0])
        if limb < 2:
            own[0] = math.atan2(-upper[0, 2], -side * upper[1, 2])
            own[1] = math.atan2(math.hypot(upper[0, 2], upper[1, 2]), upper[2, 2])
            # The x axis after the first two rotations, against the arm's own.
            x, y = math.cos(own[0]), -side * math.sin(own[0])
            along, across = x * upper[0, 0] + y * upper[1, 0], x * upper[0, 1] + y * upper[1, 1]
            own[2] = side * math.atan2(-across, along)
        else:
            own[0] = math.atan2(upper[0, 1], upper[1, 1])
            own[1] = side * math.atan2(upper[2, 1], math.hypot(upper[0, 1], upper[1, 1]))
            own[2] = math.atan2(upper[2, 0], upper[2, 2])
        lower = _relative(frames, j.LIMBS[limb, 0], j.LIMBS[limb, 1])
        own[3] = math.atan2(-lower[0, 2], lower[2, 2])
    return angles.ravel()


@kernel
def quaternions(frames: Array) -> Array:
    """Rotations R (N, 3, 3) as q = (x, y, z, w), in a tenth of SciPy's time.

    With v = (x, y, z): 4 w w = 1 + tr R, 4 v v' = R + R' + (1 - tr R) I, and 4 w [v]x = R - R'.
    """
    result = np.empty((len(frames), 4))
    for index, m in enumerate(frames):
        # Four times q q'. Its row with the largest diagonal entry is the best conditioned.
        outer, trace = np.empty((4, 4)), m[0, 0] + m[1, 1] + m[2, 2]
        outer[3, 3], best = 1 + trace, 3
        for a in range(3):
            b, c = (a + 1) % 3, (a + 2) % 3
            outer[a, a] = 1 + 2 * m[a, a] - trace
            outer[a, b] = outer[b, a] = m[a, b] + m[b, a]
            outer[a, 3] = outer[3, a] = m[c, b] - m[b, c]
            best = a if outer[a, a] > outer[best, best] else best
        for part in range(4):
            result[index, part] = outer[best, part] / (2 * math.sqrt(outer[best, best]))
    return result


@kernel
def frame_along(x: Array) -> Array:
    """A rotation whose x axis is `x`."""
    frame = np.empty((3, 3))
    set_frame(frame, x, direction(cross(x, np.array([0.36, 0.48, 0.8]))))
    return frame


@subkernel
def _relative(frames: Array, parent: int, child: int) -> Array:
    """R_parent' R_child."""
    return frames[parent].T @ frames[child]


@kernel
def _swung_ahead(frame: Array, z: Array) -> Array:
    """x - x.z / (1 + c.z) (c + z): the x axis, once the z axis c has swung straight to `z`."""
    x_axis, z_axis = frame[:, 0].copy(), frame[:, 2].copy()
    return x_axis - dot(z, x_axis) / max(1 + dot(z, z_axis), 1e-6) * (z_axis + z)


@kernel
def set_frame(frame: Array, ahead: Array, z: Array) -> None:
    """Set the columns to y x z, y = unit(z x ahead), and z, so that x is nearest to `ahead`."""
    y = cross(z, ahead)
    if dot(y, y) < 1e-16:
        y = cross(z, np.array([0.48, 0.6, 0.64]))
    y = direction(y)
    x = cross(y, z)
    for axis in range(3):
        frame[axis, 0], frame[axis, 1], frame[axis, 2] = x[axis], y[axis], z[axis]


@kernel
def direction(vector: Array) -> Array:
    length = math.sqrt(dot(vector, vector))
    return vector / length if length > 1e-9 else np.array([0.0, 0.0, 1.0])


@kernel
def cross(a: Array, b: Array) -> Array:
    return np.array(
        [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]]
    )
