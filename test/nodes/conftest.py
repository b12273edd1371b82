import pytest
import rclpy
from harness import Robot

from geodesic_pose_prior.ros.processes import isolate


@pytest.fixture(scope="module")
def ros():
    isolate()
    rclpy.init()
    yield
    rclpy.shutdown()


@pytest.fixture
def robot(ros, tmp_path):
    with Robot(tmp_path) as robot:
        yield robot
