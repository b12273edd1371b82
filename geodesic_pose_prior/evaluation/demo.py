"""What the nodes made of the demo's frames: its errors, and a film of them over the depth."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TypeVar

import numpy as np
from matplotlib import font_manager
from PIL import Image, ImageDraw, ImageFont

from ..body.joints import HEAD, LINKS, TORSO, Skeleton
from ..body.person import Person
from ..common.arrays import Array
from ..common.storage import PathLike, replacing
from ..keyposes.events import KeyPose
from ..simulation.kinect import CAMERA, SHAPE

_Body = TypeVar("_Body", Skeleton, Person)

_SCALE = 0.8
_CROP_PX = (60, 75, 512, 420)
_GREYS = 48
_RAW, _TRACKED, _INFERRED, _TEXT, _BANNER = range(_GREYS, _GREYS + 5)
_COLOURS = (255, 150, 30), (60, 235, 110), (110, 150, 255), (255, 255, 255), (0, 0, 0)
_PALETTE = np.append(np.linspace(190, 25, _GREYS).astype(int).repeat(3), _COLOURS).tolist()


@dataclass
class Moment:
    truth: list[Skeleton] = field(default_factory=list)
    skeletons: list[Skeleton] = field(default_factory=list)
    people: list[Person] = field(default_factory=list)
    key_poses: list[KeyPose] = field(default_factory=list)
    depth: Array | None = None


def joint_errors(moments: Sequence[Moment]) -> tuple[Array, Array]:
    """Raw and tracked distances from the truth (N, 15), wherever a person has both."""
    pairs = [
        [_nearest(moment.skeletons, true).joints - true.joints, person.joints - true.joints]
        for moment in moments
        for person in moment.people
        if moment.skeletons and (true := _nearest(moment.truth, person))
    ]
    raw, tracked = np.linalg.norm(np.reshape(pairs, (-1, 2, 15, 3)), axis=-1).swapaxes(0, 1)
    return raw, tracked


def _nearest(bodies: Sequence[_Body], other: Skeleton | Person) -> _Body:
    return min(bodies, key=lambda b: float(np.linalg.norm(b.joints[TORSO] - other.joints[TORSO])))


def write_gif(
    path: PathLike, moments: Sequence[Moment], seconds_each: float, raw_title: str
) -> None:
    font = ImageFont.truetype(font_manager.findfont("DejaVu Sans"), 15)
    first, *rest = [_frame(m, m.depth, font, raw_title) for m in moments if m.depth is not None]
    with replacing(path) as file:
        duration = round(1000 * seconds_each)
        first.save(file, "GIF", save_all=True, append_images=rest, duration=duration, loop=0)


def _frame(
    moment: Moment, depth: Array, font: ImageFont.FreeTypeFont, raw_title: str
) -> Image.Image:
    raw = _backdrop(depth)
    tracked = raw.copy()
    for skeleton in moment.skeletons:
        _draw(raw, skeleton.joints, np.full(15, _RAW))
    names = {pose.id: pose.name for pose in moment.key_poses}
    for person in moment.people:
        _draw(tracked, person.joints, np.where(person.status == "measured", _TRACKED, _INFERRED))
        x, y = _SCALE * CAMERA.project(person.joints[HEAD] - (0, 0.55, 0))
        ImageDraw.Draw(tracked).text(
            (min(x, _CROP_PX[2] - 72), y), names.get(person.id, ""), _TEXT, font, "ms"
        )

    width, height = _CROP_PX[2] - _CROP_PX[0], _CROP_PX[3] - _CROP_PX[1]
    frame = Image.new("P", (2 * width + 4, height + 26), _BANNER)
    frame.putpalette(_PALETTE)
    panels = (raw, raw_title), (tracked, "Tracked and labelled (blue is inferred)")
    for left, (panel, title) in zip((0, width + 4), panels, strict=True):
        frame.paste(panel.crop(_CROP_PX), (left, 26))
        ImageDraw.Draw(frame).text((left + width / 2, 13), title, _TEXT, font, "mm")
    return frame


def _backdrop(depth: Array) -> Image.Image:
    from scipy.ndimage import median_filter

    # Speckle would make the file several times larger.
    shades = median_filter(np.clip((depth - 1.9) / 3.3 * 16, 0, 15).astype(np.uint8) * 3, 3)
    size = round(_SCALE * SHAPE[1]), round(_SCALE * SHAPE[0])
    panel = Image.fromarray(shades).resize(size, Image.Resampling.NEAREST)
    panel.putpalette(_PALETTE)
    return panel


def _draw(panel: Image.Image, joints: Array, colours: Array) -> None:
    pixels, pen = _SCALE * CAMERA.project(joints), ImageDraw.Draw(panel)
    for link in LINKS:
        if np.isfinite(pixels[link]).all():
            (x, y), colour = pixels[link[1]], int(colours[link[1]])
            pen.line(pixels[link].ravel().tolist(), colour, width=2)
            pen.ellipse((x - 3, y - 3, x + 3, y + 3), colour)
