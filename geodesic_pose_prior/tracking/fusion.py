"""Joins several cameras' skeletons, in a common frame, into one stream for the tracker."""

from collections import deque
from collections.abc import Sequence
from dataclasses import replace
from itertools import product

import numpy as np

from ..body import joints as j
from ..common.arrays import Array
from ..common.assignment import optimal_pairs

MAX_CAMERAS = 16
_IN_STEP_S = 0.2  # By which two cameras' frames may differ and still be joined.
_OVERDUE_S, _OVERDUE_FRAMES = 0.1, 4  # The latter of another camera. Then the lead passes on.
_KEPT_FRAMES = 45  # Of each camera, for a lead that comes later than the others.
_SAME_PERSON_M = 0.3  # Between two cameras' trunks.
_UNCONFIRMED_WEIGHT = 0.2  # Of a joint that depth has not seen, beside one that it has.
_IDS_PER_CAMERA = 1 << 32
_PARTS = "joints", "confidence", "evidence"
# Two cameras' bodies that are this alike in pose and that near are one person, seen twice.
_SAME_POSE_M, _NEARBY_M = 0.08, 1.0
_MISALIGNED_M, _MIN_OFFSETS = 0.2, 4

_Frame = tuple[float, Sequence[j.Skeleton]]


class Fusion:
    """One camera leads: each of its frames is completed by the others' nearest in time.

    A camera loses the lead if it stops, lags, or sees nobody where another does, since it may then
    rest. `out_of_step` names those that could not be used.
    """

    def __init__(self) -> None:
        self.lead: str | None = None
        self.out_of_step: set[str] = set()
        self._offsets: dict[str, deque[Array]] = {}
        self._frames: dict[str, deque[_Frame]] = {}
        self._waited: dict[str, int] = {}
        self._stamp = -np.inf

    def add(
        self, camera: str, stamp: float, skeletons: Sequence[j.Skeleton]
    ) -> list[j.Skeleton] | None:
        """The skeletons to track at `stamp`, or None if this frame is kept for the lead's next."""
        if camera not in self._frames and len(self._frames) == MAX_CAMERAS:
            raise ValueError(f"skeletons come in more than {MAX_CAMERAS} frames")
        self._frames.setdefault(camera, deque(maxlen=_KEPT_FRAMES)).append((stamp, skeletons))
        self._waited[camera] = self._waited.get(camera, 0) + 1
        is_overdue = stamp - self._stamp > _OVERDUE_S or self._waited[camera] >= _OVERDUE_FRAMES
        if self.lead and camera != self.lead and not is_overdue:
            sees_more = skeletons and not self._frames[self.lead][-1][1] and stamp > self._stamp
            if not sees_more:
                return None
        self.lead, self._stamp, views = camera, stamp, []
        for number, (name, frames) in enumerate(self._frames.items()):
            when, bodies = min(reversed(frames), key=lambda frame: abs(frame[0] - stamp))
            if abs(when - stamp) <= _IN_STEP_S:
                views.append([_renumbered(s, number) for s in bodies] if number else bodies)
                self.out_of_step.discard(name)
                if name != camera:
                    self._compare(name, bodies, skeletons)
            elif name and name in self._waited:
                self.out_of_step.add(name)
        self._waited = {}
        return fused(views)

    def misaligned(self) -> dict[str, float]:
        """How far each camera that disagrees has put people from the lead since the last call."""
        recent, self._offsets = self._offsets, {}
        medians = {
            n: np.median(own, axis=0) for n, own in recent.items() if len(own) >= _MIN_OFFSETS
        }
        lengths = {name: float(np.linalg.norm(offset)) for name, offset in medians.items()}
        return {name: length for name, length in lengths.items() if length > _MISALIGNED_M}

    def _compare(
        self, camera: str, bodies: Sequence[j.Skeleton], leads: Sequence[j.Skeleton]
    ) -> None:
        if not (bodies and leads):
            return
        lead, body = min(product(leads, bodies), key=lambda pair: _gap(*pair))
        body = _with_sides_of(lead, body)
        both = np.minimum(lead.confidence, body.confidence) >= j.TRUSTED
        if both.sum() > len(j.TRUNK) and _gap(lead, body) < _NEARBY_M:
            offset = (offsets := (body.joints - lead.joints)[both]).mean(axis=0)
            if np.median(np.linalg.norm(offsets - offset, axis=1)) < _SAME_POSE_M:
                self._offsets.setdefault(camera, deque(maxlen=_KEPT_FRAMES)).append(offset)


def fused(views: Sequence[Sequence[j.Skeleton]]) -> list[j.Skeleton]:
    """One skeleton for each person, from each camera's. The first to see somebody names them."""
    groups: list[list[j.Skeleton]] = []
    for view in views:
        gaps = {
            (m, n): _gap(g[0], body) for n, g in enumerate(groups) for m, body in enumerate(view)
        }
        matches = optimal_pairs({pair: _SAME_PERSON_M - gap for pair, gap in gaps.items()})
        for index, group in matches.items():
            groups[group].append(view[index])
        groups += [[body] for index, body in enumerate(view) if index not in matches]
    return [group[0] if len(group) == 1 else _merged(group) for group in groups]


def _renumbered(body: j.Skeleton, camera: int) -> j.Skeleton:
    return replace(body, id=body.id + camera * _IDS_PER_CAMERA)


def _gap(first: j.Skeleton, second: j.Skeleton) -> float:
    """Between the trunks' middles, which do not depend on which side is called left."""
    offsets = (first.joints - second.joints)[j.TRUNK]
    offsets = offsets[~np.isnan(offsets[:, 0])]
    return float(np.linalg.norm(offsets.mean(axis=0))) if len(offsets) else np.inf


def _merged(group: list[j.Skeleton]) -> j.Skeleton:
    """Each joint as a weighted mean of the cameras that trust it."""
    group = [group[0], *(_with_sides_of(group[0], body) for body in group[1:])]
    joints, confidence, evidence = (np.array([getattr(s, n) for s in group]) for n in _PARTS)
    weights = (
        (confidence >= j.TRUSTED)
        * np.where(evidence == j.Evidence.SEEN, 1, _UNCONFIRMED_WEIGHT)
        * confidence**2
    )
    # Cameras differ in calibration and timing. Without this, a joint would jump when one loses it.
    if (shared := (weights > 0).all(axis=0)).any():
        centres = np.median((joints - joints[0])[:, shared], axis=1, keepdims=True)
        joints = joints - centres + centres.mean(axis=0)
    best, totals = weights.argmax(axis=0), weights.sum(axis=0)[:, None]
    means = (weights[..., None] * np.nan_to_num(joints)).sum(axis=0) / np.maximum(totals, 1e-9)
    chosen = best, np.arange(15)
    joints, is_static = np.where(totals > 0, means, joints[0]), all(own.is_static for own in group)
    return j.Skeleton(group[0].id, joints, confidence[chosen], evidence[chosen], is_static)


def _with_sides_of(model: j.Skeleton, body: j.Skeleton) -> j.Skeleton:
    """A camera behind somebody often takes their left for their right."""

    def error(order: Array) -> float:
        both = np.minimum(model.confidence, body.confidence[order]) >= j.TRUSTED
        errors = np.linalg.norm(model.joints - body.joints[order], axis=1)[both]
        return float(errors.mean()) if len(errors) else np.inf

    order = min(np.arange(15), j.OTHER_SIDE, key=error)
    return replace(body, **{name: getattr(body, name)[order] for name in _PARTS})
