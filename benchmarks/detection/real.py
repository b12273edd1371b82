"""The detector on real depth that training never saw."""

import csv
from functools import cache

import numpy as np
from PIL import Image

from geodesic_pose_prior import Clip, DepthFrame
from geodesic_pose_prior.body import joints as j
from geodesic_pose_prior.depth.camera import pinhole

TEST_SUBJECTS = "246"
_WRISTS = [j.LEFT_WRIST, j.RIGHT_WRIST]


def unseen_clips(data):
    for file in sorted(data.glob(f"utd_mhad/*_s[{TEST_SUBJECTS}]_t[12].npz")):
        yield Clip.load(file)


@cache
def utd_frames(data, step):
    """Every so many frames, with the Kinect SDK's joints."""
    return [
        (clip.depth_frame(index), clip.joints[index])
        for clip in unseen_clips(data)
        for index in range(step // 2, len(clip.time), step)
    ]


def utd_errors(detector, frames):
    """(T, 15) metres from the SDK's joints, less each joint's mean offset; and the confidences."""
    found, confidence = np.full((len(frames), 15, 3), np.nan), np.zeros((len(frames), 15))
    for index, (frame, _) in enumerate(frames):
        for skeleton in detector.detect(frame)[:1]:
            found[index], confidence[index] = skeleton.joints, skeleton.confidence
    offsets = found - [joints for _, joints in frames]
    errors = np.linalg.norm(offsets - np.nanmean(offsets, axis=0), axis=2)
    return np.nan_to_num(errors, nan=np.inf), confidence


def utd_hits(errors, frames):
    """Whether each joint is within 10 cm, and each wrist above the torso. A missed person fails."""
    heights = -np.array([joints[:, 1] for _, joints in frames])
    raised = heights[:, _WRISTS] > heights[:, [j.TORSO]]
    return errors.ravel() < 0.1, errors[:, _WRISTS][raised] < 0.1


@cache
def rooms(data):
    """Each frame's name, depth and count of people, which is None where it is unsure."""
    with (data / "rooms/index.csv").open() as file:
        rows = list(csv.reader(file))[1:]
    result = []
    for name, *intrinsics, count in rows:
        metres = np.array(Image.open(data / "rooms" / name)) * np.float32(0.001)
        frame = DepthFrame(metres, pinhole(*map(float, intrinsics)))
        result.append((name, frame, int(count) if count else None))
    return result


def room_scores(detector, data):
    """Percent with the right count, of empty rooms and of occupied ones."""
    pairs = np.array([(n, len(detector.detect(f))) for _, f, n in rooms(data) if n is not None])
    right = pairs[:, 0] == pairs[:, 1]
    return 100 * right[pairs[:, 0] == 0].mean(), 100 * right[pairs[:, 0] > 0].mean()
