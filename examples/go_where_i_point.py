"""Drives straight to where the operator points. With Nav2, remap the goal to goal_pose instead."""

import math
import time

import rclpy
from geometry_msgs.msg import PoseStamped, Twist
from nav_msgs.msg import Odometry
from std_msgs.msg import Bool

rclpy.init()
node = rclpy.create_node("go_where_i_point")
wheels = node.create_publisher(Twist, "cmd_vel", 1)
state = {"goal": None, "clear_until": 0.0}


def on_stop(stop):
    state["clear_until"] = 0.0 if stop.data else time.monotonic() + 0.5


def on_odometry(odometry):
    command, robot, goal = Twist(), odometry.pose.pose, state["goal"]
    if goal and time.monotonic() < state["clear_until"]:
        dx, dy = goal.position.x - robot.position.x, goal.position.y - robot.position.y
        heading = 2 * math.atan2(robot.orientation.z, robot.orientation.w)
        bearing = math.remainder(math.atan2(dy, dx) - heading, math.tau)
        if math.hypot(dx, dy) < 0.15:
            state["goal"] = None
        else:
            command.angular.z, command.linear.x = 2 * bearing, 0.6 * max(math.cos(bearing), 0.0)
    wheels.publish(command)


node.create_subscription(
    PoseStamped, "operator/pointed_goal", lambda m: state.update(goal=m.pose), 1
)
node.create_subscription(Bool, "stop_requested", on_stop, 1)
node.create_subscription(Odometry, "odom", on_odometry, 1)
rclpy.spin(node)
