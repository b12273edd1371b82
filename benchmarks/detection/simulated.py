"""The detector in simulated rooms, with the poses of people whom training never saw."""

from functools import cache

import numpy as np

from geodesic_pose_prior import Clip, DepthFrame, Pipeline
from geodesic_pose_prior.body import bones
from geodesic_pose_prior.body import joints as j
from geodesic_pose_prior.body.level import OPTICAL_UP, level_rotation, turns
from geodesic_pose_prior.common.arrays import unit
from geodesic_pose_prior.depth.camera import Camera, pinhole
from geodesic_pose_prior.simulation.bodies import Build, flesh
from geodesic_pose_prior.simulation.poses import Poses
from geodesic_pose_prior.simulation.rendering import Canvas, blocks, moved, tagged
from geodesic_pose_prior.simulation.rooms import Rooms
from geodesic_pose_prior.simulation.sensor import DepthNoise

from .real import TEST_SUBJECTS

_MATCH, _SHOWN, _HIGH = 0.35, 0.3, 0.15


@cache
def shots(data, count):
    """Rooms with none to three people, each with at least head and torso in view."""
    clips = [Clip.load(f, False) for f in sorted(data.glob(f"utd_mhad/*_s[{TEST_SUBJECTS}]_*.npz"))]
    poses = bones.pose_directions(np.concatenate([clip.level_joints() for clip in clips]))
    rooms = Rooms(Poses(poses[np.isfinite(poses).all(axis=(1, 2))]), np.random.default_rng(1))
    result = []
    while len(result) < count:
        shot = rooms.shot(len(result) % 4, (1.0, 6.0))
        if len(shot.people) == len(result) % 4 and is_shown(shot)[:, [j.HEAD, j.TORSO]].all():
            result.append(shot)
    return result


def is_shown(shot):
    """(P, 15): whether the joint's own pixel, or one beside it, shows its person close by."""
    around = shot.people[:, :, None] + 0.03 * np.array(
        [(0, 0, 0), (1, 0, 0), (-1, 0, 0), (0, 1, 0)]
    )
    owners = DepthFrame(shot.owners + 1.0, shot.frame.camera_matrix).readings_at(around) - 1
    near = around[..., 2] - shot.frame.readings_at(around) < _SHOWN
    return (near & (owners == np.arange(len(around))[:, None, None])).any(axis=2)


def in_vga(frame):
    """At 640 x 480, as most cameras give it."""
    matrix = frame.camera_matrix * [[2], [2], [1]]
    return DepthFrame(frame.metres.repeat(2, axis=0).repeat(2, axis=1), matrix)


def outcomes(detector, some_shots):
    """Whether each count is right, and for each person their shot, index and skeleton or None."""
    counts, people = [], []
    for shot in some_shots:
        found = detector.detect(shot.frame)
        counts.append(len(found) == len(shot.people))
        for index, joints in enumerate(shot.people):
            near = [
                s for s in found if np.linalg.norm(s.joints[j.TORSO] - joints[j.TORSO]) < _MATCH
            ]
            people.append((shot, index, near[0] if near else None))
    return np.array(counts), people


def joint_score(people):
    """Percent of the joints in view that are within 10 cm, on the right side."""
    hits = [
        (
            np.linalg.norm(found.joints - shot.people[index], axis=1) < 0.1
            if found
            else np.zeros(15)
        )[is_shown(shot)[index]]
        for shot, index, found in people
    ]
    return 100 * np.concatenate(hits).mean()


def by_range(people):
    """A row a metre. A hand is raised if its wrist is in view and well above its shoulder."""
    rows = []
    for nearest in range(1, 6):
        own = [p for p in people if int(np.clip(p[0].people[p[1], j.TORSO, 2], 1, 5.5)) == nearest]
        hands = np.array([hand for person in own for hand in _hands(*person)])
        raised, lowered = hands[hands[:, 0] > _HIGH], hands[hands[:, 0] < -_HIGH]
        rows.append([
            f"{nearest} to {nearest + 1}", len(own), 100 * np.mean([p[2] is None for p in own]),
            len(raised), 100 * np.mean(raised[:, 2] <= 0), 100 * np.mean(raised[:, 1] <= 0),
            100 * np.mean(lowered[:, 1] > _HIGH),
        ])  # fmt: skip
    return rows


def _hands(shot, index, found):
    """For each wrist in view: its true lift, the reported one, and the higher reported."""
    shoulders, wrists = j.LIMBS[:2, 0], j.LIMBS[:2, 2]
    true = (shot.people[index][wrists] - shot.people[index][shoulders]) @ shot.up
    lifts = np.full(2, -1.0)
    if found:
        trusted = found.confidence[wrists] >= j.TRUSTED
        lifts = np.where(trusted, (found.joints[wrists] - found.joints[shoulders]) @ shot.up, -1)
    return [(true[n], lifts[n], lifts.max()) for n in range(2) if is_shown(shot)[index, wrists[n]]]


def side_on(detector, data):
    """Whether somebody in profile who raises their nearer arm stops the robot within a second."""
    rng, stops = np.random.default_rng(2), []
    camera, noise = Camera(pinhole(280, 280, 160, 120)), DepthNoise(rng)
    canvas = Canvas(camera, (240, 320))
    for trial in range(60):
        pose, arm = bones.AT_EASE + rng.normal(0, 0.04, (12, 3)), trial % 2
        raised = rng.normal([(0.3, 0.3, 0.9), (0.15, 0.05, 1)], 0.12) * (1, 1 - 2 * arm, 1)
        pose[bones.ARM_BONES[arm]] = raised
        heading = (1 - 2 * arm) * np.pi / 2 + rng.normal(0, 0.15)
        joints = bones.posed(unit(pose)) @ turns(heading).T
        distance, aside = rng.uniform((2.8, -0.7), (4.5, 0.7))
        joints += (distance, aside, 0.08 - 1.1 - joints[:, 2].min())
        room = blocks((0, 0, 0.4), (distance + rng.uniform(0.6, 2), 3, 1.5))
        solids = np.concatenate([room, tagged(flesh(joints, Build.random(rng)), 2)])
        metres, _ = noise.seen(*canvas.drawn(moved(solids, level_rotation(OPTICAL_UP))), 280)
        pipeline, labels = Pipeline(detector=detector), []
        for frame in range(15):
            depth = DepthFrame(metres * rng.normal(1, 0.002, metres.shape), camera.matrix)
            labels += pipeline.update(frame / 15, depth=depth).labels.values()
        stops.append(any(label.arms.endswith("_raised") for label in labels))
    return {"Simulated raised hands, side-on": stops}
