"""Skeletons drawn on the depth image that they were found in."""

from functools import partial

import numpy as np
from matplotlib import colormaps
from PIL import Image, ImageDraw

from ..body import joints as j
from ..depth.frame import DepthFrame

_WIDTH_PX = 640
_NEAREST_M, _FARTHEST_M = 0.5, 8.0
_SIDES, _MIDDLE = {"left": "#ff3030", "right": "#00e5ff"}, "white"


def overlay(frame: DepthFrame, skeletons: list[j.Skeleton], caption: str = "") -> Image.Image:
    """Left is red and right is blue. A joint that is only a guess is hollow, on a thin line."""
    seen = (frame.metres > 0) & (frame.metres < np.inf)
    shades = np.log(np.where(seen, frame.metres, 1) / _NEAREST_M) / np.log(_FARTHEST_M / _NEAREST_M)
    colours = colormaps["viridis_r"](shades, bytes=True)[..., :3] * seen[..., None]
    # Lit from above, so that a hand before the chest shows.
    slopes = np.diff(shades, axis=0, prepend=shades[:1]) * frame.camera_matrix[1, 1]
    colours = (colours * (0.72 - 0.28 * np.tanh(slopes))[..., None]).astype(np.uint8)
    height, width = seen.shape
    scale = _WIDTH_PX / max(height, width)
    size = max(round(width * scale), 1), max(round(height * scale), 1)
    image = Image.fromarray(colours).resize(size, Image.NEAREST)  # type: ignore[attr-defined]
    pen = ImageDraw.Draw(image)
    write = partial(pen.text, fill=_MIDDLE, stroke_width=2, stroke_fill="black")
    for skeleton in skeletons:
        pixels = (frame.camera.project(skeleton.joints) + 0.5) * scale
        for parent, joint in j.LINKS[np.isfinite(pixels[j.LINKS]).all(axis=(1, 2))]:
            colour = _SIDES.get(j.JOINTS[joint].partition("_")[0], _MIDDLE)
            is_trusted = skeleton.confidence[joint] >= j.TRUSTED
            pen.line([*pixels[parent], *pixels[joint]], colour, 3 if is_trusted else 1)
            pen.ellipse(
                [*pixels[joint] - 4, *pixels[joint] + 4], colour if is_trusted else None, colour
            )
        if np.isfinite(pixels[j.HEAD]).all():
            write(tuple(pixels[j.HEAD] + (10, -18)), str(skeleton.id))
    write((6, 4), caption)
    return image
