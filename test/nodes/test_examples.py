"""Each example drives the simulated robot, through the three nodes."""

import math
import time

import numpy as np
from geometry_msgs.msg import PoseStamped, Twist
from harness import nodes
from std_msgs.msg import String

from geodesic_pose_prior.ros import tf
from geodesic_pose_prior.ros.tools.robot import Drive, SimulatedRobot


def driven(robot, scene, example, answer=("cmd_vel", Twist)):
    """Rows of the time and the robot's x and y; and the scene's actors."""
    robot.example(example)
    robot.listen(*answer)
    apart = [part for name in ("tf", "tf_static") for part in ("-r", f"/{name}:={name}")]
    nodes(robot, "-p", "up:=[0,0,1]" if tf.MISSING else "fixed_frame:=odom", *apart)
    drive = Drive(scene, seed=0, tracks_bodies=True)
    first = [next(drive.captures())]
    options = {"cli_args": ["--ros-args", *apart]}
    simulator = robot.adopt(SimulatedRobot("sim", robot.namespace, first, drive, **options))
    robot.wait_for(lambda: robot.node.count_publishers(answer[0]), timeout=60)
    robot.spin(1)
    path, start = [], time.time()
    for capture in drive.captures():
        robot.spin(max(start + capture.stamp - time.time(), 0.03))
        simulator.publish(capture, start + capture.stamp)
        path.append((capture.stamp, drive.base.x, drive.base.y))
    return np.array(path), drive.scene.actors


def gaps(path, actor):
    return np.array([math.dist(actor.joints(t)[2, :2], (x, y)) for t, x, y in path])


def test_follow_me_keeps_its_distance_waits_and_never_follows_a_bystander(robot):
    path, (operator, _) = driven(robot, "follow", "follow_me")
    in_view, hidden = path[path[:, 0] < 9], path[path[:, 0] > 10]
    assert 1.7 < gaps(in_view, operator).min() <= gaps(in_view, operator)[-1] < 2.3
    assert np.ptp(hidden[:, 1:], axis=0).max() < 0.02


def test_go_where_i_point_gets_one_goal_and_goes_there(robot):
    robot.listen("operator/pointed_goal", PoseStamped)
    path, [operator] = driven(robot, "point", "go_where_i_point")
    shoulder, _, wrist = operator.joints(3)[6:9]
    target = shoulder + (wrist - shoulder) * shoulder[2] / (shoulder - wrist)[2]
    assert len(robot.heard["operator/pointed_goal"]) == 1
    assert math.dist(path[-1, 1:], target[:2]) < 0.4


def test_keep_away_backs_off_from_somebody_who_comes_near(robot):
    path, [person] = driven(robot, "approach", "keep_away")
    assert gaps(path, person).min() > 1.2
    assert path[-1, 1] < -0.7


def test_the_fall_alert_is_given_once(robot):
    driven(robot, "fall", "fall_alert", ("alert", String))
    [alert] = robot.heard["alert"]
    assert "is on the floor" in alert.data
