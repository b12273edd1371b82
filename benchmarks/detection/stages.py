"""What each stage and each alternative earns, and what it costs."""

import resource
import time
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import numpy as np
import typer
from PIL import Image

from geodesic_pose_prior import Detector, DetectorSettings
from geodesic_pose_prior.detection.model import DetectorModel
from geodesic_pose_prior.evaluation.overlay import overlay

from ..data import Data
from ..tables import print_table
from . import real, simulated

Model = Annotated[Path | None, typer.Option(help="In place of the shipped one.")]

_DEFAULT = DetectorSettings()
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


def stages(data: Data, model: Model = None, step: int = 4, shots: int = 800):
    """Accuracy and time, with one choice changed at a time."""
    loaded, frames = DetectorModel.load(model), real.utd_frames(data, step)
    rooms, rows = simulated.shots(data, shots), []
    crowded = [simulated.in_vga(shot.frame) for shot in rooms if len(shot.people) == 3]
    for name, change in _VARIANTS.items():
        detector = Detector(model=loaded, settings=replace(_DEFAULT, **change))
        errors, _ = real.utd_errors(detector, frames)
        counts, people = simulated.outcomes(detector, rooms)
        rows.append([
            name, *real.utd_scores(errors, frames), *real.room_scores(detector, data),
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
    """Time and memory of a process that does nothing but detect in the real rooms."""
    detector, frames = Detector(model=model), [frame for _, frame, _ in real.rooms(data)]
    times = _milliseconds(detector, 4 * frames)[len(frames) :]
    images = sum(frame.metres.nbytes for frame in frames) // 10**6
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1000
    row = [*np.percentile(times, [50, 95, 100]), peak, images]
    print_table(["Median ms", "95th", "Longest", "Peak MB", "Of which the images"], [row])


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
