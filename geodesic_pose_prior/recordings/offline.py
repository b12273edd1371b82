"""Tracks a recording as the nodes would."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike
from tqdm import tqdm

from ..arrays import Array
from ..body.joints import Skeleton
from ..depth.frame import DepthFrame
from ..depth.history import DepthHistory
from ..depth.verification import verify
from ..drivers.azure import read_skeletons
from ..drivers.capture import Capture
from ..tracking.prior import PosePrior
from ..tracking.scoring import Trace
from ..tracking.tracker import Tracker
from .clip import Clip


def track_clip(clip: Clip, prior: PosePrior | None = None, progress: bool = False) -> Trace:
    tracker, trace = Tracker(clip.up, prior), Trace.empty(len(clip.time))
    for frame, stamp in enumerate(tqdm(clip.time.tolist(), unit=" frames", disable=not progress)):
        skeleton = _checked(Skeleton(1, clip.joints[frame]), clip.depth_frame(frame))
        trace.note(frame, tracker.update(stamp, [skeleton]))
    return trace


def track_captures(captures: Iterable[Capture], up: ArrayLike, prior: PosePrior) -> list[Clip]:
    """One clip for each person, in the order of their arrival."""
    tracker, history = Tracker(up, prior), DepthHistory[DepthFrame]()
    frames: dict[int, list[tuple[float, Array]]] = defaultdict(list)
    for capture in captures:
        if capture.depth is not None:
            history.add(capture.stamp, capture.depth, capture.depth.metres.nbytes)
        if capture.bodies is None:
            continue
        skeletons, refusals = read_skeletons(capture.bodies)
        if refusals:
            tqdm.write(f"warning: at {capture.stamp:.3f} s, {refusals[0]}")
        depth = history.nearest(capture.stamp)
        for person in tracker.update(capture.stamp, [_checked(s, depth) for s in skeletons]):
            frames[person.id].append((capture.stamp, person.joints))
    return [
        Clip(np.array([t for t, _ in rows]), np.array([j for _, j in rows]), np.asarray(up))
        for rows in frames.values()
    ]


def _checked(skeleton: Skeleton, depth: DepthFrame | None) -> Skeleton:
    return skeleton if depth is None else verify(skeleton, depth)
