"""`key_poses` and `key_pose_events`: one diagnostic status a person."""

from collections.abc import Mapping, Sequence
from dataclasses import fields

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from std_msgs.msg import Header

from ...keyposes.events import KeyPose
from ...keyposes.names import NO_DATA


def key_values(values: Mapping[str, object]) -> list[KeyValue]:
    """As text, without the empty ones."""
    texts = {k: str(v).lower() if isinstance(v, bool) else str(v) for k, v in values.items()}
    return [KeyValue(key=key, value=text) for key, text in texts.items() if text]


def encode_key_poses(header: Header, poses: Sequence[KeyPose]) -> DiagnosticArray:
    statuses = [
        DiagnosticStatus(
            level=DiagnosticStatus.STALE if pose.name == NO_DATA else DiagnosticStatus.OK,
            name=f"person_{pose.id}",
            message=pose.name,
            values=key_values(vars(pose)),
        )
        for pose in poses
    ]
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
