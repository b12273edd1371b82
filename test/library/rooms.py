"""Depth images of scripted people, for the detector's tests."""

import numpy as np

from geodesic_pose_prior import DepthFrame
from geodesic_pose_prior.depth.camera import Camera, pinhole
from geodesic_pose_prior.simulation.scene import Actor, Cue, Renderer, Scene

SMALL = Camera(pinhole(280, 280, 160, 120)), (240, 320)


def room(*cues, lens=SMALL, height=1.1, pitch=0.0, **more):
    """An image of a person for each cue, and their joints."""
    scene = Scene((), camera_height=height, camera_pitch=np.radians(pitch), **more)
    renderer = Renderer(scene, *lens)
    people = [scene.to_optical(Actor((cue, Cue(1, 0, 0))).joints(0)) for cue in cues]
    metres = renderer.empty_room
    for joints in people:
        metres = renderer.with_body(metres, joints)
    return DepthFrame(metres, lens[0].matrix, lens[0].distortion), people


def at(x, y=0.4, pose="standing", heading=np.pi):
    return Cue(0, x, y, heading, pose)
