"""Between clips, which hold one person, and a driver's stream."""

import itertools
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache

import numpy as np
from numpy.typing import ArrayLike
from tqdm import tqdm

from ..body.joints import TORSO
from ..body.level import OPTICAL_UP, level_rotation
from ..bridge.bridge import CameraSettings
from ..common.arrays import Array
from ..drivers import azure
from ..drivers.capture import Capture
from .clip import Clip
from .reading import Reading

_VIEWING_DISTANCE_M = 3.0
_BATCH_FRAMES = 1000
_OPENING_CAPTURES = 30


def captures_of(clips: Sequence[Clip]) -> Iterator[Capture]:
    """Body n is the nth clip. Frames other than optical ones get a level camera."""
    turn, shift = into_view(clips[0])
    if len(clips) == 1:
        [clip] = clips
        for index, (stamp, bodies) in enumerate(_reports(clip, 1, turn, shift)):
            yield Capture(stamp, bodies, clip.depth_frame(index))
        return
    reports = (_reports(clip, body, turn, shift) for body, clip in enumerate(clips, 1))
    frames: dict[float, dict[int, Array]] = defaultdict(dict)
    for stamp, bodies in itertools.chain.from_iterable(reports):
        frames[stamp] |= bodies
    yield from (Capture(stamp, frames[stamp]) for stamp in sorted(frames))


def opening(captures: Iterable[Capture]) -> list[Capture]:
    """The first few, among which a stream that has depth shows some."""
    return list(itertools.islice(captures, _OPENING_CAPTURES))


def without_bodies(captures: Iterable[Capture]) -> Iterator[Capture]:
    return (replace(own, bodies=None, is_depth_only=True) for own in captures if own.depth)


def clips_by_id(frames: Iterable[tuple[float, int, Array]], up: ArrayLike) -> list[Clip]:
    """From stamps, ids and joints, one clip for each id, in the order of their arrival."""
    rows: dict[int, list[tuple[float, Array]]] = defaultdict(list)
    for stamp, id, joints in frames:
        rows[id].append((stamp, joints))
    return [
        Clip(np.array([t for t, _ in own]), np.array([j for _, j in own]), np.asarray(up))
        for own in rows.values()
    ]


def _reports(
    clip: Clip, body: int, turn: Array, shift: Array
) -> Iterator[tuple[float, dict[int, Array]]]:
    for start in range(0, len(clip.time), _BATCH_FRAMES):
        stamps, joints = (
            clip.time[start:][:_BATCH_FRAMES],
            clip.joints[start:][:_BATCH_FRAMES] @ turn + shift,
        )
        absences = np.isnan(joints).all(axis=(1, 2))
        for stamp, rows, is_absent in zip(
            stamps.tolist(), azure.driver_markers(joints), absences, strict=True
        ):
            yield stamp, {} if is_absent else {body: rows}


def into_view(clip: Clip) -> tuple[Array, Array]:
    """The turn and shift that put the person before a level camera."""
    torsos = clip.joints[~np.isnan(clip.joints[:, TORSO, 0]), TORSO]
    if clip.depth is not None or np.allclose(clip.up, OPTICAL_UP) or not len(torsos):
        return np.eye(3), np.zeros(3)
    turn = level_rotation(clip.up).T @ level_rotation(OPTICAL_UP)
    return turn, (0, 0, _VIEWING_DISTANCE_M) - np.median(torsos @ turn, axis=0)


def camera_of(reading: Reading) -> CameraSettings:
    """For a recording, in which nobody is near a robot."""
    return CameraSettings(depth_unit=reading.depth_unit or 0.0, lost_nearby_time=0.0)


def warning_once() -> Callable[[str], object]:
    """Prints each problem the first time, with settings spelled as the commands' options."""

    def warn(problem: str) -> None:
        if problem:
            tqdm.write(f"warning: {problem.replace('set depth_unit to', 'give --depth-unit')}")

    return cache(warn)
