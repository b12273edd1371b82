"""Says when somebody is on the floor, and when they are seen to get up. It is no medical alarm."""

import rclpy
from diagnostic_msgs.msg import DiagnosticArray
from std_msgs.msg import String

from geodesic_pose_prior.ros import decode_key_poses

rclpy.init()
node = rclpy.create_node("fall_alert")
alerts = node.create_publisher(String, "alert", 10)


def on_events(message):
    for event in decode_key_poses(message):
        if event.kind != "fall" or event.reason == "role":
            continue
        if event.event == "start":
            news = f"is on the floor at ({event.x:.1f}, {event.y:.1f}, {event.z:.1f})"
        else:
            news = "has got up" if event.reason == "changed" else "is out of sight, and may be down"
        node.get_logger().warning(text := f"Person {event.id} {news}")
        alerts.publish(String(data=text))


node.create_subscription(DiagnosticArray, "key_pose_events", on_events, 100)
rclpy.spin(node)
