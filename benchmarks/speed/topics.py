"""Delay, CPU, memory and start-up of the nodes, beside nodes that only pass messages on."""

import itertools
import time
from functools import partial

import numpy as np

from geodesic_pose_prior import DepthFrame
from geodesic_pose_prior.drivers.capture import Capture
from geodesic_pose_prior.recordings.captures import without_bodies
from geodesic_pose_prior.ros.nodes import COMPOSED, NODES
from geodesic_pose_prior.ros.runtime import LARGE_IMAGES_PROFILE, ros_context
from geodesic_pose_prior.ros.tools.demo import isolate
from geodesic_pose_prior.simulation.kinect import CAMERA, SHAPE, SimulatedKinect
from geodesic_pose_prior.simulation.scene import DEMO_SCENE, Renderer

from ..tables import print_table
from .rig import LABEL, POSE, RATE, Rig

OURS = [(".ros.nodes.main", name) for name in NODES]


def topics(seconds: float = 10, starts: int = 5):
    """The simulator's people through the nodes, over real DDS."""
    simulated = list(SimulatedKinect().captures())
    two = [capture for capture in simulated if len(capture.bodies) == 2]
    one, depth = simulated[15:], list(without_bodies(two))
    nobody = [Capture(0, {}, _empty_room())]
    scenes = {
        "One person": [Capture(0, {1: capture.bodies[1]}) for capture in one],
        "Ten people": [Capture(0, _crowd(capture.bodies[1])) for capture in one],
        "Two people and depth": two,
        "Nobody, and depth": nobody,
    }
    isolate()
    with ros_context(LARGE_IMAGES_PROFILE):
        rig = Rig()
        measure = partial(_measure, rig, seconds)
        rows = [
            [scene, name, *measure(commands, captures, two)]
            for scene, captures in scenes.items()
            for name, commands in _contenders(len(captures[0].bodies) or 1).items()
        ]
        rows.append(["Nobody", "Ours", *measure(OURS, [Capture(0, {})], two)])
        rows.append(["No input", "Ours", *measure(OURS, [Capture(0)], two)])
        detecting = [(*own, "--ros-args", "-p", "source:=depth") for own in OURS]
        rows.append(["Two people, depth alone", "Ours", *measure(detecting, depth, depth)])
        empty = list(without_bodies(nobody))
        rows.append(["Nobody, depth alone", "Ours", *measure(detecting, empty, depth)])
        with rig.watching_markers():
            rows.append(["Two people and depth", "Ours, drawing", *measure(OURS, two, two)])
        heading = "To the pose, ms", "99th percentile", "To the label", "Answered, %", "CPU, %"
        print_table(["Input", "Nodes", *heading, "Peak MB"], rows)
        rows = [[name, *_start_up(rig, own, two, starts)] for name, own in _contenders(2).items()]
        print_table(["Nodes", "Start to first pose, s", "At worst", "Slowest frame, ms"], rows)


def _contenders(people):
    def relays(form):
        return [("benchmarks.speed.relay", name, str(people), form) for name in NODES]

    return {
        "Relays": relays("plain"),
        "Relays of bytes": relays("raw"),
        "Ours": OURS,
        "Ours, composed": [(".ros.nodes.main", COMPOSED)],
    }


def _empty_room():
    metres = Renderer(DEMO_SCENE, CAMERA, SHAPE).empty_room
    return DepthFrame(metres, CAMERA.matrix, CAMERA.distortion)


def _crowd(rows):
    return {n: rows + np.array([0, 1.2 * (n % 5 - 2), 0, 1.5 * (n // 5)]) for n in range(10)}


def _to_and_fro(captures):
    return itertools.cycle([*captures, *reversed(captures)])


def _measure(rig, seconds, commands, captures, greeting):
    with rig.running(commands):
        rig.play_until_answered(_to_and_fro(greeting), POSE, LABEL)
        frames = _to_and_fro(captures)
        rig.play(itertools.islice(frames, 4 * RATE))  # An empty room is then at rest.
        began, before = time.monotonic(), rig.cpu_seconds()
        sent = rig.play(itertools.islice(frames, round(seconds * RATE)))
        cpu = 100 * (rig.cpu_seconds() - before) / (time.monotonic() - began)
        usage = cpu.sum(), " + ".join(f"{own:.0f}" for own in rig.peak_megabytes())
    if not rig.delays[POSE]:
        return "", "", "", "", *usage
    pose, label = (1000 * np.array(rig.delays[topic]) for topic in (POSE, LABEL))
    return *np.percentile(pose, [50, 99]), np.median(label), 100 * len(label) / sent, *usage


def _start_up(rig, commands, captures, starts):
    """While the driver runs. The slowest frame is of the second after the first pose."""
    times, slowest = [], []
    for _ in range(starts):
        began, frames = time.monotonic(), _to_and_fro(captures)
        with rig.running(commands):
            rig.play_until_answered(frames, POSE)
            times.append(time.monotonic() - began)
            rig.play(itertools.islice(frames, RATE))
            slowest += rig.delays[POSE]
    return np.median(times), max(times), 1000 * max(slowest)
