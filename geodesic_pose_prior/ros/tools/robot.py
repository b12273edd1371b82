"""The simulated robot as a node: it drives on `cmd_vel`, and publishes odometry and its camera."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from geometry_msgs.msg import Twist, Vector3
from nav_msgs.msg import Odometry

from ...body.level import turns
from ...drivers import azure
from ...drivers.capture import Capture
from ...simulation.kinect import SimulatedKinect
from ...simulation.robot import ROBOT_SCENES, Base
from ...simulation.scene import Scene
from ...tracking.frames import BASE, ODOM
from .. import tf
from ..messages import poses
from ..topics import Output, header_at
from .playback import Playback

_RATE_HZ = 15.0


class Drive:
    """One scene. With no TF, the camera reports its bodies in odom, and no depth."""

    def __init__(self, name: str, seed: int, tracks_bodies: bool) -> None:
        if name not in ROBOT_SCENES:
            raise ValueError(f"the scene must be one of {', '.join(ROBOT_SCENES)}, not {name!r}")
        if tf.MISSING and not tracks_bodies:
            raise ValueError(f"depth from a robot that moves needs {tf.MISSING}")
        self.base, self.scene = Base(), ROBOT_SCENES[name]
        self._kinect = SimulatedKinect(self.scene, seed=seed, tracks_bodies=tracks_bodies, shrink=2)

    def captures(self) -> Iterator[Capture]:
        """Each is made only when the last has been published, so it follows the commands."""
        self.base = Base()
        for capture in self._kinect.captures(_RATE_HZ, self._advance):
            if tf.MISSING:
                view = self.base.carrying(self.scene)
                capture = capture.moved(view.camera_axes, view.camera_position)
                capture = replace(capture, depth=None, frame=ODOM, truth={})
            yield capture

    def _advance(self) -> Scene:
        self.base.drive(1 / _RATE_HZ)
        return self.base.carrying(self.scene)


class SimulatedRobot(Playback):
    def __init__(
        self, name: str, namespace: str, first: list[Capture], drive: Drive, **options: Any
    ) -> None:
        super().__init__(name, namespace, first, **options)
        self._drive, self._odometry = drive, Output(self, Odometry, "odom")
        self.create_subscription(Twist, "cmd_vel", self._on_command, 1)
        self._tf = None if tf.MISSING else tf.Broadcaster(self, ())
        if self._tf:
            [mount] = poses.poses(
                drive.scene.camera_position[None], drive.scene.camera_axes.T[None]
            )
            self._tf.send_fixed(poses.transform(header_at(0, BASE), azure.FRAME, mount))
        else:
            self.get_logger().info(f"with no TF, bodies are in {ODOM}; give the nodes up:=[0,0,1]")

    def publish(self, capture: Capture, stamp: float) -> None:
        base, header = self._drive.base, header_at(stamp, ODOM)
        message = Odometry(header=header, child_frame_id=BASE)
        [message.pose.pose] = poses.poses(
            np.array([(base.x, base.y, 0.0)]), turns(base.heading)[None]
        )
        message.twist.twist = Twist(linear=Vector3(x=base.speed), angular=Vector3(z=base.turn))
        self._odometry.send(lambda: message)
        if self._tf:
            self._tf.send(lambda: [poses.transform(header, BASE, message.pose.pose)])
        super().publish(capture, stamp)

    def _on_command(self, twist: Twist) -> None:
        self._drive.base.command(twist.linear.x, twist.angular.z)
