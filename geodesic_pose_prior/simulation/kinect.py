"""A simulated Azure Kinect with body tracking, and what that does to a true skeleton."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import reduce

import numpy as np

from ..body import joints as j
from ..body.joints import TORSO
from ..common.arrays import Array, unit
from ..depth.camera import Camera
from ..depth.frame import DepthFrame
from ..drivers import azure
from ..drivers.capture import Capture
from .scene import DEMO_SCENE, Renderer, Scene

# A real unit's calibration in NFOV_UNBINNED mode.
SHAPE = (576, 640)
CAMERA = Camera(
    np.array([[504.65, 0, 321.74], [0, 504.76, 333.34], [0, 0, 1]]),
    [0.582516, 0.006136, -0.000129, -0.000021, -0.001319, 0.925613, 0.125690, -0.006530],
)

_NOISE_SHARE = 0.0012
_HOLE_SHARE = 0.004


@dataclass(frozen=True)
class Faults:
    """Deviations in metres, and rates in events a second."""

    jitter: float = 0.008
    guess_deviation: float = 0.15
    glitch_rate: float = 0.5
    swap_rate: float = 0.2


class FaultyReporter:
    """Reports one person, frame after frame."""

    def __init__(self, faults: Faults, rng: np.random.Generator) -> None:
        self._faults, self._rng = faults, rng
        self._time = -np.inf
        self._guess_errors = np.zeros((15, 3))
        self._glitch, self._glitch_end = np.zeros((15, 3)), -np.inf
        self._order, self._swap_end = np.arange(15), -np.inf

    def report(self, time: float, truth: Array, hidden: Array) -> Array:
        rng, faults = self._rng, self._faults
        elapsed, self._time = time - self._time, time
        # A guess wanders slowly, so no filter can tell it from real movement.
        memory = np.exp(-elapsed / 0.7)
        self._guess_errors *= memory
        self._guess_errors += rng.normal(
            0, faults.guess_deviation * np.sqrt(1 - memory**2), (15, 3)
        )
        if np.isfinite(elapsed) and time > max(self._glitch_end, self._swap_end):
            self._maybe_start_fault(time, elapsed)

        joints = truth + rng.normal(0, faults.jitter, (15, 3))
        guessed = j.LIMBS[:, 1:][hidden[j.LIMBS[:, 1:]]]
        joints[guessed] += self._guess_errors[guessed]
        if time < self._glitch_end:
            joints += self._glitch
        if time < self._swap_end:
            joints = joints[self._order]
        return j.with_neck_and_torso(joints)

    def _maybe_start_fault(self, time: float, elapsed: float) -> None:
        rng = self._rng
        if rng.random() < self._faults.glitch_rate * elapsed:
            _, parent, end = rng.choice(j.LIMBS)
            self._glitch = np.zeros((15, 3))
            self._glitch[end] = unit(rng.normal(size=3)) * rng.uniform(0.15, 0.5)
            self._glitch[parent] = self._glitch[end] * rng.uniform(0, 0.7)
            self._glitch_end = time + rng.uniform(0.03, 0.25)
        elif rng.random() < self._faults.swap_rate * elapsed:
            swapped = j.LIMBS[rng.choice([0, 2]) :].ravel()
            self._order = np.arange(15)
            self._order[swapped] = j.OTHER_SIDE[swapped]
            self._swap_end = time + rng.uniform(0.06, 0.5)


class SimulatedKinect:
    """Gives what the driver would report, with the true joints of each actor.

    `shrink` divides the image's width and height.
    """

    def __init__(
        self,
        scene: Scene = DEMO_SCENE,
        faults: Faults | None = None,
        seed: int = 0,
        tracks_bodies: bool = True,
        shrink: int = 1,
    ) -> None:
        self._scene, self._faults, self._seed = scene, faults or Faults(), seed
        self._tracks_bodies, self._shape = tracks_bodies, (SHAPE[0] // shrink, SHAPE[1] // shrink)
        self._camera = Camera(CAMERA.matrix / [[shrink], [shrink], [1]], CAMERA.distortion)
        self._renderer = Renderer(scene, self._camera, self._shape)
        # Drawn once, since fresh noise would cost more than all the rest of a frame.
        rng, count = np.random.default_rng(seed), 2 * self._shape[0] * self._shape[1]
        self._noise = rng.normal(1, _NOISE_SHARE, count).astype(np.float32)
        self._noise[rng.random(count) < _HOLE_SHARE] = 0

    def captures(
        self, rate: float = 30.0, seen_from: Callable[[], Scene] | None = None
    ) -> Iterator[Capture]:
        """`seen_from` gives the scene with its camera where that now is."""
        rng = np.random.default_rng(self._seed)
        reporters = [FaultyReporter(self._faults, rng) for _ in self._scene.actors]
        for time in np.arange(0, self._scene.duration, 1 / rate).tolist():
            scene = seen_from() if seen_from else self._scene
            room = self._renderer.room_of(scene) if seen_from else self._renderer.empty_room
            truth = {
                index + 1: scene.to_optical(actor.joints(time))
                for index, actor in enumerate(scene.actors)
                if actor.is_present(time)
            }
            alone = {body: self._renderer.with_body(room, joints) for body, joints in truth.items()}
            bodies = {}
            for body, joints in truth.items() if self._tracks_bodies else ():
                others = (own for key, own in alone.items() if key != body)
                obstacles = DepthFrame.of_pixels(
                    reduce(np.minimum, others, room), 1.0, self._camera
                )
                hidden = ~(obstacles.readings_at(joints) > joints[:, 2] - 0.1)
                if not hidden[TORSO]:
                    faulty = reporters[body - 1].report(time, joints, hidden)
                    bodies[body] = azure.driver_markers(faulty)
            clean = reduce(np.minimum, alone.values(), room)
            noise = self._noise[rng.integers(clean.size) :][: clean.size].reshape(self._shape)
            depth = DepthFrame.of_pixels(clean * noise, 1.0, self._camera)
            reported = bodies if self._tracks_bodies else None
            yield Capture(time, reported, depth, truth=truth, is_depth_only=reported is None)


def still_image() -> DepthFrame:
    """One small image of somebody in a room."""
    camera = Camera(CAMERA.matrix / [[2], [2], [1]])
    renderer = Renderer(DEMO_SCENE, camera, (SHAPE[0] // 2, SHAPE[1] // 2))
    joints = DEMO_SCENE.to_optical(DEMO_SCENE.actors[0].joints(5.0))
    return DepthFrame(renderer.with_body(renderer.empty_room, joints), camera.matrix)
