"""What the bridge asks of wherever its skeletons come from."""

from collections.abc import Callable
from typing import Protocol

from rclpy.node import Node
from std_msgs.msg import Header

from ..body.joints import Skeleton
from ..depth.frame import DepthFrame
from .bridge_settings import BridgeSettings
from .health import Health

# Takes one frame's skeletons, and the depth of that time if there is any.
Deliver = Callable[[Header, list[Skeleton], DepthFrame | None], None]


class Source(Protocol):
    """`title` names it on `/diagnostics`."""

    title: str
    health: Health

    def __init__(self, node: Node, settings: BridgeSettings, deliver: Deliver) -> None: ...
