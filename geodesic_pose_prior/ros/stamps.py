"""Between seconds and ROS time."""

from builtin_interfaces.msg import Time
from rclpy.node import Node
from std_msgs.msg import Header


def now(node: Node) -> float:
    return float(node.get_clock().now().nanoseconds * 1e-9)


def header_at(seconds: float, frame: str = "") -> Header:
    sec, nanosec = divmod(round(min(max(seconds, 0), 2**31 - 1) * 1e9), 10**9)
    return Header(stamp=Time(sec=sec, nanosec=nanosec), frame_id=frame)
