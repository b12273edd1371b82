"""What a user can set about tracking."""

import math
from dataclasses import dataclass

from ..common.arrays import Array
from ..common.settings import Settings, setting

EVERYWHERE = (0.0,) * 6
_BOX = "A box (min x, y, z, max x, y, z) in metres, in the output's frame. All zero is everywhere."


@dataclass(frozen=True)
class TrackerSettings(Settings):
    absence_timeout: float = setting(1.0, "Seconds that a person is kept while unseen.", (0, 3))
    operator_timeout: float = setting(
        10.0, "Seconds that the role is kept for an operator who is away.", (0, 3600), live=True
    )
    learn_habits: bool = setting(True, "Whether to adapt the prior to each person as they move.")
    zone: tuple[float, ...] = setting(
        EVERYWHERE, f"Bodies outside it are ignored. {_BOX}", live=True
    )
    operator_zone: tuple[float, ...] = setting(
        EVERYWHERE, f"The operator must be in it. {_BOX}", live=True
    )
    operator_pose: str = setting(
        "", "If set, only whoever makes this key pose becomes operator.", live=True
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        for name, box in (("zone", self.zone), ("operator_zone", self.operator_zone)):
            if box != EVERYWHERE and any(box[axis] >= box[3 + axis] for axis in range(3)):
                raise ValueError(f"{name} must have each minimum below its maximum, not {box}")


def distance_outside(box: tuple[float, ...], point: Array) -> float:
    if box == EVERYWHERE:
        return 0.0
    return math.hypot(*(max(box[i] - point[i], point[i] - box[3 + i], 0) for i in range(3)))
