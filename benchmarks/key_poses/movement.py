"""Taught gestures in a continuous stream, and the direction of pointing."""

from contextlib import suppress

import numpy as np

from geodesic_pose_prior import KeyPoses
from geodesic_pose_prior.body.joints import LIMBS
from geodesic_pose_prior.body.level import Z_UP
from geodesic_pose_prior.common.arrays import unit

from ..data import Data, clips
from ..tables import print_table
from .discovery import HALVES
from .streams import RATE, labels_of, ordinary, results_of, runs, starts

ACTIONS = [f"action_{number:02}" for number in range(1, 11)]
LATE = 15  # Frames after a take's end in which it may still be spotted.
SHOWN_S, WINDOW_S = 1.25, (-1, 2)  # Around a mark: the example, and where a hit may be.


def spotted(model, takes, speed):
    """Hits, events and takes, for one person's takes joined in a shuffled order."""
    takes = [takes[index] for index in np.random.default_rng(0).permutation(len(takes))]
    joints = np.concatenate(
        [*(take.level_joints() for take in takes), takes[-1].level_joints()[[-1] * LATE]]
    )
    ends = np.cumsum([len(take.time) for take in takes])
    gestures = (label.gesture for label in labels_of(model, joints, RATE * speed))
    events = [
        (name, min(np.searchsorted(ends + LATE, start), len(takes) - 1))
        for name, start, _ in runs(gestures)
        if name
    ]
    hits = {index for name, index in events if name == takes[index].label}
    return len(hits), len(events), len(takes)


def gesture_f1(takes, speed=1.0):
    counts = np.zeros(3)
    for teachers in HALVES:
        model = KeyPoses.load()
        model.forget("waving")  # One of the ten is a wave, under another name.
        for take in takes:
            if take.subject in teachers:
                model.teach_gesture(take.label, take.level_joints(), Z_UP)
        for person in sorted({take.subject for take in takes} - set(teachers)):
            counts += spotted(model, [take for take in takes if take.subject == person], speed)
    hits, events, total = counts
    return hits / events, hits / total, 2 * hits / (events + total)


def marked_takes(data):
    files = data / "everyday" / "msrc12"
    takes = clips(data / "everyday", "msrc12").items()
    return [(clip, np.load(files / f"{name}.npz")["event_time"]) for name, clip in takes]


def shown_once(takes, teachers, usual, repetition):
    """Precision, recall, F1 and false starts an hour."""
    model, hits, events, total = KeyPoses.load(), 0, 0, 0
    for clip, marks in {
        (c.subject, c.label): (c, m) for c, m in takes if c.subject in teachers
    }.values():
        rows = np.abs(clip.time - marks[repetition]) < SHOWN_S
        with suppress(ValueError):  # Some show too little movement, as a user would be told.
            model.teach_gesture(clip.label, clip.joints[rows], clip.up, clip.time[rows])

    def found(clip):
        return [
            (t, e.name)
            for t, e in starts(results_of(clip, model))
            if e.name in model.gestures.names
        ]

    for clip, marks in (own for own in takes if own[0].subject not in teachers):
        fired = found(clip)
        delays = np.subtract.outer([t for t, name in fired if name == clip.label], marks)
        hits += ((delays >= WINDOW_S[0]) & (delays <= WINDOW_S[1])).any(axis=0).sum()
        events, total = events + len(fired), total + len(marks)
    hours = sum(np.ptp(clip.time) for clip in usual) / 3600
    false = sum(len(found(clip)) for clip in usual) / hours
    return hits / events, hits / total, 2 * hits / (events + total), false


def gestures(data: Data):
    """Three people teach, and the gestures are spotted in three others."""
    takes, usual = marked_takes(data), ordinary(data)
    people = sorted({clip.subject for clip, _ in takes})
    halves = (people[0], people[1], people[3]), (people[2], people[4], people[5])
    scores = np.mean([shown_once(takes, half, usual, 6) for half in halves], axis=0)
    print_table(("Precision", "Recall", "F1", "False an hour"), [scores], digits=2)
    takes = [clip for clip in clips(data, "utd_mhad").values() if clip.label in ACTIONS]
    rows = [(speed, *gesture_f1(takes, speed)) for speed in (0.5, 1.0, 2.0)]
    print_table(("Speed", "Precision", "Recall", "F1"), rows, digits=2)


def pointing(data: Data):
    """The steadied ray against motion capture's, in ui_prmd's three straight-arm exercises."""
    angles = []
    for name, clip in clips(data, "ui_prmd").items():
        if name[:3] in ("m07", "m08", "m10") and "_inc" not in name:
            for (_, result), truth in zip(results_of(clip), clip.truth, strict=True):
                for ray in filter(None, (label.pointing for label in result.labels.values())):
                    shoulders, _, wrists = truth[LIMBS[:2].T]
                    arm = np.linalg.norm(wrists - ray.origin, axis=1).argmin()
                    cosine = unit(wrists - shoulders)[arm] @ ray.direction
                    angles.append(np.degrees(np.arccos(min(cosine, 1))))
    rows = [(len(angles), np.nanmean(angles), *np.nanpercentile(angles, [50, 90]))]
    print_table(("Frames", "Mean, degrees", "Median", "90th percentile"), rows)
