"""Hours of people coming and going, through all that the tracker and the labeller keep."""

import itertools
import os
import time
from pathlib import Path

import numpy as np

from geodesic_pose_prior import Pipeline, Skeleton
from geodesic_pose_prior.simulation.scene import DEMO_SCENE
from geodesic_pose_prior.tracking.fusion import Fusion

from ..tables import print_table

_UP = np.array([0.0, 0, 1])
_PASS = 24.0  # Seconds: the demo's two visitors, and then an empty room.


def endurance(hours: float = 8, rate: float = 10):
    """Memory and time for each frame, by eighths of the run. A third person never leaves."""
    rng, times = np.random.default_rng(0), np.arange(0, _PASS, 1 / rate)
    script = [
        {n: a.joints(t) for n, a in enumerate(DEMO_SCENE.actors) if a.is_present(t)} for t in times
    ]
    resident = DEMO_SCENE.actors[0].joints(3.0) + np.array([0, 4, 0])
    cameras, pipeline = Fusion(), Pipeline(_UP)
    frames, rows, newest = itertools.count(), [], 0
    each = round(hours * 3600 / 8 / _PASS) * len(script)
    for _ in range(8):
        began = time.process_time()
        for frame in itertools.islice(frames, each):
            visit, stamp = frame // len(script), 1.7e9 + frame / rate
            bodies = {-1: resident} | {
                2 * visit + n: own for n, own in script[frame % len(script)].items()
            }
            skeletons = [
                Skeleton(id, own + rng.normal(0, 0.005, own.shape)) for id, own in bodies.items()
            ]
            people = pipeline.update(stamp, cameras.add("camera", stamp, skeletons)).people
            newest = max([newest, *(person.id for person in people)])
        pages = int(Path("/proc/self/statm").read_text().split()[1])
        rows.append(
            [
                (frame + 1) / rate / 3600,
                newest,
                pages * os.sysconf("SC_PAGE_SIZE") / 1e6,
                1e3 * (time.process_time() - began) / each,
            ]
        )
    print_table(["Hours", "People so far", "Memory, MB", "ms a frame"], rows, 2)
