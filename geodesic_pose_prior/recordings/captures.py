"""Between clips, which hold one person, and the stream of captures that a driver sends."""

import itertools
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike
from tqdm import tqdm

from ..arrays import Array
from ..body.joints import TORSO, Skeleton
from ..body.level import OPTICAL_UP, level_rotation
from ..depth.frame import DepthFrame
from ..depth.history import DepthHistory
from ..depth.verification import verify
from ..drivers import azure
from ..drivers.capture import Capture
from .clip import Clip

_VIEWING_DISTANCE = 3.0
_BATCH = 1000
_OPENING = 30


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
    return list(itertools.islice(captures, _OPENING))


def without_bodies(captures: Iterable[Capture]) -> Iterator[Capture]:
    return (replace(own, bodies=None, is_depth_only=True) for own in captures if own.depth)


def checked_skeletons(
    captures: Iterable[Capture], up: ArrayLike
) -> Iterator[tuple[float, list[Skeleton]]]:
    """Each frame's stamp and skeletons, as the bridge would publish them."""
    history, stream, said = DepthHistory[DepthFrame](), None, set[str]()
    for capture in captures:
        if capture.depth is not None:
            history.add(capture.stamp, capture.depth, capture.depth.metres.nbytes)
        if capture.is_depth_only and capture.depth is not None:
            from ..detection.detector import Detector
            from ..detection.stream import DetectorStream

            stream = stream or DetectorStream(Detector(up))
            skeletons = stream.update(capture.stamp, capture.depth)
        elif capture.bodies is not None:
            skeletons, refusals = azure.read_skeletons(capture.bodies)
            for refusal in set(refusals) - said:
                tqdm.write(f"warning: from {capture.stamp:.3f} s, {refusal}")
                said.add(refusal)
        else:
            continue
        depth = history.nearest(capture.stamp)
        yield capture.stamp, [verify(s, depth) if depth else s for s in skeletons]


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
    for start in range(0, len(clip.time), _BATCH):
        stamps, joints = clip.time[start:][:_BATCH], clip.joints[start:][:_BATCH] @ turn + shift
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
    return turn, (0, 0, _VIEWING_DISTANCE) - np.median(torsos @ turn, axis=0)
