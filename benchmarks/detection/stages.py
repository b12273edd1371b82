"""What each stage and each alternative earns, and what it costs."""

import time
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import numpy as np
import typer
from PIL import Image

from geodesic_pose_prior import Detector, DetectorSettings
from geodesic_pose_prior.detection.forests.model import ForestModel
from geodesic_pose_prior.evaluation.overlay import overlay

from ..data import Data
from ..tables import print_table
from . import real, scenes, simulated

Model = Annotated[Path | None, typer.Option(help="In place of the shipped one.")]

_DEFAULT = DetectorSettings(method="forest")
_VARIANTS = {
    "The default": {},
    "No floor or walls": {"use_planes": False},
    "With limb segments": {"use_segments": True},
    **{
        f"Part scores: {n}": {"part_scores": n}
        for n in ("svm", "rvm", "none")
        if n != _DEFAULT.part_scores
    },
    **{
        f"Assembly: {n}": {"assembly": n}
        for n in ("parse", "sampling", "votes")
        if n != _DEFAULT.assembly
    },
}


def rooms(data: Data, model: Model = None):
    """The network beside the forest in real rooms, in percent, and their times on one core."""
    detectors = Detector(model=model), Detector(settings=_DEFAULT)
    network, forest = (scenes.scores(own, data) | simulated.side_on(own, data) for own in detectors)
    rows = [
        [n, len(own), 100 * np.mean(forest[n]), 100 * np.mean(own)] for n, own in network.items()
    ]
    print_table(["Measure", "Cases", "Forest", "Network"], rows)


def stages(data: Data, model: Model = None, step: int = 4, shots: int = 800):
    """The forest's accuracy and time, with one choice changed at a time."""
    loaded, frames = ForestModel.load(model), real.utd_frames(data, step)
    rooms, rows = simulated.shots(data, shots), []
    crowded = [simulated.in_vga(shot.frame) for shot in rooms if len(shot.people) == 3]
    for name, change in _VARIANTS.items():
        detector = Detector(model=loaded, settings=replace(_DEFAULT, **change))
        errors, _ = real.utd_errors(detector, frames)
        counts, people = simulated.outcomes(detector, rooms)
        hits = [100 * own.mean() for own in real.utd_hits(errors, frames)]
        rows.append([
            name,
            *hits, *real.room_scores(detector, data),
            100 * counts.mean(), simulated.joint_score(people),
            *np.percentile(_milliseconds(detector, crowded), [50, 95]),
        ])  # fmt: skip
    heading = [
        "Joints",
        "Raised wrists",
        "Empty rooms",
        "Occupied",
        "Simulated: count",
        "Joints",
        "ms",
        "95th",
    ]
    print_table(["Setting", *heading], rows)


def ranges(data: Data, model: Model = None, shots: int = 2400):
    """Missed people and hands by distance, and how honest the confidences are."""
    detector = Detector(model=model)
    _, people = simulated.outcomes(detector, simulated.shots(data, shots))
    heading = [
        "Metres",
        "People",
        "Missed, %",
        "Raised hands",
        "Missed, %",
        "Or on the wrong side",
        "False, %",
    ]
    print_table(heading, simulated.by_range(people))
    errors, confidence = real.utd_errors(detector, real.utd_frames(data, 4))
    bands, rows = np.digitize(confidence, (0.5, 0.75, 0.9)), []
    for band, name in enumerate(("Under 0.5", "0.5 to 0.75", "0.75 to 0.9", "Over 0.9")):
        own = (bands == band) & np.isfinite(errors)
        rows.append(
            [name, own.sum(), 100 * confidence[own].mean(), 100 * np.mean(errors[own] < 0.15)]
        )
    print_table(["Confidence", "Real joints", "Its mean, %", "Within 15 cm, %"], rows)


def cost(data: Data, model: Model = None):
    """Each method's time on one core, frame by frame in turn."""
    detectors = Detector(settings=_DEFAULT), Detector(model=model)
    cases = {
        "`rooms`": [frame for _, frame, _ in real.rooms(data)],
        "NYU": scenes.scene(data, "nyu")[0][::4],
        "One or two real people": [
            f for n in scenes.KEYPOINT_SCENES for f in scenes.scene(data, n)[0]
        ],
        "Three simulated people": [
            simulated.in_vga(s.frame) for s in simulated.shots(data, 400)[3::4]
        ],
    }
    rows = []
    for name, frames in cases.items():
        times = [[_milliseconds(own, [frame] * 2)[1] for own in detectors] for frame in frames]
        rows.append([name, *np.percentile(times, [50, 95], axis=0).T.ravel()])
    print_table(["Frames", "Forest: median ms", "95th", "Network: median ms", "95th"], rows)


def picture(data: Data, path: Path):
    """The first three simulated rooms with three people, as `geodesic-pose detect` draws them."""
    detector, sheet = Detector(), Image.new("RGB", (1200, 300))
    for number, shot in enumerate(simulated.shots(data, 12)[3::4]):
        sheet.paste(
            overlay(shot.frame, detector.detect(shot.frame)).resize((400, 300)), (400 * number, 0)
        )
    sheet.save(path)


def _milliseconds(detector, frames):
    times = []
    for frame in frames:
        start = time.perf_counter()
        detector.detect(frame)
        times.append(1e3 * (time.perf_counter() - start))
    return times
