"""What training draws its images from: real poses in simulated rooms, and real depth."""

from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

import numpy as np

from ..body import bones
from ..body.joints import OTHER_SIDE
from ..body.level import OPTICAL_UP, levelled, random_tilts
from ..common.arrays import Array
from ..common.storage import Format, part
from ..depth.camera import pinhole
from ..depth.frame import DepthFrame
from ..depth.view import NO_READING, View, view_of
from ..detection.likelihood import PoseLikelihood, poses_of
from ..mixture import Components
from ..mixture.estimators import GeodesicMixture
from ..recordings.clip import Clip
from ..simulation.poses import Poses, rarities
from ..simulation.rooms import SHOT_SHAPE, Rooms, Shot

_FORMAT = Format("training corpus", version=1)
_MIN_POSES = 30
_MAX_REAL_FRAMES, _MAX_EMPTY_ROOMS = 12_000, 2000
_EMPTY_ROOM_SHARE = 0.1
_PRIOR_COMPONENTS = 12
_CLIPS_PER_KEPT_BACK = 6  # From the forests, for the stages after them.
_BODY_RADIUS_M = 0.45  # From the nearest joint within which a real pixel is the person's.


def write_corpus(clips: Iterable[Clip], empty_rooms: Iterable[DepthFrame], path: Path) -> None:
    """A clip's depth is used where it is 320 x 240, and shows one person and no background."""
    poses, real = [], []
    for clip in clips:
        directions = bones.pose_directions(clip.level_joints())
        whole = np.flatnonzero(np.isfinite(directions).all(axis=(1, 2)))
        poses.append(directions[whole])
        if clip.depth is not None and len(whole) and _is_usable(clip, whole[0]):
            real.append((clip, whole))
    if sum(map(len, poses)) < _MIN_POSES:
        raise ValueError(f"training needs at least {_MIN_POSES} frames with every joint")
    step = sum(len(whole) for _, whole in real) // _MAX_REAL_FRAMES + 1
    frames = [(number, clip, t) for number, (clip, whole) in enumerate(real) for t in whole[::step]]
    arrays = {
        "poses": np.concatenate(poses),
        "joints": np.reshape([clip.joints[t] for _, clip, t in frames], (-1, 15, 3)),
        "matrices": [clip.camera_matrix for _, clip, _ in frames],
        "ups": [clip.up for _, clip, _ in frames],
        "kept_back": np.array(
            [number % _CLIPS_PER_KEPT_BACK == 1 for number, _, _ in frames], bool
        ),
        # Most pixels are empty, and a process that held them all would need gigabytes.
        **_packed([clip.depth[t] for _, clip, t in frames if clip.depth is not None]),
    }
    for number, room in enumerate(islice(empty_rooms, _MAX_EMPTY_ROOMS)):
        view = view_of(room)
        arrays[f"room.{number}"] = view.depth
        arrays[f"lens.{number}"] = pinhole(view.focal, view.focal, view.column, view.row)
    _FORMAT.write(path, arrays)


class Corpus:
    def __init__(self, path: Path) -> None:
        with _FORMAT.reading(path) as arrays:
            self._arrays = arrays
        self.poses = Poses(self._arrays["poses"])
        self._rooms = list(zip(*(part(n, arrays).values() for n in ("room", "lens")), strict=True))

    def shots(
        self, rng: np.random.Generator, real_share: float, kept_back: bool | None = None
    ) -> Iterator[Shot]:
        """Without end. Real people come from the clips that are `kept_back`, the others, or all."""
        rooms = Rooms(self.poses, rng)
        frames = np.flatnonzero(
            self._arrays["kept_back"] != (None if kept_back is None else not kept_back)
        )
        if len(frames):
            odds = rarities(
                bones.pose_directions(levelled(self._arrays["joints"][frames], OPTICAL_UP))
            )
        while True:
            count = rng.choice(5, p=(0.17, 0.17, 0.22, 0.24, 0.2))
            if len(frames) and rng.random() < real_share:
                shot = self._real(int(rng.choice(frames, p=odds)), rng)
                yield rooms.furnished(shot) if rng.random() < 0.65 else shot
            elif self._rooms and rng.random() < _EMPTY_ROOM_SHARE:
                depth, matrix = self._rooms[rng.integers(len(self._rooms))]
                room = DepthFrame(np.where(depth < NO_READING, 0.001 * depth, 0), matrix)
                yield rooms.peopled(room, count // 2)
            else:
                yield rooms.shot(count)

    def _real(self, index: int, rng: np.random.Generator) -> Shot:
        """Mirrored at times, and scaled to another size of person."""
        arrays, size = self._arrays, rng.uniform(0.9, 1.1)
        own = slice(*arrays["edges"][index : index + 2])
        metres = np.zeros(SHOT_SHAPE, np.float32)
        metres.ravel()[arrays["pixels"][own]] = 0.001 * size * arrays["depths"][own]
        joints = size * arrays["joints"][index]
        matrix = arrays["matrices"][index].copy()
        up = arrays["ups"][index]
        if rng.random() < 0.5:
            metres = metres[:, ::-1].copy()
            joints = joints[OTHER_SIDE] * (-1, 1, 1)
            up = up * (-1, 1, 1)
            matrix[0, 2] = SHOT_SHAPE[1] - 1 - matrix[0, 2]
        return Shot(DepthFrame(metres, matrix), joints[None], np.where(metres > 0, 0, -1), up)


def _is_usable(clip: Clip, index: int) -> bool:
    frame = clip.depth_frame(index)
    if frame is None or frame.metres.shape != SHOT_SHAPE or not frame.metres.any():
        return False
    points = (frame.camera.rays(*SHOT_SHAPE) * frame.metres[..., None])[frame.metres > 0][::20]
    gaps = np.linalg.norm(points[:, None] - clip.joints[index], axis=2).min(axis=1)
    return bool(np.mean(gaps < _BODY_RADIUS_M) > 0.95)


def _packed(images: list[Array]) -> dict[str, Array]:
    pixels = [np.flatnonzero(image).astype(np.int32) for image in images]
    depths = [image.ravel()[own] for image, own in zip(images, pixels, strict=True)]
    return {
        "edges": np.cumsum([0, *map(len, pixels)]),
        "pixels": np.concatenate([np.empty(0, np.int32), *pixels]),
        "depths": np.concatenate([np.empty(0, np.uint16), *depths]),
    }


def owners_in(view: View, shot: Shot) -> Array:
    """The person of each pixel of the shot's `view`, or -1."""
    # The owners pass through the same resampling as the depth, as if they were metres.
    owners = view_of(DepthFrame(shot.owners + 2.0, shot.frame.camera_matrix)).depth // 1000 - 2
    owners[(owners >= len(shot.people)) | (view.depth >= NO_READING)] = -1
    return owners.astype(np.int8)


def fit_prior(poses: Poses, count: int, rng: np.random.Generator) -> PoseLikelihood:
    joints = rough_joints(poses, count, rng)
    mixture = GeodesicMixture(
        bones.POSE_SPACE, _PRIOR_COMPONENTS, max_iter=20, tol=0, random_state=rng, progress=None
    )
    halves = [
        mixture.fit(poses_of(own).reshape(count, -1)).components_
        for own in (joints, joints[:, OTHER_SIDE])
    ]
    return PoseLikelihood(Components.joined(halves, [0.5, 0.5]))


def rough_joints(poses: Poses, count: int, rng: np.random.Generator) -> Array:
    """As a detector would report them."""
    joints = np.array([poses.draw(rng)[0] for _ in range(count)]) @ random_tilts(count, rng)
    return joints + rng.normal(0, 0.02, joints.shape)
