"""The peer of each node: it takes the same inputs, and only passes a ready-made answer on."""

import struct
import sys

import rclpy
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from geometry_msgs.msg import Pose, PoseArray
from sensor_msgs.msg import CameraInfo, Image, PointCloud2, PointField
from visualization_msgs.msg import MarkerArray

from geodesic_pose_prior.ros.runtime import Spinner, ros_context


def cloud(fields, people):
    return PointCloud2(fields=[PointField()] * fields, data=bytes(15 * 4 * fields * people))


def main(name, people, is_raw):
    """With `is_raw` it does the least that it can: it reads the stamp, and spins as we do."""
    status = DiagnosticStatus(values=[KeyValue(key="name", value="standing")] * 9)
    kind, topic, answers = {
        "kinect_bridge": (MarkerArray, "body_tracking_data", {"skeletons": cloud(7, people)}),
        "pose_tracker": (
            PointCloud2,
            "skeletons",
            {"operator/pose": PoseArray(poses=[Pose()] * 15), "people": cloud(25, people)},
        ),
        "key_pose_labeller": (
            PointCloud2,
            "people",
            {"key_poses": DiagnosticArray(status=[status] * people)},
        ),
    }[name]
    node = rclpy.create_node(name)
    outputs = [(node.create_publisher(type(a), out, 10), a) for out, a in answers.items()]

    def pass_on(message):
        for publisher, answer in outputs:
            if is_raw:
                stamp, place = answer.header.stamp, 8 if kind is MarkerArray else 4
                if len(message) > 16:
                    stamp.sec, stamp.nanosec = struct.unpack_from("<iI", message, place)
            elif kind is not MarkerArray or message.markers:
                answer.header = (message.markers[0] if kind is MarkerArray else message).header
            publisher.publish(answer)

    node.create_subscription(kind, topic, pass_on, 5, raw=is_raw)
    if kind is MarkerArray:
        node.create_subscription(Image, "depth/image_raw", lambda _: None, 5, raw=is_raw)
        node.create_subscription(CameraInfo, "depth/camera_info", lambda _: None, 5, raw=is_raw)
    node.create_timer(0.5, lambda: None)  # So that Ctrl-C is noticed.
    if is_raw:
        Spinner(node).spin()
    else:
        Spinner(node).spin_until(lambda: False, poll=None)


if __name__ == "__main__":
    with ros_context():
        main(sys.argv[1], int(sys.argv[2]), sys.argv[3] == "raw")
