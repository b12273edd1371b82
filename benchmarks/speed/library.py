"""The Python interface."""

import time
import warnings
from functools import partial

import numpy as np
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning
from threadpoolctl import threadpool_limits

from geodesic_pose_prior import Detector, KeyPoses, PosePrior, Skeleton, Tracker, verify
from geodesic_pose_prior.body.joints import LIMBS, TORSO

from ..mixture.poses import links, pose_pairs
from ..mixture.speed import LINK_SPACE, contests
from ..tables import print_table
from .inputs import IMAGE_SIZES, exercises, room
from .kalman import filtered

_PATIENCE = 2.0  # Seconds, within which a contest is repeated.


def library(data):
    warnings.simplefilter("ignore", ConvergenceWarning)
    joints, poses = exercises(data, 90_000).joints, links(pose_pairs(data)[0])
    entries = [
        *(entry for frames in (600, 6000) for entry in _streams(joints, frames)),
        *(entry for count in (2000, 20_000) for entry in _batches(joints, poses, count)),
        *(entry for size in IMAGE_SIZES for entry in _images(*size)),
    ]
    order = list(dict.fromkeys(entry[0] for entry in entries))
    rows = []
    with threadpool_limits(1):
        for work, size, calls, ours, peer in sorted(entries, key=lambda e: order.index(e[0])):
            own, *other = 1000 * _best_times(ours, *filter(None, [peer])) / calls
            beside = (_rounded(other[0]), _rounded(other[0] / own, 2)) if peer else ("", "")
            rows.append([work, size, _rounded(own), *beside])
    print_table(["Work", "Input", "ms a call", "Peer", "Times as fast"], rows)


def _rounded(value, digits=3):
    return np.format_float_positional(value, digits, fractional=False, trim="-")


def _best_times(*contenders):
    """In turns, so that a change in the machine's load meets all. The first turn warms up."""
    turns, end = [], time.monotonic() + _PATIENCE
    while len(turns) < 3 or time.monotonic() < end:
        turns.append([_seconds(run) for run in contenders])
    return np.min(turns[1:], axis=0)


def _seconds(run):
    began = time.perf_counter()
    run()
    return time.perf_counter() - began


def _streams(joints, frames):
    prior, model, size = PosePrior.load(), KeyPoses.load(), f"{frames} frames"
    people = np.stack([joints[n * 14_000 :][:frames] for n in range(6)], axis=1)
    people[..., 0] += 1.5 * np.arange(6)[:, None]
    legless = people[:, :1].copy()
    legless[30:, :, LIMBS[2:, 1:]] = np.nan

    def track(stream):
        tracker = Tracker(prior=prior)
        reported = sum(len(tracker.update(n / 30, bodies)) for n, bodies in enumerate(stream))
        assert reported > 0.98 * sum(map(len, stream)), "somebody was left out of the work"

    for who, own in (("one", people[:, :1]), ("legs hidden", legless), ("six", people)):
        stream = [[Skeleton(*body) for body in enumerate(bodies)] for bodies in own]
        peer = partial(filtered, own.reshape(frames, -1, 3))
        yield f"`Tracker.update`, {who}", size, frames, partial(track, stream), peer

    def label():
        labeller = model.labeller()
        for frame in range(frames):
            labeller.update(frame / 30, joints[frame])

    means = KMeans(model.n_clusters, random_state=0).fit(_centred(joints[::50]))
    yield (
        "`labeller.update`", size, frames, label,
        lambda: [means.predict(_centred(one[None])) for one in joints[:frames]],
    )  # fmt: skip


def _batches(joints, poses, count):
    model, prior, size = KeyPoses.load(), PosePrior.load(), f"{count:,} poses"
    some, means = joints[:: len(joints) // count][:count], KMeans(48, random_state=0)
    for work, cells in (("`KeyPoses.fit`", None), ("`KeyPoses.fit`, choosing cells", 0)):
        fit = partial(KeyPoses.fit, [some], n_clusters=48, n_cells=cells)
        yield work, size, 1, fit, lambda: means.fit(_centred(some))
    predict = partial(model.predict, some)
    yield "`KeyPoses.predict`", size, 1, predict, lambda: means.predict(_centred(some))
    yield "`PosePrior.fit`", size, 1, lambda: PosePrior.fit([joints[:count]]), None
    yield "`PosePrior.score_samples`", size, 1, lambda: prior.score_samples(some), None
    for work, _, theirs, ours in contests(LINK_SPACE, poses[:count])[:2]:
        yield f"`GeodesicMixture`: {work}", size, 1, ours, theirs


def _images(width, height):
    (joints, _), depth = room(width, height)
    skeleton, detector, size = Skeleton(1, joints), Detector(), f"{width}x{height}"
    yield "`verify`", size, 1, lambda: verify(skeleton, depth), None
    yield "`Detector.detect`", size, 1, lambda: detector.detect(depth), None


def _centred(joints):
    return (joints - joints[:, TORSO, None]).reshape(len(joints), -1)
