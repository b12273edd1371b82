"""Takes the robot's own body out of a depth image."""

from functools import lru_cache

import numpy as np

from ..body.capsules import RADIUS
from ..common.arrays import Array
from ..common.jit import kernel
from .camera import Camera
from .frame import DepthFrame
from .planes import thickness


def without(capsules: Array, frame: DepthFrame) -> DepthFrame:
    """With no reading wherever the frame shows one of the capsules, which are in its own frame."""
    if not len(capsules):
        return frame
    rays, metres = (
        _rays(frame.camera.lens, frame.shape),
        np.array(frame.metres, np.float32, order="C"),
    )
    _clear(metres.ravel(), rays, capsules.astype(np.float32))
    return DepthFrame.of_pixels(metres, 1.0, frame.camera)


@lru_cache(maxsize=2)
def _rays(lens: tuple, shape: tuple[int, int]) -> Array:
    return np.ascontiguousarray(Camera.of_lens(lens).rays(*shape).reshape(-1, 3).T[:2], np.float32)


@kernel
def _clear(metres: Array, rays: Array, capsules: Array) -> None:
    """Where min |p - a - t (b - a)| over 0 <= t <= 1 is within the radius and the noise."""
    zero, one = np.float32(0), np.float32(1)
    for capsule in capsules:
        ax, ay, az = capsule[0], capsule[1], capsule[2]
        bx, by, bz = capsule[3] - ax, capsule[4] - ay, capsule[5] - az
        scale = one / (bx * bx + by * by + bz * bz + np.float32(1e-9))
        limit = np.float32(capsule[RADIUS] + thickness(az)) ** 2
        for pixel in range(len(metres)):
            depth = metres[pixel]
            x, y, z = depth * rays[0, pixel] - ax, depth * rays[1, pixel] - ay, depth - az
            t = min(max(scale * (x * bx + y * by + z * bz), zero), one)
            is_inside = (x - t * bx) ** 2 + (y - t * by) ** 2 + (z - t * bz) ** 2 < limit
            metres[pixel] = zero if is_inside else depth
