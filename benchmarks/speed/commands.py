"""The command line, from the start of each process to its end."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from geodesic_pose_prior import Clip
from geodesic_pose_prior.body.level import OPTICAL_UP
from geodesic_pose_prior.recordings.files import write_clips

from ..tables import print_table
from . import kalman
from .inputs import exercises, room

_OURS = [str(Path(sys.executable).with_name("geodesic-pose"))]
_MINUTES = 6, 60
_COMMANDS = [
    "--help",
    "track in.npz -o out.npz",
    "track in.csv -o out.csv",
    "track in.mcap -o out.npz",
    "track in.npz -o out.mcap",
    "evaluate in.npz",
    "train-prior in.npz -o prior.npz",
    "train-poses in.npz -o poses.npz",
    "report in.npz",
    "teach still --from in.npz --seconds 0.3 --no-reload --model mine.npz",
    "detect depth.npz --every 1 -o overlays",
]


def commands(data):
    """`depth.npz` has a 640x480 image for each minute of the others."""
    programs = {f"`{line}`": _OURS + line.split() for line in _COMMANDS}
    programs["The peer of `track`"] = [sys.executable, kalman.__file__, "in.npz", "out.npz"]
    # The first, short run fills the compiler's cache.
    _, *columns = (_times(programs.values(), data, minutes) for minutes in (0.2, *_MINUTES))
    heading = ["Seconds for", *(f"{minutes} minutes" for minutes in _MINUTES)]
    print_table(heading, list(zip(programs, *columns, strict=True)), 2)


def _times(programs, data, minutes):
    with tempfile.TemporaryDirectory() as folder:
        clip = exercises(data, round(1800 * minutes))
        for ending in ("npz", "csv", "mcap"):
            write_clips(Path(folder, f"in.{ending}"), [clip])
        _film(max(round(minutes), 1)).save(Path(folder, "depth.npz"))
        return [_seconds(program, folder) for program in programs]


def _film(count):
    (joints, _), depth = room(640, 480)
    images = np.repeat((1000 * depth.metres.clip(0, 60)).astype(np.uint16)[None], count, axis=0)
    stamps = np.arange(count) / 30
    return Clip(stamps, [joints] * count, OPTICAL_UP, None, images, depth.camera_matrix)


def _seconds(program, folder):
    began = time.perf_counter()
    result = subprocess.run(program, cwd=folder, capture_output=True, text=True)
    if result.returncode:
        raise SystemExit(f"{' '.join(program)} failed: {result.stderr}")
    return time.perf_counter() - began
