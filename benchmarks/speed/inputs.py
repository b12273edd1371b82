"""Real movement and simulated depth, of any size."""

import numpy as np

from geodesic_pose_prior import Clip, DepthFrame
from geodesic_pose_prior.body.joints import TORSO
from geodesic_pose_prior.body.level import OPTICAL_UP, level_rotation
from geodesic_pose_prior.depth.camera import Camera, pinhole
from geodesic_pose_prior.simulation.scene import DEMO_SCENE, Renderer

from ..data import clips

IMAGE_SIZES = (320, 240), (1024, 768)


def exercises(data, frames):
    """A clip at 30 Hz: the Kinect takes of ui_prmd one after another, all begun in one place."""
    takes = [c.level_joints() @ level_rotation(OPTICAL_UP) for c in clips(data, "ui_prmd").values()]
    joints = np.concatenate([take - take[0, TORSO] + (0, 0, 3) for take in takes])
    # Resized, it starts over where it is too short.
    return Clip(np.arange(frames) / 30, np.resize(joints, (frames, 15, 3)), OPTICAL_UP)


def room(width, height):
    """Two people's joints, and their depth."""
    camera = Camera(pinhole(0.8 * width, 0.8 * width, width / 2, height / 2))
    renderer = Renderer(DEMO_SCENE, camera, (height, width))
    people = [DEMO_SCENE.to_optical(actor.joints(10.0)) for actor in DEMO_SCENE.actors]
    metres = renderer.empty_room
    for joints in people:
        metres = renderer.with_body(metres, joints)
    return people, DepthFrame(metres, camera.matrix)
