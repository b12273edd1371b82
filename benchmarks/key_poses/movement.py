"""Gestures in a continuous stream, and the direction of pointing."""

import numpy as np

from geodesic_pose_prior import KeyPoses
from geodesic_pose_prior.body.level import Z_UP, level_rotation
from geodesic_pose_prior.evaluation.scoring import Trace
from geodesic_pose_prior.keyposes.pointing import pointing_ray
from geodesic_pose_prior.recordings.captures import track_clip

from ..data import Data, clips
from ..tables import print_table
from .discovery import HALVES
from .streams import RATE, labels_of, runs

ACTIONS = [f"action_{number:02}" for number in range(1, 11)]
LATE = 15  # Frames after a take's end in which it may still be spotted.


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


def gestures(data: Data):
    """utd_mhad actions 1 to 10, taught by three people and spotted in the other three."""
    everything = clips(data, "utd_mhad").values()
    takes = [clip for clip in everything if clip.label in ACTIONS]
    rows = [(speed, *gesture_f1(takes, speed)) for speed in (0.5, 1.0, 2.0)]
    print_table(("Speed", "Precision", "Recall", "F1"), rows, digits=2)
    model, waved = KeyPoses.load(), {}
    for clip in everything:
        labels = labels_of(model, clip.level_joints()[[*range(len(clip.time)), *[-1] * LATE]])
        waved.setdefault(clip.label, []).append(any(label.gesture for label in labels))
    print(
        "The shipped `waving` fires in:",
        {k: f"{sum(v)}/{len(v)}" for k, v in waved.items() if any(v)},
    )


def pointing(data: Data):
    """The tracked ray against motion capture's, in ui_prmd's three straight-arm exercises."""
    angles = []
    for name, clip in clips(data, "ui_prmd").items():
        if name[:3] in ("m07", "m08", "m10") and "_inc" not in name:
            up = level_rotation(clip.up)[2]
            for joints, truth in zip(
                Trace.of(track_clip(clip), len(clip.time)).joints, clip.truth, strict=True
            ):
                if (ours := pointing_ray(joints, up)) and (true := pointing_ray(truth, up)):
                    angles.append(np.degrees(np.arccos(min(ours.direction @ true.direction, 1))))
    rows = [(len(angles), np.mean(angles), *np.percentile(angles, [50, 90]))]
    print_table(("Frames", "Mean, degrees", "Median", "90th percentile"), rows)
