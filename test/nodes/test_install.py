"""The package as colcon lays it out, and as the real launch system reads it."""

import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from rclpy.time import Time
from std_msgs.msg import String

from geodesic_pose_prior.ros.nodes import COMPOSED, NODES

ROOT = Path(__file__).parents[2]
PACKAGE = "geodesic_pose_prior"


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    workspace = tmp_path_factory.mktemp("workspace")
    litter = shutil.ignore_patterns(".*", "__pycache__", "*.egg-info", "build", "install", "log")
    shutil.copytree(ROOT, workspace / "src" / PACKAGE, ignore=litter)
    subprocess.run([sys.executable, "-m", "colcon", "build"], cwd=workspace, check=True)
    return workspace / "install" / PACKAGE


def test_colcon_installs_programs_launch_files_and_models(prefix):
    expected = [
        *(f"lib/{PACKAGE}/{name}" for name in (*NODES, COMPOSED, "geodesic-pose")),
        *(
            f"share/{PACKAGE}/{n}"
            for n in ("package.xml", "launch/pose.launch.py", "config/pose.rviz")
        ),
        f"share/ament_index/resource_index/packages/{PACKAGE}",
    ]
    assert [path for path in expected if not (prefix / path).exists()] == []
    [library] = prefix.glob(f"lib/python*/*-packages/{PACKAGE}")
    for data in (
        "models/pose_prior.npz",
        "models/key_poses.npz",
        "models/detector.npz",
        "models/network.npz",
        "ros/large_images.xml",
        "ros/nodes.xml",
        "evaluation/report.html",
    ):
        assert (library / data).read_bytes() == (ROOT / PACKAGE / data).read_bytes()
    environment = {**os.environ, "PYTHONPATH": str(library.parent)}
    program = [prefix / "lib" / PACKAGE / "geodesic-pose", "--help"]
    assert "train-prior" in subprocess.check_output(program, env=environment, cwd=prefix, text=True)


@pytest.mark.parametrize("composed", ["false", "true"])
def test_launch_runs_the_simulation_in_its_own_namespace(prefix, robot, composed):
    pytest.importorskip("launch_ros")
    from tf2_msgs.msg import TFMessage
    from tf2_ros import Buffer

    robot.listen("/simulation/operator/key_pose", String)
    robot.listen("/simulation/tf", TFMessage)
    start = (
        f". {prefix.parent}/setup.sh && exec ros2 launch {PACKAGE} pose.launch.py simulate:=true"
        f" composed:={composed}"
    )
    with subprocess.Popen(["sh", "-c", start], cwd=prefix, start_new_session=True) as launch:
        try:
            labels = robot.heard["/simulation/operator/key_pose"]
            robot.wait_for(lambda: labels and labels[-1].data == "right_hand_raised", timeout=200)
        finally:
            os.killpg(launch.pid, signal.SIGINT)
    assert (
        robot.node.count_publishers("/operator/key_pose") + robot.node.count_publishers("/tf") == 0
    )

    buffer, transforms = Buffer(), robot.heard["/simulation/tf"][-1].transforms
    for transform in transforms:
        buffer.set_transform(transform, "test")
    [wrist] = [t.child_frame_id for t in transforms if t.child_frame_id.startswith("r_wrist_")]
    assert (
        buffer.lookup_transform("depth_camera_link", wrist, Time()).transform.translation.y < -0.3
    )


ROBOT_LAUNCH = """
<launch>
  <arg name="model" default="robot.urdf"/>
  <group>
    <include file="$(find-pkg-share geodesic_pose_prior)/launch/pose.launch.py">
      <arg name="namespace" value="{namespace}"/>
      <arg name="composed" value="true"/>
      {argument}
    </include>
  </group>
  <executable cmd="sh -c 'while sleep 0.1; do touch beat; done'"/>
</launch>
"""


@pytest.mark.parametrize("model", ["", "absent.npz", "robot.launch.xml"])
def test_included_it_inherits_no_argument_and_never_ends_the_robot(prefix, robot, tmp_path, model):
    pytest.importorskip("launch_ros")
    argument, log = f'<arg name="model" value="{model}"/>' * bool(model), tmp_path / "log"
    text = ROBOT_LAUNCH.format(namespace=robot.namespace, argument=argument)
    (tmp_path / "robot.launch.xml").write_text(text)
    start = f". {prefix.parent}/setup.sh && exec ros2 launch robot.launch.xml > log 2>&1"
    log.touch()
    with subprocess.Popen(["sh", "-c", start], cwd=tmp_path, start_new_session=True) as launch:
        try:
            robot.wait_for(lambda: "ERROR" in log.read_text() or robot.label, timeout=200)
            robot.spin(2)
            (tmp_path / "beat").unlink()
            robot.wait_for((tmp_path / "beat").exists)
        finally:
            os.killpg(launch.pid, signal.SIGINT)
    assert robot.label == (None if model else "no_data")
    assert log.read_text().count("exit code 2") == (model == "robot.launch.xml")
