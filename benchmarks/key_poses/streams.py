"""Labels of whole recordings."""

from itertools import groupby

from geodesic_pose_prior import KeyPoses, Pipeline, PosePrior, Skeleton
from geodesic_pose_prior.body.level import Z_UP

from ..data import clips

RATE = 30
SHIPPED, PRIOR = KeyPoses.load(), PosePrior.load()
ORDINARY_SETS = "msr_daily", "cad60", "nw_ucla", "gait"
NOT_ORDINARY = "cheer", "toss", "lie down", "random", "whiteboard", "throw", "donning", "doffing"


def labels_of(model, joints, rate=RATE):
    labeller = model.labeller(Z_UP)
    return [labeller.update(index / rate, frame) for index, frame in enumerate(joints)]


def runs(values):
    """Each run of equal values: the value, its first index, and its length."""
    start = 0
    for value, run in groupby(values):
        length = len(list(run))
        yield value, start, length
        start += length


def labelled(data, name, labels):
    """The clips of a set whose label contains one of these."""
    return [c for c in clips(data, name).values() if any(own in c.label for own in labels)]


def ordinary(data):
    every = (clip for name in ORDINARY_SETS for clip in clips(data / "everyday", name).values())
    return [clip for clip in every if not any(word in clip.label for word in NOT_ORDINARY)]


def results_of(clip, model=SHIPPED):
    """Each frame's stamp, and what `Pipeline` makes of it."""
    pipeline, frames = (
        Pipeline(clip.up, model, prior=PRIOR),
        zip(clip.time, clip.joints, strict=True),
    )
    return ((stamp, pipeline.update(stamp, [Skeleton(1, joints)])) for stamp, joints in frames)


def starts(results):
    events = ((stamp, event) for stamp, result in results for event in result.events)
    return [(stamp, e) for stamp, e in events if e.event == "start" and e.reason != "role"]
