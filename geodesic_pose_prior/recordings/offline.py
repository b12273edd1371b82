"""Tracks a recording as the nodes would."""

import itertools
from collections.abc import Iterable, Iterator

from numpy.typing import ArrayLike
from tqdm import tqdm

from ..body.joints import Skeleton
from ..depth.verification import verify
from ..drivers.capture import Capture
from ..tracking.prior import PosePrior
from ..tracking.scoring import Trace
from ..tracking.tracker import Tracker
from .captures import checked_skeletons, clips_by_id
from .clip import Clip

_Frame = tuple[float, list[Skeleton]]


def track_clip(clip: Clip, prior: PosePrior | None = None, progress: bool = False) -> Trace:
    tracker, trace = Tracker(clip.up, prior), Trace.empty(len(clip.time))
    for frame, stamp in enumerate(tqdm(clip.time.tolist(), unit=" frames", disable=not progress)):
        skeleton, depth = Skeleton(1, clip.joints[frame]), clip.depth_frame(frame)
        trace.note(frame, tracker.update(stamp, [verify(skeleton, depth) if depth else skeleton]))
    return trace


def track_captures(captures: Iterable[Capture], up: ArrayLike, prior: PosePrior) -> list[Clip]:
    """One clip for each person, in the order of their arrival."""
    tracker = Tracker(up, prior)
    frames = (
        (stamp, person.id, person.joints)
        for stamp, skeletons in _read_ahead(checked_skeletons(captures, up))
        for person in tracker.update(stamp, skeletons)
    )
    return clips_by_id(frames, up)


def _read_ahead(frames: Iterator[_Frame]) -> Iterator[_Frame]:
    """In batches, since reading and tracking by turns push each other out of the CPU's cache."""
    while batch := list(itertools.islice(frames, 500)):
        yield from batch
