import pytest
import rclpy
from harness import Robot

from geodesic_pose_prior.ros.runtime import NODES_PROFILE, use_profile
from geodesic_pose_prior.ros.tools.demo import isolate


@pytest.fixture(scope="module")
def ros():
    isolate()
    use_profile(NODES_PROFILE)
    rclpy.init()
    yield
    rclpy.shutdown()


@pytest.fixture
def robot(ros, tmp_path):
    with Robot(tmp_path) as robot:
        yield robot
