"""What `track` writes for a study: each frame's labels and kinematics, and a table of events."""

import csv
import io
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from ...body.joints import JOINTS
from ...body.orientation import ANGLE_NAMES, joint_angles, orientations
from ...common.storage import replacing
from ...keyposes.people import Result

EVENTS_ENDING = "_events.csv"
# Names are letters, digits, spaces, _ and -, and start with none of a formula's signs.
_LABELS = "name", "posture", "arms", "gesture", "cluster", "confidence", "is_pointing", "fallen"
STUDY_COLUMNS = [
    *(f"label_{name}" for name in _LABELS),
    *(f"{joint}_status" for joint in JOINTS),
    *(f"{joint}_v{axis}" for joint in JOINTS for axis in "xyz"),
    *(f"angle_{name}" for name in ANGLE_NAMES),
]
_NUMBERS = ",%.3f" * (3 * len(JOINTS) + len(ANGLE_NAMES))
_EVENT_COLUMNS = "event", "kind", "name", "reason", "is_operator", "x", "y", "z"


class Study:
    """`cells` has `STUDY_COLUMNS` as text, by stamp and person."""

    def __init__(self) -> None:
        self.cells: dict[tuple[float, int], str] = {}
        self._events: list[tuple] = []

    def note(self, stamp: float, result: Result) -> None:
        labels = {pose.id: pose for pose in result.key_poses}
        for person in result.people:
            pose = labels.get(person.id) or result.key_poses[0]  # Then that one is `no_data`.
            words = [*(str(getattr(pose, name)) for name in _LABELS), *person.status.tolist()]
            numbers = (
                *np.ravel(person.velocity).tolist(),
                *joint_angles(orientations(person.joints)),
            )
            self.cells[stamp, person.id] = ",".join(words) + _NUMBERS % numbers
        for event in result.events:
            self._events.append(
                (f"{stamp:.6f}", event.id, *(getattr(event, n) for n in _EVENT_COLUMNS))
            )

    def rows(self, times: Iterable[float], ids: Iterable[int]) -> list[str]:
        """For one person, whose id may change from frame to frame."""
        blank = "," * (len(STUDY_COLUMNS) - 1)
        return [self.cells.get(key, blank) for key in zip(times, ids, strict=True)]

    def write_events(self, path: Path, numbers: dict[int, int]) -> None:
        """`numbers` has the number of each id's file."""
        text = io.StringIO()
        rows = ((time, numbers[id], *rest) for time, id, *rest in self._events)
        csv.writer(text).writerows([("time", "person", *_EVENT_COLUMNS), *rows])
        with replacing(path) as file:
            file.write(text.getvalue().encode())
