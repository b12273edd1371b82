"""Joins several cameras' skeletons, in a common frame, into one stream for the tracker."""

from collections import deque
from collections.abc import Sequence

import numpy as np

from ..arrays import Array
from ..body import joints as j
from ..pairing import cheapest_pairs

MAX_CAMERAS = 16

_IN_STEP = 0.2  # Seconds by which two cameras' frames may differ and still be joined.
_OVERDUE, _OVERDUE_FRAMES = 0.1, 4  # Seconds, or frames of another, after which the lead passes on.
_KEPT = 45  # Frames of each camera, for a lead that comes later than the others.
_SAME_PERSON = 0.3  # Metres between two cameras' trunks.
_UNCONFIRMED = 0.2  # The weight of a joint that depth has not seen, beside one that it has.
_IDS_PER_CAMERA = 1 << 32
_TRUNK = [j.HEAD, *j.SHOULDERS, *j.HIPS]

_Frame = tuple[float, Sequence[j.Skeleton]]


class Cameras:
    """One camera leads: each of its frames is completed by the others' nearest in time.

    A camera that stops or lags loses the lead. `out_of_step` names those that could not be used.
    """

    def __init__(self) -> None:
        self.lead: str | None = None
        self.out_of_step: set[str] = set()
        self._frames: dict[str, deque[_Frame]] = {}
        self._waited: dict[str, int] = {}
        self._stamp = -np.inf

    def add(
        self, camera: str, stamp: float, skeletons: Sequence[j.Skeleton]
    ) -> list[j.Skeleton] | None:
        """The skeletons to track at `stamp`, or None if this frame is kept for the lead's next."""
        if camera not in self._frames and len(self._frames) == MAX_CAMERAS:
            raise ValueError(f"skeletons come in more than {MAX_CAMERAS} frames")
        self._frames.setdefault(camera, deque(maxlen=_KEPT)).append((stamp, skeletons))
        self._waited[camera] = self._waited.get(camera, 0) + 1
        is_overdue = stamp - self._stamp > _OVERDUE or self._waited[camera] >= _OVERDUE_FRAMES
        if self.lead and camera != self.lead and not is_overdue:
            return None
        self.lead, self._stamp, views = camera, stamp, []
        for number, (name, frames) in enumerate(self._frames.items()):
            when, own = (
                frames[-1] if name == camera else min(frames, key=lambda f: abs(f[0] - stamp))
            )
            if abs(when - stamp) <= _IN_STEP:
                views.append([_renumbered(s, number) for s in own] if number else own)
                self.out_of_step.discard(name)
            elif name and name in self._waited:
                self.out_of_step.add(name)
        self._waited = {}
        return fused(views)


def fused(views: Sequence[Sequence[j.Skeleton]]) -> list[j.Skeleton]:
    """One skeleton for each person, from each camera's. The first to see somebody names them."""
    groups: list[list[j.Skeleton]] = []
    for view in views:
        gaps = {(m, n): _gap(g[0], own) for n, g in enumerate(groups) for m, own in enumerate(view)}
        matches = cheapest_pairs(gaps, _SAME_PERSON)
        for index, group in matches.items():
            groups[group].append(view[index])
        groups += [[own] for index, own in enumerate(view) if index not in matches]
    return [group[0] if len(group) == 1 else _merged(group) for group in groups]


def _renumbered(own: j.Skeleton, camera: int) -> j.Skeleton:
    return j.Skeleton(own.id + camera * _IDS_PER_CAMERA, own.joints, own.confidence, own.evidence)


def _gap(first: j.Skeleton, second: j.Skeleton) -> float:
    """Between the trunks' middles, which do not depend on which side is called left."""
    offsets = (first.joints - second.joints)[_TRUNK]
    offsets = offsets[~np.isnan(offsets[:, 0])]
    return float(np.linalg.norm(offsets.mean(axis=0))) if len(offsets) else np.inf


def _merged(group: list[j.Skeleton]) -> j.Skeleton:
    """Each joint as a weighted mean of the cameras that trust it."""
    group = [group[0], *(_with_sides_of(group[0], own) for own in group[1:])]
    joints, confidence, evidence = (
        np.array([getattr(s, n) for s in group]) for n in ("joints", "confidence", "evidence")
    )
    weights = (
        (confidence >= j.TRUSTED)
        * np.where(evidence == j.Evidence.SEEN, 1, _UNCONFIRMED)
        * confidence**2
    )
    # Cameras differ in calibration and timing. Without this, a joint would jump when one loses it.
    if (shared := (weights > 0).all(axis=0)).any():
        centres = np.median((joints - joints[0])[:, shared], axis=1, keepdims=True)
        joints = joints - centres + centres.mean(axis=0)
    best, totals = weights.argmax(axis=0), weights.sum(axis=0)[:, None]
    means = (weights[..., None] * np.nan_to_num(joints)).sum(axis=0) / np.maximum(totals, 1e-9)
    chosen = best, np.arange(15)
    return j.Skeleton(
        group[0].id, np.where(totals > 0, means, joints[0]), confidence[chosen], evidence[chosen]
    )


def _with_sides_of(model: j.Skeleton, own: j.Skeleton) -> j.Skeleton:
    """A camera behind somebody often takes their left for their right."""

    def miss(order: Array) -> float:
        both = np.minimum(model.confidence, own.confidence[order]) >= j.TRUSTED
        misses = np.linalg.norm(model.joints - own.joints[order], axis=1)[both]
        return float(misses.mean()) if len(misses) else np.inf

    order = min(np.arange(15), j.OTHER_SIDE, key=miss)
    return j.Skeleton(own.id, own.joints[order], own.confidence[order], own.evidence[order])
