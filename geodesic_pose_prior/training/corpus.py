"""What training draws its images from: real poses in simulated rooms, and real depth."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from ..body import bones
from ..body.joints import OTHER_SIDE
from ..body.level import OPTICAL_UP, levelled
from ..common.arrays import Array
from ..common.storage import Format
from ..depth.frame import DepthFrame
from ..recordings.clip import Clip
from ..simulation.bodies import Poses, rarities
from ..simulation.rooms import SHOT_SHAPE, Rooms, Shot

_FORMAT = Format("training corpus", version=1)
_MIN_POSES = 30
_MAX_REAL_FRAMES = 12_000
_CLIPS_PER_KEPT_BACK = 6  # From the forests, for the stages after them.
_BODY_RADIUS_M = 0.45  # From the nearest joint within which a real pixel is the person's.


def write_corpus(clips: Iterable[Clip], path: Path) -> None:
    """Depth is used where it is 320 x 240, and shows one person and no background."""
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
    _FORMAT.write(path, arrays)


class Corpus:
    def __init__(self, path: Path) -> None:
        with _FORMAT.reading(path) as arrays:
            self._arrays = arrays
        self.poses = Poses(self._arrays["poses"])

    def shots(self, rng: np.random.Generator, real_share: float, kept_back: bool) -> Iterator[Shot]:
        """Without end. Real ones come from the clips that are `kept_back`, or from the others."""
        rooms = Rooms(self.poses, rng)
        frames = np.flatnonzero(self._arrays["kept_back"] == kept_back)
        if len(frames):
            odds = rarities(
                bones.pose_directions(levelled(self._arrays["joints"][frames], OPTICAL_UP))
            )
        while True:
            if len(frames) and rng.random() < real_share:
                shot = self._real(rng.choice(frames, p=odds), rng)
                yield rooms.furnished(shot) if rng.random() < 0.5 else shot
            else:
                yield rooms.shot(rng.choice(4, p=(0.12, 0.18, 0.3, 0.4)))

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
