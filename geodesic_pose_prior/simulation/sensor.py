"""What depth cameras do to a clean image: noise, steps, ragged edges, shadows and holes."""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter

from ..common.arrays import Array
from ..common.jit import kernel
from .rendering import THING

_FIELD_PX = 768
# Two sideways, along the ray, for cloth, for holes, and for whole patches.
_BLURS_PX = (0.9, 0.9, 0.8, 2.5, 3.5, 14)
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
    patchiness: float
    warp_px: float
    grazing: float


class DepthNoise:
    """Each image comes from another camera: structured light, stereo or time of flight."""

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
        is_stereo = rng.random() < 0.75
        is_rough = is_stereo and rng.random() < 0.4
        flaws = _Flaws(
            ragged_px=rng.uniform(0.2, 0.8) + 0.5 * is_rough if is_stereo else rng.uniform(0, 0.4),
            noise_per_m=rng.uniform(0.0004, 0.0024) if is_stereo else rng.uniform(0.0001, 0.0008),
            steps_m=_DISPARITY_STEPS_M * rng.choice([1, 1, 3]) if is_stereo else 1e5,
            baseline_px_m=rng.choice([-1, 1]) * rng.uniform(0, 0.075) * focal * is_stereo,
            wrinkles_m=rng.uniform(0.002, 0.013),
            hole_threshold=rng.uniform(1.9, 4.5),
            edge_threshold=rng.uniform(0, 3),
            range_m=rng.uniform(5, 12),
            fattens=rng.random() < 0.4,
            has_flying_pixels=not is_stereo,
            patchiness=rng.uniform(0, 1.1),
            warp_px=rng.uniform(0, 0.9) * (2 if is_rough else 1),
            grazing=rng.uniform(0, 2.5) * (rng.random() < 0.5),
        )
        fields = self._fields[top : top + height, left : left + width]
        metres, shown = _degraded(depth, tags, fields, flaws)
        if rng.random() < 0.45:  # Many cameras fill their holes and smooth what they saw.
            _fill_holes(metres, int(rng.choice([0, 4, 20, width, width])), rng.random() < 0.5)
            metres = _smoothed(
                metres, int(rng.integers(1, 4)), float(rng.choice([0.03, 0.1, 0.3, 0.8, 3]))
            )
            if rng.random() < 0.4:
                metres = (step := rng.uniform(0.01, 0.045)) * np.rint(metres / step)
        if rng.random() < 0.4:  # Registration to a colour camera leaves a blank border.
            above, below, before, after = rng.integers(1, 26, 4)
            metres[:above] = metres[-below:] = metres[:, :before] = metres[:, -after:] = 0
        return metres, shown


@kernel
def _degraded(depth: Array, tags: Array, fields: Array, flaws: _Flaws) -> tuple[Array, Array]:
    """z <- steps / round(steps / (z + (0.001 + noise z^2) e)), at a shaken pixel, unless lost."""
    height, width = depth.shape
    metres, shown = np.zeros(depth.shape, np.float32), np.zeros(depth.shape, np.int8)
    for row in range(height):
        lit = -1e9  # How far the projector's beam has come along this row.
        for step in range(width):
            column = step if flaws.baseline_px_m > 0 else width - 1 - step
            down, across, along, cloth, hole, patch = fields[row, column]
            r = min(
                max(int(row + flaws.ragged_px * down + flaws.warp_px * hole + 0.5), 0), height - 2
            )
            c = min(
                max(int(column + flaws.ragged_px * across + flaws.warp_px * cloth + 0.5), 0),
                width - 2,
            )
            if flaws.fattens and depth[r, c + 1] < depth[r, c] - 0.1:
                c += 1
            z, tag = depth[r, c], tags[r, c]
            below, right = depth[r + 1, c], depth[r, min(c + 1, width - 1)]
            beside = below if abs(below - z) > abs(right - z) else right
            beam = step + abs(flaws.baseline_px_m) / depth[row, column]
            lit = max(lit, beam)
            steepness = min(abs(beside - z) / (0.03 * z), 1.0)
            darkness = 0.8 * hole + flaws.patchiness * patch + 0.4 * along + 0.06 * z
            darkness += flaws.grazing * steepness + (2.8 if tag < 0 else 0.0)
            is_hole = darkness > flaws.hole_threshold + 0.3 or z + 0.3 * hole > flaws.range_m
            if is_hole or beam < lit - 1 or steepness * (1 + cloth) > 0.7 + flaws.edge_threshold:
                continue
            if flaws.has_flying_pixels and steepness == 1 and down > 0.5 and abs(beside - z) < 2:
                z += (beside - z) * min(abs(across), 1.0) / 2
            z += (0.001 + flaws.noise_per_m * z * z) * (0.8 * along + 0.6 * hole + 0.5 * patch)
            z += flaws.wrinkles_m * cloth if abs(tag) > THING or patch < 0 else 0.0
            z += 2 * flaws.wrinkles_m * hole * min(patch, 0.0) if abs(tag) == THING else 0.0
            metres[row, column] = flaws.steps_m / int(flaws.steps_m / max(z, 0.05) + 0.5)
            shown[row, column] = abs(tag)
    return metres, shown


@kernel
def _fill_holes(metres: Array, widest: int, blends: bool) -> None:
    """Along each row, with the farther of a hole's two ends, or with a line between them."""
    for row in metres:
        last = -1
        for column in range(len(row)):
            if row[column] > 0:
                if last >= 0 and column - last <= widest:
                    for hole in range(last + 1, column):
                        share = (
                            (hole - last) / (column - last) if blends else row[column] > row[last]
                        )
                        row[hole] = row[last] + share * (row[column] - row[last])
                last = column


@kernel
def _smoothed(metres: Array, radius: int, edge_m: float) -> Array:
    """The mean of the readings within `edge_m` of a pixel's own, down and then across."""
    for _ in range(2):
        height, width = metres.shape
        totals, counts = np.zeros_like(metres), np.full_like(metres, 1e-6)
        for row in range(height):
            for other in range(max(row - radius, 0), min(row + radius + 1, height)):
                for column in range(width):
                    z, own = metres[other, column], metres[row, column]
                    is_alike = np.float32((abs(z - own) < edge_m) & (min(z, own) > 0))
                    totals[row, column] += is_alike * z
                    counts[row, column] += is_alike
        metres = (totals / counts).T.copy()
    return metres
