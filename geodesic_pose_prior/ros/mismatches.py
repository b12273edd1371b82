"""Publishers and subscribers that share a topic's name and still cannot connect."""

from collections.abc import Iterator

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, ReliabilityPolicy

_LOSSY, _LASTING = ReliabilityPolicy.BEST_EFFORT, DurabilityPolicy.TRANSIENT_LOCAL


def mismatches(node: Node) -> Iterator[str]:
    """On any of the node's own topics, each with its remedy."""
    for own in node.subscriptions:
        for other in node.get_publishers_info_by_topic(own.topic_name):
            offer = f"{other.node_name} publishes {own.topic_name}"
            if other.topic_type.rpartition("/")[2] != own.msg_type.__name__:
                yield f"{offer} as {other.topic_type}; it must be {own.msg_type.__name__}"
            if other.qos_profile.reliability == _LOSSY != own.qos_profile.reliability:
                yield f"QoS mismatch: {offer} best effort; make it reliable"
    for output in node.publishers:
        for other in node.get_subscriptions_info_by_topic(output.topic_name):
            if other.qos_profile.durability == _LASTING != output.qos_profile.durability:
                wish = f"{other.node_name} wants {output.topic_name} transient local"
                yield f"QoS mismatch: {wish}; make it volatile"
