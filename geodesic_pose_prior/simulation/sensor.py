"""What depth cameras do to a clean image: noise, steps, ragged edges, shadows and holes."""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter

from ..common.arrays import Array
from ..common.jit import kernel
from .rendering import THING

_FIELD_PX = 768
_BLURS_PX = (0.7, 0.7, 0.8, 2.5, 3.5)  # Two sideways, along the ray, for cloth, and for holes.
_DISPARITY_STEPS_M = 350.0  # Of a Kinect v1: its step is the squared depth over this.


class _Flaws(NamedTuple):
    """Of one camera. Thresholds are deviations of a random field."""

    ragged_px: float
    noise_per_m: float
    steps_m: float
    baseline_px_m: float
    wrinkles_m: float
    hole_threshold: float
    edge_threshold: float
    range_m: float
    fattens: bool
    has_flying_pixels: bool


class DepthNoise:
    """Each image comes from another camera, of structured light or of time of flight."""

    def __init__(self, rng: np.random.Generator) -> None:
        self._rng = rng
        # Drawn once, since fresh fields would cost more than all the rest of an image.
        fields = [
            gaussian_filter(rng.normal(size=(_FIELD_PX, _FIELD_PX)), blur) for blur in _BLURS_PX
        ]
        self._fields = np.dstack([field / field.std() for field in fields]).astype(np.float32)

    def seen(self, depth: Array, tags: Array, focal: float) -> tuple[Array, Array]:
        """Metres, with zero for no reading, and the tags of what each pixel now shows."""
        rng, (height, width) = self._rng, depth.shape
        top, left = rng.integers(_FIELD_PX - height), rng.integers(_FIELD_PX - width)
        is_stereo = rng.random() < 0.7
        flaws = _Flaws(
            ragged_px=rng.uniform(0.2, 0.8) if is_stereo else rng.uniform(0, 0.4),
            noise_per_m=rng.uniform(0.0004, 0.0024) if is_stereo else rng.uniform(0.0001, 0.0008),
            steps_m=_DISPARITY_STEPS_M * rng.choice([1, 1, 3]) if is_stereo else 1e5,
            baseline_px_m=rng.choice([-1, 1]) * rng.uniform(0, 0.075) * focal * is_stereo,
            wrinkles_m=rng.uniform(0.002, 0.01),
            hole_threshold=rng.uniform(1.9, 4.5),
            edge_threshold=rng.uniform(0, 3),
            range_m=rng.uniform(5, 12),
            fattens=rng.random() < 0.4,
            has_flying_pixels=not is_stereo,
        )
        return _degraded(depth, tags, self._fields[top : top + height, left : left + width], flaws)


@kernel
def _degraded(depth: Array, tags: Array, fields: Array, flaws: _Flaws) -> tuple[Array, Array]:
    """z <- steps / round(steps / (z + (0.001 + noise z^2) e)), at a shaken pixel, unless lost."""
    height, width = depth.shape
    metres, shown = np.zeros(depth.shape, np.float32), np.zeros(depth.shape, np.int8)
    for row in range(height):
        lit = -1e9  # How far the projector's beam has come along this row.
        for step in range(width):
            column = step if flaws.baseline_px_m > 0 else width - 1 - step
            down, across, along, cloth, hole = fields[row, column]
            r = min(max(int(row + flaws.ragged_px * down + 0.5), 0), height - 2)
            c = min(max(int(column + flaws.ragged_px * across + 0.5), 0), width - 2)
            if flaws.fattens and depth[r, c + 1] < depth[r, c] - 0.1:
                c += 1
            z, tag = depth[r, c], tags[r, c]
            below, right = depth[r + 1, c], depth[r, c + 1]
            beside = below if abs(below - z) > abs(right - z) else right
            beam = step + abs(flaws.baseline_px_m) / depth[row, column]
            lit = max(lit, beam)
            steepness = min(abs(beside - z) / (0.03 * z), 1.0)
            darkness = hole + 0.4 * along + 0.06 * z + (2.8 if tag < 0 else 0.0)
            is_hole = darkness > flaws.hole_threshold + 0.3 or z + 0.3 * hole > flaws.range_m
            if is_hole or beam < lit - 1 or steepness * (1 + cloth) > 0.7 + flaws.edge_threshold:
                continue
            if flaws.has_flying_pixels and steepness == 1 and down > 0.5 and abs(beside - z) < 2:
                z += (beside - z) * min(abs(across), 1.0) / 2
            z += (0.001 + flaws.noise_per_m * z * z) * (0.8 * along + 0.6 * hole)
            z += flaws.wrinkles_m * cloth if abs(tag) > THING else 0.0
            metres[row, column] = flaws.steps_m / int(flaws.steps_m / z + 0.5)
            shown[row, column] = abs(tag)
    return metres, shown
