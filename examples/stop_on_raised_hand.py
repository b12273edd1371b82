import time

import rclpy
from diagnostic_msgs.msg import DiagnosticArray
from std_msgs.msg import Bool

from geodesic_pose_prior.ros import decode_key_poses

rclpy.init()
node = rclpy.create_node("stop_on_raised_hand")
stop = node.create_publisher(Bool, "stop", 1)  # For example, a twist_mux lock.
clear_until = 0.0  # Being clear runs out by itself, so silence stops the robot too.


def on_key_poses(message: DiagnosticArray) -> None:
    global clear_until
    halt = any(p.arms.endswith("_raised") or p.name == "no_data" for p in decode_key_poses(message))
    clear_until = 0.0 if halt else time.monotonic() + 1.0


node.create_subscription(DiagnosticArray, "key_poses", on_key_poses, 1)
node.create_timer(0.05, lambda: stop.publish(Bool(data=time.monotonic() > clear_until)))
rclpy.spin(node)
