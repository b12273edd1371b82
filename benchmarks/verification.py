"""How often `verify` is right: on real depth, and end to end on the simulator."""

from collections import defaultdict

import numpy as np
import typer

from geodesic_pose_prior import Pipeline, Skeleton, verify
from geodesic_pose_prior.body.joints import LIMBS, TORSO, TRUSTED
from geodesic_pose_prior.drivers.azure import read_skeletons
from geodesic_pose_prior.simulation.kinect import SimulatedKinect

from .data import Data, clips
from .tables import print_table

ENDS, LOWER_LEGS = LIMBS[:, 1:].ravel(), LIMBS[2:, 1:].ravel()
CLEARANCE = 0.15  # Metres from any part of the body, for a place to count as free.


def trusted(joints, depth):
    return verify(Skeleton(1, joints), depth).confidence >= TRUSTED


def verdicts(joints, depth, rng):
    """Whether `verify` is right about true joints, a displaced one, and those behind a desk."""
    rows, columns = np.nonzero(depth.metres)
    pixels = np.column_stack([columns, rows, np.ones(len(rows))])
    surface = pixels @ np.linalg.inv(depth.camera_matrix).T * depth.metres[rows, columns, None]
    distance = joints[TORSO, 2]
    depth.metres[depth.metres == 0] = distance + rng.uniform(0.6, 2)
    yield "True joints trusted", trusted(joints, depth)

    moved, joint = joints.copy(), rng.choice(ENDS)
    direction = rng.normal(size=3)
    moved[joint] += rng.uniform(0.25, 0.5) * direction / np.linalg.norm(direction)
    # Behind the body a joint is hidden from any camera, and so not in free space.
    sideways = np.linalg.norm(
        surface[:, :2] / surface[:, 2:] - moved[joint, :2] / moved[joint, 2], axis=1
    )
    beside = (sideways * distance > CLEARANCE).all()
    before = moved[joint, 2] < surface[:, 2].min() - CLEARANCE
    if (beside or before) and not np.isnan(depth.readings_at(moved)[joint]):
        yield "Joints in free space distrusted", ~trusted(moved, depth)[[joint]]

    top = int(depth.camera.project(joints[LIMBS[2:, 0]].mean(axis=0))[1] + rng.uniform(0, 15))
    depth.metres[top:] = np.minimum(depth.metres[top:], joints[:, 2].min() - rng.uniform(0.3, 0.8))
    behind = (depth.camera.project(joints)[:, 1] > top + 2) & ~np.isnan(depth.readings_at(joints))
    yield "Joints behind a desk distrusted", ~trusted(joints, depth)[behind]


def invented_leg_errors(seed):
    """Of the demo's person behind the desk, without depth and with it."""
    blind, seeing, errors = Pipeline(), Pipeline(), []
    for capture in SimulatedKinect(seed=seed).captures():
        frame = capture.stamp, read_skeletons(capture.bodies)
        results = blind.track(*frame), seeing.track(*frame, capture.depth)
        if capture.stamp > 7.5:
            gaps = [people[-1].joints - capture.truth[2] for people in results]
            errors.append(np.linalg.norm(gaps, axis=-1)[:, LOWER_LEGS].mean(axis=1))
    return np.mean(errors, axis=0)


def main(data: Data):
    rng, outcomes = np.random.default_rng(0), defaultdict(list)
    for clip in clips(data, "utd_mhad", with_depth=True).values():
        for frame in range(0, len(clip.time), 4) if clip.depth is not None else ():
            for name, right in verdicts(clip.joints[frame], clip.depth_frame(frame), rng):
                outcomes[name].extend(right)
    rows = [(name, 100 * float(np.mean(right)), len(right)) for name, right in outcomes.items()]
    print_table(("Real depth", "%", "Joints"), rows)
    errors = 1000 * np.mean([invented_leg_errors(seed) for seed in range(5)], axis=0)
    print_table(("Simulator", "Without depth", "With depth"), [("Invented legs, mm", *errors)])


if __name__ == "__main__":
    typer.run(main)
