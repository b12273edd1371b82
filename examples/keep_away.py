"""Backs away from whoever comes within 1.3 m. It does not look behind, so give it room."""

import time

import numpy as np
import rclpy
from geometry_msgs.msg import Twist
from nav_msgs.msg import Odometry
from sensor_msgs.msg import PointCloud2
from std_msgs.msg import Bool

rclpy.init()
node = rclpy.create_node("keep_away")
wheels = node.create_publisher(Twist, "cmd_vel", 1)
heard = {}  # Each topic's last message, and when it came.


def steer():
    command = Twist()
    fresh = [message for message, when in heard.values() if time.monotonic() - when < 0.3]
    if len(fresh) == 3 and not heard["stop_requested"][0].data:
        robot = heard["odom"][0].pose.pose.position
        points = np.frombuffer(heard["people/obstacles"][0].data, "<f4").reshape(-1, 3)
        gap = np.hypot(points[:, 0] - robot.x, points[:, 1] - robot.y).min(initial=np.inf)
        command.linear.x = float(np.clip(3 * (gap - 1.3), -0.8, 0))
    wheels.publish(command)


for kind, topic in (Odometry, "odom"), (PointCloud2, "people/obstacles"), (Bool, "stop_requested"):
    node.create_subscription(
        kind, topic, lambda m, t=topic: heard.update({t: (m, time.monotonic())}), 1
    )
node.create_timer(0.05, steer)
rclpy.spin(node)
