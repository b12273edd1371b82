"""What depth cameras do to a clean image: noise, steps, ragged edges, shadows and holes."""

import numpy as np
from scipy.ndimage import gaussian_filter

from ..arrays import Array
from ..compiled import kernel
from .solids import THING

_BANK = 768
_BLURS = (0.7, 0.7, 0.8, 2.5, 3.5)  # Pixels: two sideways, along the ray, for cloth, for holes.
_DISPARITY_STEPS = 350.0  # Of a Kinect v1: its step is the squared depth over this.


class Sensor:
    """Each image comes from another camera, of structured light or of time of flight."""

    def __init__(self, rng: np.random.Generator) -> None:
        self._rng = rng
        # Drawn once, since fresh fields would cost more than all the rest of an image.
        fields = [gaussian_filter(rng.normal(size=(_BANK, _BANK)), blur) for blur in _BLURS]
        self._fields = np.dstack([field / field.std() for field in fields]).astype(np.float32)

    def seen(self, depth: Array, tags: Array, focal: float) -> tuple[Array, Array]:
        """Metres, with zero for no reading, and the tags of what each pixel now shows."""
        rng, (height, width) = self._rng, depth.shape
        top, left = rng.integers(_BANK - height), rng.integers(_BANK - width)
        is_stereo = rng.random() < 0.7
        return _degraded(
            depth, tags, self._fields[top : top + height, left : left + width],
            rng.uniform(0.2, 0.8) if is_stereo else rng.uniform(0, 0.4),
            rng.uniform(0.0004, 0.0024) if is_stereo else rng.uniform(0.0001, 0.0008),
            _DISPARITY_STEPS * rng.choice([1, 1, 3]) if is_stereo else 1e5,
            rng.choice([-1, 1]) * rng.uniform(0, 0.075) * focal * is_stereo,
            rng.uniform(0.002, 0.01), rng.uniform(1.9, 4.5), rng.uniform(0, 3),
            rng.uniform(5, 12), rng.random() < 0.4, not is_stereo,
        )  # fmt: skip


@kernel
def _degraded(
    depth: Array, tags: Array, fields: Array, ragged: float, noise: float, steps: float,
    baseline: float, wrinkles: float, wholeness: float, edge_wholeness: float, reach: float,
    fattens: bool, has_flying_pixels: bool,
) -> tuple[Array, Array]:  # fmt: skip
    height, width = depth.shape
    metres, shown = np.zeros(depth.shape, np.float32), np.zeros(depth.shape, np.int8)
    for row in range(height):
        lit = -1e9  # How far the projector's beam has come along this row.
        for step in range(width):
            column = step if baseline > 0 else width - 1 - step
            down, across = fields[row, column, 0], fields[row, column, 1]
            along = fields[row, column, 2]
            cloth = fields[row, column, 3]
            hole = fields[row, column, 4]
            r = min(max(int(row + ragged * down + 0.5), 0), height - 2)
            c = min(max(int(column + ragged * across + 0.5), 0), width - 2)
            if fattens and depth[r, c + 1] < depth[r, c] - 0.1:
                c += 1
            z, tag = depth[r, c], tags[r, c]
            beside = (
                depth[r + 1, c]
                if abs(depth[r + 1, c] - z) > abs(depth[r, c + 1] - z)
                else depth[r, c + 1]
            )
            beam = step + abs(baseline) / depth[row, column]
            lit = max(lit, beam)
            steepness = min(abs(beside - z) / (0.03 * z), 1.0)
            lost = hole + 0.4 * along + 0.06 * z + (2.8 if tag < 0 else 0.0) > wholeness + 0.3
            if (
                lost
                or beam < lit - 1
                or z + 0.3 * hole > reach
                or steepness * (1 + cloth) > 0.7 + edge_wholeness
            ):
                continue
            if has_flying_pixels and steepness == 1 and down > 0.5 and abs(beside - z) < 2:
                z += (beside - z) * min(abs(across), 1.0) / 2
            z += (0.001 + noise * z * z) * (0.8 * along + 0.6 * hole)
            z += wrinkles * cloth if abs(tag) > THING else 0.0
            metres[row, column], shown[row, column] = steps / int(steps / z + 0.5), abs(tag)
    return metres, shown
