"""Runs the tracker on the benchmark's takes, with priors that never saw them."""

import time
from dataclasses import dataclass

import numpy as np

from geodesic_pose_prior import PosePrior, Skeleton, Tracker
from geodesic_pose_prior.body.level import Z_UP, level_rotation
from geodesic_pose_prior.evaluation import scoring

from . import cases


@dataclass
class Trial:
    """Pairs of level joints and truth, and the prior that they are new to."""

    recordings: list
    prior: PosePrior


def recording(clip):
    level = level_rotation(clip.up).T
    return clip.joints @ level, clip.truth @ level


def fitted(clips, cache, name, **options):
    """A prior, from `cache` if an earlier run left it there."""
    path = cache / f"{name}.npz"
    if not path.exists():
        PosePrior.fit([clip.level_joints() for clip in clips], Z_UP, **options).save(path)
    return PosePrior.load(path)


def takes_of(trials, stream):
    """Each take with its prior. The faults are the same in every run."""
    pairs = [(pair, trial.prior) for trial in trials for pair in trial.recordings]
    return [
        (cases.tampered(*pair, stream, np.random.default_rng(seed)), prior)
        for seed, (pair, prior) in enumerate(pairs)
    ]


def results(trials, stream, settings=None):
    """One stream's score for each case, its ellipsoids' coverage, and ms an update."""
    takes, traces, seconds = [], [], []
    for take, prior in takes_of(trials, stream):
        tracker = Tracker(Z_UP, prior, settings)
        skeletons = [Skeleton(1, joints) for joints in take.joints]
        began = time.perf_counter()
        frames = [tracker.update(index / cases.RATE, [s]) for index, s in enumerate(skeletons)]
        seconds.append((time.perf_counter() - began) / len(frames))
        takes.append(take)
        traces.append(scoring.Trace.of(frames, len(frames)))
    scores = {
        case: cases.score(
            case, takes, [t.forecasts if case == "forecast" else t.joints for t in traces]
        )
        for case in cases.cases_of(stream)
    }
    held = [
        scoring.within_95(cases.errors(take, trace.joints), trace.covariances)
        for take, trace in zip(takes, traces, strict=True)
    ]
    return scores, 100 * cases.pooled(stream, takes, held), 1000 * float(np.median(seconds))
