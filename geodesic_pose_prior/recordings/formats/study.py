"""What `track` writes for a study: each frame's labels and kinematics, and a table of events."""

import csv
import io
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from ...body.joints import JOINTS
from ...body.orientation import ANGLE_NAMES, joint_angles, orientations
from ...common.arrays import Array
from ...common.storage import replacing
from ...keyposes.people import Result
from ..clip import Clip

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
    """Gathers the words and velocities of each stamp and person, and the events."""

    def __init__(self) -> None:
        self._frames: dict[tuple[float, int], tuple[str, Array]] = {}
        self._events: list[tuple] = []

    def note(self, stamp: float, result: Result) -> None:
        labels = {pose.id: pose for pose in result.key_poses}
        for person in result.people:
            pose = labels.get(person.id) or result.key_poses[0]  # Then that one is `no_data`.
            words = [*(str(getattr(pose, name)) for name in _LABELS), *person.status.tolist()]
            self._frames[stamp, person.id] = ",".join(words), person.velocity.copy()
        for event in result.events:
            self._events.append(
                (f"{stamp:.6f}", event.id, *(getattr(event, n) for n in _EVENT_COLUMNS))
            )

    def rows(self, clip: Clip, ids: Iterable[int], is_smoothed: bool) -> Iterator[str]:
        """`STUDY_COLUMNS` as text, for one person, whose id may change from frame to frame."""
        slopes = _slopes(clip) if is_smoothed else None
        for index, key in enumerate(zip(clip.time.tolist(), ids, strict=True)):
            if key not in self._frames:
                yield "," * (len(STUDY_COLUMNS) - 1)
                continue
            words, velocity = self._frames[key]
            if slopes is not None and np.isfinite(slopes[index]).all():
                velocity = slopes[index]
            angles = joint_angles(orientations(clip.joints[index]))
            yield words + _NUMBERS % (*velocity.ravel().tolist(), *angles.tolist())

    def write_events(self, path: Path, numbers: dict[int, int]) -> None:
        """`numbers` has the number of each id's file."""
        text = io.StringIO()
        rows = ((time, numbers[id], *rest) for time, id, *rest in self._events)
        csv.writer(text).writerows([("time", "person", *_EVENT_COLUMNS), *rows])
        with replacing(path) as file:
            file.write(text.getvalue().encode())


def _slopes(clip: Clip) -> Array:
    """Central differences of the joints; NaN at an end, a gap or a step back in time."""
    slopes, steps = np.full(clip.joints.shape, np.nan), np.diff(clip.time)
    spans = np.where(np.minimum(steps[1:], steps[:-1]) > 0, steps[1:] + steps[:-1], np.nan)
    slopes[1:-1] = (clip.joints[2:] - clip.joints[:-2]) / spans[:, None, None]
    return slopes
