"""ROS parameters, declared from typed settings."""

from collections.abc import Callable
from dataclasses import Field, dataclass, fields, replace
from typing import Any, TypeVar

from rcl_interfaces.msg import FloatingPointRange, ParameterDescriptor, SetParametersResult
from rclpy.node import Node
from rclpy.parameter import Parameter

from ...common.settings import Settings, setting
from ...drivers import azure, images

Kind = TypeVar("Kind", bound=Settings)


@dataclass(frozen=True)
class InputSettings(Settings):
    max_age: float = setting(
        1.5,
        "Seconds of silence, or of delay beyond the usual, after which input is stale.",
        (0.1, 60),
    )


@dataclass(frozen=True)
class CameraTopics(Settings):
    depth_topic: str = setting(azure.DEPTH_TOPIC, "The depth images, beside their camera_info.")
    camera_info_topic: str = setting("", "Their calibration, if it is not beside them.")
    keypoints_topic: str = setting(
        "yolo/tracking", "yolo_ros's detections, or ROS4HRI's /humans/bodies/tracked."
    )

    @property
    def info_topic(self) -> str:
        return self.camera_info_topic or images.info_topic(self.depth_topic)


def declare(
    node: Node, kind: type[Kind], on_change: Callable[[Kind], object] | None = None
) -> Kind:
    """Declare a parameter for each field. A bad value raises `ValueError`.

    `on_change` gets the settings when a live one is set, and refuses them by raising that too.
    """
    values = {}
    for entry in fields(kind):
        default = list(entry.default) if isinstance(entry.default, tuple) else entry.default
        # Any type, so that `2` will do for 2.0. The settings check it, with a better message.
        declared = node.declare_parameter(
            entry.name, default, ParameterDescriptor(dynamic_typing=True)
        )
        values[entry.name] = _plain(declared.value)
    try:
        settings = kind(**values)
    except ValueError as error:
        raise ValueError(f"the parameter {error}") from error
    for entry in fields(kind):
        node.set_descriptor(entry.name, _descriptor(entry))

    def change(parameters: list[Parameter]) -> SetParametersResult:
        nonlocal settings
        changes = {own.name: _plain(own.value) for own in parameters if own.name in values}
        try:
            if changes and on_change:
                on_change(changed := replace(settings, **changes))
                settings = changed
        except ValueError as error:
            return SetParametersResult(successful=False, reason=str(error))
        return SetParametersResult(successful=True)

    node.add_on_set_parameters_callback(change)
    return settings


def _descriptor(entry: Field) -> ParameterDescriptor:
    within, options = entry.metadata["within"], entry.metadata.get("options")
    ranges = [
        FloatingPointRange(from_value=float(a), to_value=float(b))
        for a, b in filter(None, [within])
    ]
    return ParameterDescriptor(
        description=entry.metadata["meaning"],
        additional_constraints=f"One of {', '.join(options)}." if options else "",
        floating_point_range=ranges,
        read_only=not entry.metadata["live"],
        dynamic_typing=True,
    )


def _plain(value: Any) -> Any:
    return tuple(value) if hasattr(value, "__len__") and not isinstance(value, str) else value
