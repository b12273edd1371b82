"""The shipped labels on ordinary activity and on prompted signals, by the data's own labels."""

from collections import Counter, defaultdict

import numpy as np

from geodesic_pose_prior import Pipeline, Skeleton, read_frames
from geodesic_pose_prior.body import joints as j

from ..data import Data
from ..tables import print_table
from .streams import labelled, ordinary, results_of, starts

SIGNALS = {
    "Raised hand": ("left_hand_raised", "right_hand_raised", "both_hands_raised"),
    "Pointing": ("pointing",),
    "Arms crossed or hands on hips": ("arms_crossed", "hands_on_hips"),
    "Arm out or T": ("left_arm_out", "right_arm_out", "t_pose"),
    "Waving": ("waving",),
    "Fall": ("fall",),
}
PROMPTS = {
    "Raised hand": {
        "kard": ("high arm wave", "two hand wave"),
        "everyday/msr_daily": ("cheer up",),
        "everyday/msrc12": ("lift outstretched arms",),
    },
    "Pointing": {"everyday/msrc12": ("shoot",), "ui_prmd": ("exercise_10",)},
    "Arm out or T": {"everyday/msrc12": ("push right",), "ui_prmd": ("exercise_10",)},
    "Waving": {"kard": ("high arm wave", "two hand wave"), "utd_mhad": ("action_03",)},
    "Fall": {"everyday/hdm05": ("lie down floor",)},
}
# Whole takes in one posture. In `msr_daily`, the first take is seated.
AT_HOME = (
    "drink",
    "eat",
    "read book",
    "call cellphone",
    "write on a paper",
    "use laptop",
    "sit still",
    "play game",
    "play guitar",
)
POSTURES = {
    "sitting": {
        "everyday/msr_daily": [f"{own}, first" for own in AT_HOME],
        "everyday/cad60": ("couch", "computer"),
    },
    "standing": {
        "everyday/msr_daily": [f"{own}, second" for own in AT_HOME],
        "everyday/cad60": ("still", "phone", "drinking", "brushing", "lenses", "pill"),
        "everyday/gait": ("gait",),
    },
}
SETTLING_S = 0.5
CONFIDENCE_BINS = 0, 0.5, 0.7, 0.8, 0.9, 0.97, 1.01


def false_signals(data):
    counts, hours = Counter(), 0
    for clip in ordinary(data):
        counts.update(event.name for _, event in starts(results_of(clip)))
        hours += np.ptp(clip.time) / 3600
    rows = [
        (kind, n := sum(counts[name] for name in names), n / hours)
        for kind, names in SIGNALS.items()
    ]
    print_table(("False signal", f"In {60 * hours:.0f} minutes", "An hour"), rows, digits=0)


def prompted(data):
    rows = []
    for kind, sets in PROMPTS.items():
        for name, labels in sets.items():
            shown = [
                any(event.name in SIGNALS[kind] for _, event in starts(results_of(clip)))
                for clip in labelled(data, name, labels)
            ]
            rows.append((kind, f"`{name}`: {', '.join(labels)}", len(shown), sum(shown)))
    print_table(("Signal", "Prompt", "Takes", "Found in"), rows)


def postures(data):
    """Also how often `name` is right. In these takes, no signal is."""
    rows, verdicts = [], []
    for posture, sets in POSTURES.items():
        shares = []
        for clip in (own for name, labels in sets.items() for own in labelled(data, name, labels)):
            late = (r for stamp, r in results_of(clip) if stamp > clip.time[0] + SETTLING_S)
            labels = [label for result in late for label in result.labels.values()]
            shares.append(np.mean([label.posture == posture for label in labels]))
            judged = (
                own for own in labels if own.name not in ("unknown", "occluded", "hand_at_face")
            )
            verdicts += [(own.confidence, own.name == posture) for own in judged]
        rows.append((f"`{posture}`", len(shares), 100 * np.mean(shares)))
    print_table(("Posture", "Takes", "Frames called so, %"), rows)
    confidences, right = np.transpose(verdicts)
    bins = np.digitize(confidences, CONFIDENCE_BINS)
    rows = [
        (
            f"From {CONFIDENCE_BINS[n - 1]}",
            (bins == n).sum(),
            *(100 * x[bins == n].mean() for x in (confidences, right)),
        )
        for n in np.unique(bins)
    ]
    print_table(("Confidence", "Frames", "Its mean, %", "Right, %"), rows, digits=0)


def falls(data):
    """Real lying down, three times as fast. The legs vanish as soon as the head begins to sink."""
    counts = defaultdict(list)
    for name, label in (
        ("everyday/hdm05", "lie down floor"),
        ("everyday/msr_daily", "lie down on sofa"),
    ):
        for clip in labelled(data, name, [label]):
            joints, heights = clip.joints.copy(), clip.joints[:, j.HEAD] @ clip.up
            sinking = np.argmax(heights < heights[0] - 0.3)
            joints[sinking:, j.LIMBS[2:, 1:]] = np.nan
            frames = np.r_[[0] * 15, :sinking, sinking : len(joints) : 3, [-1] * 30]
            pipeline = Pipeline(clip.up)
            *_, last = (
                pipeline.update(n / 30, [Skeleton(1, own)]) for n, own in enumerate(joints[frames])
            )
            counts[label].append(any(own.fallen for own in last.labels.values()))
    print_table(
        ("Quickly, with no legs", "Takes", "Fallen"),
        [(k, len(v), sum(v)) for k, v in counts.items()],
    )


def bench_work(data):
    [bag] = (data / "raw" / "azure_kinect").glob("*.bag")
    pipeline = Pipeline()
    results = [(frame.stamp, pipeline.update(*frame)) for frame in read_frames(bag)]
    names = [label.posture for _, result in results for label in result.labels.values()]
    low = np.isin(names, ("crouching", "sitting")).mean()
    bursts = sum(event.name == "pointing" for _, event in starts(results))
    print(f"At the bench: crouching or sitting in {low:.1%} of frames; {bursts} acts of pointing.")


def everyday(data: Data):
    """False signals an hour, prompted signals, postures, confidence and falls."""
    for measure in (false_signals, prompted, postures, falls, bench_work):
        measure(data)
