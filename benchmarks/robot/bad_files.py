"""Damaged recordings of every format."""

import contextlib
import io
import json
import time
import warnings
from collections import Counter

import numpy as np

from geodesic_pose_prior import Clip, Skeleton, Tracker
from geodesic_pose_prior.drivers import azure
from geodesic_pose_prior.recordings.files import read_clips, write_clips
from geodesic_pose_prior.simulation.scene import DEMO_SCENE

_ODD_TEXT = [
    b"nan",
    b"inf",
    b"1e999",
    b"-",
    b"\n",
    b",",
    b";",
    b'"',
    b"}",
    b"{",
    b"0",
    b" ",
    b"null",
]
_JOINTS = DEMO_SCENE.to_optical(
    np.array([DEMO_SCENE.actors[0].joints(4 + n / 30) for n in range(8)])
)


def bad_files(count, rng, folder, samples):
    """Each is read, and whatever comes of it is tracked."""
    clip, originals = Clip(np.arange(8) / 30, _JOINTS, (0, -1, 0)), {}
    for suffix in (".npz", ".csv", ".bag", ".db3", ".mcap"):
        write_clips(folder / f"a{suffix}", [clip])
    bodies = [
        {"body_id": 1, "joint_positions": (1000 * azure.driver_markers(_JOINTS[0])[:, 1:]).tolist()}
    ]
    frames = [{"timestamp_usec": 33_333 * n, "bodies": bodies} for n in range(4)]
    (folder / "a.json").write_text(json.dumps({"frames": frames}))
    for file in (*folder.iterdir(), *samples):
        originals[folder / file.name] = file.read_bytes()
    for path, data in originals.items():
        path.write_bytes(data)
    outcomes, slowest, tracker = Counter(), 0.0, Tracker()
    for _ in range(count):
        path = list(originals)[rng.integers(len(originals))]
        path.write_bytes(_damaged(originals[path], rng))
        began = time.process_time()
        try:
            with contextlib.redirect_stdout(io.StringIO()), warnings.catch_warnings():
                warnings.simplefilter("ignore")
                clips = read_clips(next(folder.glob("*.amc")) if path.suffix == ".asf" else path)
        except ValueError:
            outcomes["refused"] += 1
        else:
            outcomes["read"] += 1
            assert np.isfinite(_tracked(clips[0], tracker)).all(), path
        slowest = max(slowest, (time.process_time() - began) * (outcomes["read"] > 5))
        path.write_bytes(originals[path])
    return dict(outcomes), slowest


def _tracked(clip, tracker):
    frames = zip(clip.time[:8], clip.joints, strict=False)
    return [
        p.joints for stamp, joints in frames for p in tracker.update(stamp, [Skeleton(1, joints)])
    ]


def _damaged(data, rng):
    data = bytearray(data)
    for _ in range(rng.integers(1, 4)):
        # Most often near the start, where a file's structure is.
        at, kind = int(len(data) * rng.random() ** rng.choice([1, 4])), rng.integers(5)
        span = slice(at, None if kind == 0 else at + rng.integers(1, 9))
        data[span] = [b"", b"", rng.bytes(len(data[span])), rng.choice(_ODD_TEXT), data[span] * 9][
            kind
        ]
    return bytes(data)
