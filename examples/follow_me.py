"""Follows the operator at 2 m. It waits while they are hidden, and when a stop is requested."""

import math
import time

import rclpy
from geometry_msgs.msg import Twist
from nav_msgs.msg import Odometry
from std_msgs.msg import Bool

rclpy.init()
node = rclpy.create_node("follow_me")
wheels = node.create_publisher(Twist, "cmd_vel", 1)
heard = {}  # Each topic's last message, and when it came.


def steer():
    command = Twist()
    fresh = [message for message, when in heard.values() if time.monotonic() - when < 0.3]
    if len(fresh) == 3 and not heard["stop_requested"][0].data:
        robot, person = (heard[topic][0].pose.pose for topic in ("odom", "operator/position"))
        dx, dy = person.position.x - robot.position.x, person.position.y - robot.position.y
        heading = 2 * math.atan2(robot.orientation.z, robot.orientation.w)
        command.angular.z = 1.5 * math.remainder(math.atan2(dy, dx) - heading, math.tau)
        command.linear.x = min(max(1.5 * (math.hypot(dx, dy) - 2.0), 0.0), 0.8)
    wheels.publish(command)


for kind, topic in (Odometry, "odom"), (Odometry, "operator/position"), (Bool, "stop_requested"):
    node.create_subscription(
        kind, topic, lambda m, t=topic: heard.update({t: (m, time.monotonic())}), 1
    )
node.create_timer(0.05, steer)
rclpy.spin(node)
