"""Noisy 2D keypoints lifted to 3D on real depth, beside reading the depth at each one's pixel."""

import time
from pathlib import Path

import numpy as np
import typer
from PIL import Image

from geodesic_pose_prior import DepthFrame, PosePrior, lift
from geodesic_pose_prior.body import joints as j
from geodesic_pose_prior.body.bones import INDEPENDENT_JOINTS
from geodesic_pose_prior.drivers.keypoints import to_coco
from geodesic_pose_prior.evaluation.overlay import overlay

from .data import Data, clips
from .detection import real, scenes
from .tables import print_table

NOISE_PX = 5


def looked_up(pixels, depth):
    """A hole gets the median of the other joints."""
    rays = depth.camera.directions(pixels)
    readings = depth.readings_at(rays)
    return rays * np.nan_to_num(readings, nan=np.nanmedian(readings))[:, None]


def furnished(frame, joints, rng, has_wall, has_desk):
    metres, distance = frame.metres.copy(), joints[j.TORSO, 2]
    if has_wall:
        metres[metres == 0] = distance + rng.uniform(0.6, 2)
    if has_desk:
        top = int(frame.camera.project(joints[j.HIPS].mean(axis=0))[1] + rng.uniform(-5, 15))
        desk, below = distance - rng.uniform(0.4, 0.9), metres[top:]
        below[(below == 0) | (below > desk)] = desk
    return DepthFrame(metres, frame.camera_matrix)


def main(data: Data, picture: Path | None = None):
    """The prior is trained without `utd_mhad`. `picture` gets real keypoints, lifted."""
    rng, rows = np.random.default_rng(0), []
    others = [own for name in ("accad", "ui_prmd", "kard") for own in clips(data, name).values()]
    prior = PosePrior.fit(
        [own.level_joints() for own in others], (0, 0, 1), [own.time for own in others], 32, 0
    )
    for name, room in (
        ("Wall and desk", (True, True)),
        ("Desk", (False, True)),
        ("Wall", (True, False)),
    ):
        errors, times = [], []
        for frame, joints in real.utd_frames(data, 4)[::5]:
            depth = furnished(frame, joints, rng, *room)
            pixels = frame.camera.project(joints) + rng.normal(0, NOISE_PX, (15, 2))
            start, lifted = time.perf_counter(), lift(to_coco(pixels), depth, prior=prior).joints
            times.append(time.perf_counter() - start)
            both = np.array([looked_up(pixels, depth), lifted]) - joints
            errors.append(np.linalg.norm(both, axis=2)[:, INDEPENDENT_JOINTS].mean(axis=1))
        plain, ours = 1000 * np.mean(errors, axis=0)
        rows.append((name, plain, ours, ours / plain, 1000 * np.median(times)))
    print_table(("Added to the depth", "Look-up, mm", "Ours", "Over that", "ms"), rows, digits=2)
    if picture:
        sheet = Image.new("RGB", (1600, 900))
        for row, name in enumerate(scenes.KEYPOINT_SCENES):
            frames, arrays = scenes.scene(data, name)
            for column, index in enumerate(range(2, 32, 8)):
                drawn = overlay(frames[index], [lift(arrays["keypoints"][index], frames[index])])
                sheet.paste(drawn.resize((400, 300)), (400 * column, 300 * row))
        sheet.save(picture)


if __name__ == "__main__":
    typer.run(main)
