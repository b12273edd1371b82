"""`key_poses` and `key_pose_events`: one diagnostic status a person."""

from collections.abc import Sequence
from dataclasses import fields

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from std_msgs.msg import Header

from ..keyposes.crowd import KeyPose
from ..keyposes.names import NO_DATA
from .health import key_values


def no_data(model_hash: str) -> KeyPose:
    """What stands in for everybody while there is no input."""
    return KeyPose(-1, False, NO_DATA, NO_DATA, NO_DATA, -1, 0.0, False, model_hash)


def encode_key_poses(header: Header, poses: Sequence[KeyPose]) -> DiagnosticArray:
    statuses = [
        DiagnosticStatus(
            level=DiagnosticStatus.STALE if pose.name == NO_DATA else DiagnosticStatus.OK,
            name=f"person_{pose.id}",
            message=pose.name,
            values=key_values({
                key: str(value).lower() if isinstance(value, bool) else value
                for key, value in vars(pose).items()
                if value != ""
            }),
        )
        for pose in poses
    ]  # fmt: skip
    return DiagnosticArray(header=header, status=statuses)


def decode_key_poses(message: DiagnosticArray) -> list[KeyPose]:
    """The poses of a `key_poses` message, or the events of a `key_pose_events` one."""
    parsers: dict = {f.name: "true".__eq__ if f.type is bool else f.type for f in fields(KeyPose)}
    try:
        return [
            KeyPose(**{v.key: parsers[v.key](v.value) for v in status.values if v.key in parsers})
            for status in message.status
        ]
    except TypeError as error:
        raise ValueError(f"this is not a message of key poses: {error}") from error
