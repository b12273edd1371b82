"""Depth images of a scene, by casting one ray a pixel. Bodies are capsules."""

import math

import numpy as np

from ..arrays import Array
from ..body import joints as j
from ..compiled import kernel
from ..depth.camera import Camera
from .scene import Box, Scene

# Two joints and a radius, in metres.
_CAPSULES = [
    (j.HEAD, j.HEAD, 0.105),
    (j.NECK, j.HEAD, 0.055),
    (j.NECK, j.TORSO, 0.09),
    (j.LEFT_SHOULDER, j.RIGHT_SHOULDER, 0.06),
    (j.LEFT_HIP, j.RIGHT_HIP, 0.1),
    *((side, j.TORSO, 0.07) for side in j.SHOULDERS),
    *((side, j.TORSO, 0.11) for side in j.HIPS),
    *((shoulder, hip, 0.06) for shoulder, hip in zip(j.SHOULDERS, j.HIPS, strict=True)),
    *((limb[0], limb[1], r) for limb, r in zip(j.LIMBS, (0.048, 0.048, 0.08, 0.08), strict=True)),
    *((limb[1], limb[2], r) for limb, r in zip(j.LIMBS, (0.04, 0.04, 0.055, 0.055), strict=True)),
]
_ENDS = np.array([capsule[:2] for capsule in _CAPSULES])
_RADII = np.array([capsule[2] for capsule in _CAPSULES])
_CUBE = np.array(list(np.ndindex(2, 2, 2))) * 2 - 1


class Renderer:
    def __init__(self, scene: Scene, camera: Camera, shape: tuple[int, int]) -> None:
        self._camera, self._rays = camera, camera.rays(*shape)
        directions = self._rays @ scene.camera_axes
        _, depth = _box_crossings(scene.room, scene.camera_position, directions)
        for box in scene.furniture:
            enter, leave = _box_crossings(box, scene.camera_position, directions)
            depth = np.where((enter > 0) & (enter < leave), np.minimum(depth, enter), depth)
        self.empty_room = depth.astype(np.float32)

    def with_body(self, depth: Array, joints: Array) -> Array:
        """A copy of `depth` with a body drawn in. `joints` are in the optical frame."""
        depth, ends = depth.copy(), joints[_ENDS]
        corners = ends[:, :, None] + 1.2 * _RADII[:, None, None, None] * _CUBE
        pixels = self._camera.project(corners).reshape(len(ends), -1, 2)
        size = depth.shape[::-1]
        lows = np.nan_to_num(pixels.min(axis=1), nan=0).clip(0, size).astype(int)
        highs = np.nan_to_num(pixels.max(axis=1) + 2, nan=max(size)).clip(0, size).astype(int)
        _draw_capsules(depth, self._rays, ends, _RADII, lows, highs)
        return depth


def _box_crossings(box: Box, origin: Array, directions: Array) -> tuple[Array, Array]:
    """How far along each ray it enters the box, and leaves it."""
    with np.errstate(divide="ignore"):
        low, high = ((np.array(corner) - origin) / directions for corner in box)
    return np.minimum(low, high).max(axis=-1), np.maximum(low, high).min(axis=-1)


@kernel
def _draw_capsules(
    depth: Array, rays: Array, ends: Array, radii: Array, lows: Array, highs: Array
) -> None:
    for capsule in range(len(ends)):
        (ax, ay, az), (bx, by, bz) = ends[capsule, 0], ends[capsule, 1]
        dx, dy, dz = bx - ax, by - ay, bz - az
        for row in range(lows[capsule, 1], highs[capsule, 1]):
            for column in range(lows[capsule, 0], highs[capsule, 0]):
                x, y = rays[row, column, 0], rays[row, column, 1]
                ray_squared, ray_start = x * x + y * y + 1, x * ax + y * ay + az
                ray_axis = x * dx + y * dy + dz
                # Hit the sphere around the point of the axis that is nearest to the ray.
                skew = ray_squared * (dx * dx + dy * dy + dz * dz) - ray_axis**2
                along = ray_axis * ray_start - ray_squared * (dx * ax + dy * ay + dz * az)
                along = min(max(along / (skew + 1e-12), 0.0), 1.0)
                cx, cy, cz = ax + along * dx, ay + along * dy, az + along * dz
                middle = (x * cx + y * cy + cz) / ray_squared
                room = middle**2 - (cx * cx + cy * cy + cz * cz - radii[capsule] ** 2) / ray_squared
                if room > 0 and 0 < middle - math.sqrt(room) < depth[row, column]:
                    depth[row, column] = middle - math.sqrt(room)
