"""ROS parameters, declared from typed settings."""

from dataclasses import dataclass, fields
from typing import TypeVar

from rcl_interfaces.msg import ParameterDescriptor
from rclpy.node import Node

from ..settings import Settings, setting

Kind = TypeVar("Kind", bound=Settings)


@dataclass(frozen=True)
class InputSettings(Settings):
    max_age: float = setting(
        1.5,
        "Seconds of silence, or of delay beyond the usual, after which input is stale.",
        (0.1, 60),
    )


def declare(node: Node, kind: type[Kind]) -> Kind:
    """Declare a parameter for each field. A bad value raises `ValueError`."""
    values = {}
    for entry in fields(kind):
        within = entry.metadata["within"]
        descriptor = ParameterDescriptor(
            description=entry.metadata["meaning"],
            additional_constraints="From {:g} to {:g}.".format(*within) if within else "",
            read_only=not entry.metadata["live"],
            dynamic_typing=True,  # So that `2` will do for 2.0. The settings check the type.
        )
        is_vector = isinstance(entry.default, tuple)
        default = list(entry.default) if isinstance(entry.default, tuple) else entry.default
        value = node.declare_parameter(entry.name, default, descriptor).value
        is_sequence = hasattr(value, "__len__") and not isinstance(value, str)
        values[entry.name] = tuple(value) if is_vector and is_sequence else value
    try:
        return kind(**values)
    except ValueError as error:
        raise ValueError(f"the parameter {error}") from error
