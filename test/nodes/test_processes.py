"""Starting, refusing to start, stopping, and being killed."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from people import LEVEL, bent, held, posing
from sensor_msgs.msg import Image
from std_msgs.msg import Bool
from visualization_msgs.msg import MarkerArray

from geodesic_pose_prior import Clip
from geodesic_pose_prior.depth.camera import Camera
from geodesic_pose_prior.drivers import azure
from geodesic_pose_prior.ros import decode_key_poses, decode_pose
from geodesic_pose_prior.ros.messages.driver import body_markers
from geodesic_pose_prior.ros.nodes import COMPOSED, NODES
from geodesic_pose_prior.ros.runtime import NODES_PROFILE, use_profile
from geodesic_pose_prior.ros.tools.demo import running
from geodesic_pose_prior.ros.topics import header_at
from geodesic_pose_prior.simulation.kinect import CAMERA, SHAPE
from geodesic_pose_prior.simulation.scene import Renderer

ROOT = Path(__file__).parents[2]
CONSUMER = ROOT / "examples" / "stop_on_raised_hand.py"


def test_the_readme_shows_the_consumer_that_is_tested():
    assert CONSUMER.read_text() in (ROOT / "README.md").read_text()


def test_the_consumer_stops_for_anyones_hand_and_when_any_node_is_killed(robot):
    consumer = subprocess.Popen(
        [sys.executable, CONSUMER, "--ros-args", "-r", f"__ns:={robot.namespace}"]
    )
    robot.enter_context(consumer)
    robot.callback(consumer.kill)
    robot.listen("stop", Bool)
    robot.start()

    def scene(bystander="standing"):
        robot.send({1: posing(y=1), 2: posing(bystander, y=-1)})

    def wait_until(stopped, bystander="standing", timeout=15):
        robot.heard["stop"].clear()
        robot.wait_for(
            lambda: [m.data for m in robot.heard["stop"][-5:]] == [stopped] * 5,
            timeout,
            lambda: scene(bystander),
        )

    def operator():
        """Who it is from now on. After a restart, this node may be connected later than others."""
        ids = robot.heard["operator/id"]
        ids.clear()
        robot.wait_for(lambda: ids and ids[-1].data != -1, meanwhile=scene)
        return ids[-1].data

    wait_until(stopped=False)
    wait_until(stopped=True, bystander="left_hand_raised")
    wait_until(stopped=False)
    first_operator = operator()
    for name in NODES:
        robot.processes[name].kill()
        wait_until(stopped=True, timeout=5)
        robot.launch(name)
        wait_until(stopped=False, timeout=40)
    assert operator() > first_operator + 1


def test_a_replayed_clip_gets_through_and_ctrl_c_twice_is_clean(robot, tmp_path):
    joints, renderer = held("t_pose"), Renderer(LEVEL, Camera(CAMERA.matrix), SHAPE)
    depth = np.uint16([1000 * renderer.with_body(renderer.empty_room, joints[0])] * 60)
    Clip(np.arange(60) / 30, joints, (0, -1, 0), None, depth, CAMERA.matrix).save(
        tmp_path / "t.npz"
    )
    robot.listen(azure.DEPTH_TOPIC, Image)
    robot.start("operator_pose:=t_pose", "max_age:=2")
    with running(
        ".cli", "replay", str(tmp_path / "t.npz"), "--namespace", robot.namespace, "--wait"
    ) as replay:
        robot.wait_for(lambda: replay.poll() is not None, timeout=30)
    assert replay.returncode == 0
    assert "t_pose" in {message.data for message in robot.heard["operator/key_pose"]}
    assert sum(decode_pose(message) is not None for message in robot.heard["operator/pose"]) > 30
    assert robot.heard[azure.DEPTH_TOPIC][-1].width == 640

    for process in [*robot.processes.values()] * 2:
        process.send_signal(signal.SIGINT)
    assert [process.wait(timeout=5) for process in robot.processes.values()] == [0, 0, 0]
    assert not any("Traceback" in robot.log(name) for name in NODES)


def test_composed_the_three_nodes_keep_their_names_parameters_and_services(robot):
    robot.start("hold_time:=0", programs=[COMPOSED])
    robot.play([{1: posing("t_pose")}] * 8)
    assert robot.label == "t_pose"
    robot.wait_for(lambda: all(map(robot.diagnosis, NODES)))
    assert robot.release().success
    robot.wait_for(lambda: robot.label == "no_data")
    robot.processes[COMPOSED].send_signal(signal.SIGINT)
    assert robot.processes[COMPOSED].wait(timeout=5) == 0


def test_a_users_own_dds_profile_stays_in_force(monkeypatch):
    own = {"FASTRTPS_DEFAULT_PROFILES_FILE": "/etc/mine.xml", "FASTDDS_BUILTIN_TRANSPORTS": "UDPv4"}
    for name, value in own.items():
        monkeypatch.setattr(os, "environ", {name: value})
        use_profile(NODES_PROFILE)
        assert os.environ == {name: value}
    monkeypatch.setattr(os, "environ", {"ROS_DISTRO": "humble"})
    use_profile(NODES_PROFILE)
    assert os.environ["FASTRTPS_DEFAULT_PROFILES_FILE"] == str(NODES_PROFILE)


def test_the_bridge_says_what_is_missing(robot):
    robot.node.destroy_publisher(robot.driver)
    robot.launch("kinect_bridge")
    robot.wait_for(lambda: "body_tracking_enabled:=true" in robot.diagnosis("kinect_bridge"), 60)
    assert "source:=depth" in robot.diagnosis("kinect_bridge")

    images = robot.node.create_publisher(Image, azure.DEPTH_TOPIC, 1)
    driver = robot.node.create_publisher(MarkerArray, azure.SKELETON_TOPIC, 1)

    def frame():
        header = header_at(time.time(), azure.FRAME)
        images.publish(Image(header=header))
        driver.publish(body_markers(header, {1: azure.driver_markers(posing())}))

    robot.wait_for(lambda: "camera_info has arrived" in robot.log("kinect_bridge"), meanwhile=frame)
    robot.wait_for(lambda: robot.heard["skeletons"])


@pytest.mark.parametrize(
    ("name", "parameter", "message"),
    [
        ("kinect_bridge", "max_age:=-1", "max_age must be a number from 0.1 to 60"),
        ("pose_tracker", "up:=[0,0,0]", "up must be three finite numbers"),
        ("pose_tracker", "prior:=absent.npz", "absent.npz: No such file"),
        ("key_pose_labeller", f"model:={CONSUMER}", "damaged or not an .npz file"),
    ],
)
def test_a_bad_parameter_or_model_stops_start_up_with_one_message(robot, name, parameter, message):
    assert robot.launch(name, parameter).wait(timeout=60) == 2
    [line] = (line for line in robot.log(name).splitlines() if "[INFO]" not in line)
    assert message in line


def test_ctrl_c_ends_the_pose_and_stops_the_robot_and_what_was_taught_outlives_it(robot, tmp_path):
    flamingo, take = bent(thighs=(80, 0)), tmp_path / "take.npz"
    Clip(np.arange(30) / 30, [flamingo] * 30, (0, -1, 0)).save(take)

    def show():
        robot.wait_for(lambda: robot.label == "flamingo", 40, lambda: robot.send({1: flamingo}))

    robot.start(programs=[COMPOSED])
    options = "--from", take, "--model", tmp_path / "mine.npz", "--namespace", robot.namespace
    with running(".cli", "teach", "flamingo", *map(str, options)) as teacher:
        assert teacher.wait(timeout=60) == 0
    show()
    robot.processes[COMPOSED].send_signal(signal.SIGINT)
    assert robot.processes[COMPOSED].wait(timeout=5) == 0
    robot.spin(0.2)
    ends = {(e.name, e.reason) for e in decode_key_poses(robot.heard["key_pose_events"][-1])}
    assert (("flamingo", "shutdown") in ends, robot.label, robot.is_stopped) == (
        True,
        "no_data",
        True,
    )
    robot.launch(COMPOSED)
    show()


def test_a_bug_in_a_callback_is_no_refusal_so_that_launch_starts_the_node_again(robot):
    program = (
        "from geodesic_pose_prior.ros.nodes import key_pose_labeller as node, main;"
        "node.KeyPoseLabeller._check = lambda _: int('a bug'); main.run('key_pose_labeller')"
    )
    command = [sys.executable, "-c", program, "--ros-args", "-r", f"__ns:={robot.namespace}"]
    result = subprocess.run(command, capture_output=True, text=True, timeout=100)
    assert (result.returncode, "Traceback" in result.stderr) == (1, True)
