"""What an image's pixels and people truly are."""

from typing import NamedTuple

import numpy as np

from ..arrays import Array, crossed
from ..body import joints as j
from ..depth.frame import DepthFrame
from ..depth.view import NO_READING, View, view_of
from ..detection.candidates import Scene
from ..simulation.rooms import Shot

BACKGROUND = 0
LEAST_VISIBLE = 0.12  # Square metres that must show of somebody who is to be found.

_MATCH = 0.3  # Metres from a candidate to the torso that it stands for.

# A pixel's part is the nearest of these marks. Each lies on the line through two joints, and has
# a radius, a coarser part, and how often its pixels are drawn.
_LIMB_MARKS = [
    (0, 1, 0.1, 0.06, 2, 1), (0, 1, 0.55, 0.045, 4, 1.5), (0, 1, 1, 0.04, 4, 2.5),
    (1, 2, 0.5, 0.035, 5, 3), (1, 2, 1, 0.03, 5, 4), (1, 2, 1.4, 0.03, 5, 4),
], [
    (0, 1, 0, 0.11, 3, 0.7), (0, 1, 0.5, 0.07, 6, 0.7), (0, 1, 1, 0.05, 6, 1),
    (1, 2, 0.5, 0.05, 7, 1), (1, 2, 1.05, 0.04, 7, 1.5),
]  # fmt: skip
_MARKS = np.array([
    (j.NECK, j.HEAD, 1, 0.1, 1, 1), (j.NECK, j.HEAD, 0.2, 0.07, 2, 1),
    *((j.TORSO, side, 0.35, 0.11, 2, 0.6) for side in j.SHOULDERS),
    *((j.TORSO, side, 0.25, 0.11, 3, 0.6) for side in j.HIPS),
    *(
        (limb[a], limb[b], *rest)
        for n, limb in enumerate(j.LIMBS) for a, b, *rest in _LIMB_MARKS[n // 2]
    ),
])  # fmt: skip
N_LABELS = 1 + len(_MARKS)
COARSE = np.append(BACKGROUND, _MARKS[:, 4]).astype(np.int8)
ODDS = np.append(0, _MARKS[:, 5])


class Truth(NamedTuple):
    """Each person's joints with their sides as seen, whether they face away, and their area."""

    joints: Array
    away: Array
    areas: Array
    owners: Array

    def alone(self, view: View, person: int) -> View:
        return view._replace(
            depth=np.where(self.owners == person, view.depth, np.int16(NO_READING))
        )

    def match(self, torso: Array) -> int | None:
        gaps = np.linalg.norm(self.joints[:, j.TORSO] - torso, axis=1)
        return int(gaps.argmin()) if (gaps < _MATCH).any() else None


def truth_of(shot: Shot, scene: Scene) -> Truth:
    people, view = shot.people, scene.view
    lefts = (
        people[:, [j.LEFT_SHOULDER, j.LEFT_HIP]] - people[:, [j.RIGHT_SHOULDER, j.RIGHT_HIP]]
    ).sum(axis=1)
    away = (crossed(lefts, people[:, j.NECK] - people[:, j.TORSO]) * people[:, j.TORSO]).sum(
        axis=1
    ) > 0
    # The owners pass through the same resampling as the depth, as if they were metres.
    owners = view_of(DepthFrame(shot.owners + 2.0, shot.frame.camera_matrix)).depth // 1000 - 2
    owners[(owners >= len(people)) | (view.depth >= NO_READING)] = -1
    areas = (
        np.bincount(owners[owners >= 0], minlength=len(people))
        * (people[:, j.TORSO, 2] / view.focal) ** 2
    )
    return Truth(
        np.where(away[:, None, None], people[:, j.OTHER_SIDE], people), away, areas, owners
    )


def parts_of(points: Array, joints: Array) -> Array:
    """The label of each of one person's `points`."""
    starts, ends = joints[_MARKS[:, :2].astype(int).T]
    marks = starts + _MARKS[:, 2:3] * (ends - starts)
    squares = (
        (points * points).sum(axis=1)[:, None] - 2 * points @ marks.T + (marks * marks).sum(axis=1)
    )
    return 1 + (np.sqrt(np.abs(squares)) - _MARKS[:, 3]).argmin(axis=1).astype(np.int8)
