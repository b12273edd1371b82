"""A command's link to the running system: it records people, and has the labeller reload."""

import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from rcl_interfaces.srv import GetParameters, SetParameters
from rclpy.node import Node
from rclpy.parameter import Parameter
from sensor_msgs.msg import PointCloud2

from ...drivers.images import stamp_seconds
from ...recordings.recorder import Takes
from .. import tf
from ..messages.clouds import decode_scene, decode_skeletons
from ..runtime import Spinner, named_node, ros_context

_PATIENCE_S = 3.0  # For discovery and for an answer.
_STREAM_PATIENCE_S = 8.0  # On a busy machine, a first message can take that much longer.


class Client:
    def __init__(self, node: Node) -> None:
        self._node, self._spinner = node, Spinner(node)
        self.takes: Takes | None = None  # What is being recorded into.
        self._heard = False

    def wait(self, seconds: float) -> bool:
        """False if Ctrl-C came first."""
        return self._spinner.spin_for(seconds)

    def listen(self) -> None:
        people = self._node.create_subscription(PointCloud2, "people", self._on_people, 100)
        if not self._soon(lambda: self._heard, _STREAM_PATIENCE_S):
            raise ValueError(
                f"nothing arrives on {people.topic_name}; start the nodes and the camera, "
                "or give their --namespace"
            )

    def watch_cameras(self, topics: list[str], seconds: float) -> tuple[dict[str, list], list[Any]]:
        """Stamps and skeletons by camera, in the topics' order; and the static transforms."""
        heard: dict[tuple[int, str], list] = defaultdict(list)
        statics: list[Any] = []

        def note(index: int, cloud: PointCloud2) -> None:
            if cloud.width:
                heard[index, cloud.header.frame_id].append(
                    (stamp_seconds(cloud.header), decode_skeletons(cloud))
                )

        for index, topic in enumerate(topics):
            self._node.create_subscription(PointCloud2, topic, partial(note, index), 100)
        if not tf.MISSING:
            tf.listen(self._node, statics.append, static=True)
        self.wait(seconds)
        if len({frame for _, frame in heard}) < len(heard):
            raise ValueError("both cameras have the same frame; give each a name of its own")
        return {frame: heard[index, frame] for index, frame in sorted(heard)}, statics

    def model_in_use(self) -> str | None:
        """The labeller's `model` parameter; None if no labeller answers."""
        answer = self._ask(GetParameters, "get_parameters", names=["model"])
        return answer.values[0].string_value if answer else None

    def load_model(self, path: str) -> None:
        parameter = Parameter("model", value=path).to_parameter_msg()
        answer = self._ask(SetParameters, "set_parameters", parameters=[parameter])
        if not answer or not answer.results[0].successful:
            reason = answer.results[0].reason if answer else "it did not answer"
            raise ValueError(f"the model is saved, but the labeller has not loaded it: {reason}")

    def _on_people(self, cloud: PointCloud2) -> None:
        try:
            people, up, _, _ = decode_scene(cloud)
        except ValueError as error:
            self._node.get_logger().warning(f"ignoring bad people: {error}", once=True)
            return
        self._heard = True
        if self.takes:
            self.takes.add(stamp_seconds(cloud.header), people, up)

    def _ask(self, kind: Any, service: str, **request: Any) -> Any:
        client: Any = self._node.create_client(kind, f"key_pose_labeller/{service}")
        if not self._soon(client.service_is_ready):
            return None
        answer = client.call_async(kind.Request(**request))
        return answer.result() if self._soon(answer.done) else None

    def _soon(self, condition: Any, patience: float = _PATIENCE_S) -> bool:
        end = time.monotonic() + patience
        self._spinner.spin_until(lambda: condition() or time.monotonic() > end, poll=0.02)
        return bool(condition())


@contextmanager
def connected(name: str, namespace: str) -> Iterator[Client]:
    with ros_context():
        node = named_node(Node, name, namespace)
        yield Client(node)
        node.destroy_node()
