"""A simulated Azure Kinect with body tracking."""

from collections.abc import Iterator
from functools import reduce

import numpy as np

from ..body.joints import TORSO
from ..depth.camera import Camera
from ..depth.frame import DepthFrame
from ..drivers import azure
from ..drivers.capture import Capture
from .faults import Faults, FaultyReporter
from .rendering import Renderer
from .scene import DEMO_SCENE, Scene

# A real unit's calibration in NFOV_UNBINNED mode.
SHAPE = (576, 640)
CAMERA = Camera(
    np.array([[504.65, 0, 321.74], [0, 504.76, 333.34], [0, 0, 1]]),
    [0.582516, 0.006136, -0.000129, -0.000021, -0.001319, 0.925613, 0.125690, -0.006530],
)

_NOISE_PER_METRE = 0.0012
_HOLE_SHARE = 0.004


class SimulatedKinect:
    """`captures` gives what the driver would report, each with the true joints of each actor."""

    def __init__(
        self,
        scene: Scene = DEMO_SCENE,
        faults: Faults | None = None,
        seed: int = 0,
        tracks_bodies: bool = True,
    ) -> None:
        self._scene, self._faults, self._seed = scene, faults or Faults(), seed
        self._tracks_bodies = tracks_bodies
        self._renderer = Renderer(scene, CAMERA, SHAPE)
        # Drawn once, since fresh noise would cost more than all the rest of a frame.
        rng, count = np.random.default_rng(seed), 2 * SHAPE[0] * SHAPE[1]
        self._noise = rng.normal(1, _NOISE_PER_METRE, count).astype(np.float32)
        self._noise[rng.random(count) < _HOLE_SHARE] = 0

    def captures(self, rate: float = 30.0) -> Iterator[Capture]:
        scene, rng = self._scene, np.random.default_rng(self._seed)
        reporters = [FaultyReporter(self._faults, rng) for _ in scene.actors]
        room = self._renderer.empty_room
        for time in np.arange(0, scene.duration, 1 / rate).tolist():
            truth = {
                index + 1: scene.to_optical(actor.joints(time))
                for index, actor in enumerate(scene.actors)
                if actor.is_present(time)
            }
            alone = {body: self._renderer.with_body(room, joints) for body, joints in truth.items()}
            bodies = {}
            for body, joints in truth.items() if self._tracks_bodies else ():
                obstacles = reduce(
                    np.minimum, (own for key, own in alone.items() if key != body), room
                )
                readings = DepthFrame(obstacles, CAMERA.matrix, CAMERA.distortion).readings_at(
                    joints
                )
                hidden = ~(readings > joints[:, 2] - 0.1)
                if not hidden[TORSO]:
                    reported = reporters[body - 1].report(time, joints, hidden)
                    bodies[body] = azure.driver_markers(reported)
            clean = reduce(np.minimum, alone.values(), room)
            noise = self._noise[rng.integers(clean.size) :][: clean.size].reshape(SHAPE)
            depth = DepthFrame(clean * noise, CAMERA.matrix, CAMERA.distortion)
            yield Capture(
                time,
                bodies if self._tracks_bodies else None,
                depth,
                truth=truth,
                is_depth_only=not self._tracks_bodies,
            )


def still_image() -> DepthFrame:
    """One small image of somebody in a room."""
    camera = Camera(CAMERA.matrix / [[2], [2], [1]])
    renderer = Renderer(DEMO_SCENE, camera, (SHAPE[0] // 2, SHAPE[1] // 2))
    joints = DEMO_SCENE.to_optical(DEMO_SCENE.actors[0].joints(5.0))
    return DepthFrame(renderer.with_body(renderer.empty_room, joints), camera.matrix)
