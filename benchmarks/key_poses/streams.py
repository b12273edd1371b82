"""Labels of whole recordings."""

from itertools import groupby

from geodesic_pose_prior.body.level import Z_UP

RATE = 30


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
