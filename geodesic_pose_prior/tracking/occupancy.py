"""The space that people may take up, now and soon, for a robot to keep out of."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..body import joints as j
from ..body.capsules import END, RADIUS, START
from ..body.person import Person
from ..common.arrays import Array, unit
from ..common.clock import is_jump
from ..common.settings import Settings, setting

# Around each of `LINKS`. A shin's also covers most of the foot.
_FLESH_M = np.array([0.13, 0.18, *[0.12, 0.07, 0.06] * 2, *[0.16, 0.1, 0.11] * 2])
_HAND_M, _FOREARMS = 0.15, np.isin(j.LINKS[:, 1], j.LIMBS[:2, 2])
_SIGMAS, _MAX_DOUBT_M = 2.0, 0.5
_SURPRISE_M_S, _WANDER_M_S = 0.15, 0.25  # How fast doubt grows: of a forecast, and of the lost.
_NEARBY_M, _LOST_MEMORY_S = 3.0, 2.0
_STEP_S = 0.2  # In which a walker's trunk moves by less than its own width.


@dataclass(frozen=True)
class OccupancySettings(Settings):
    obstacle_time: float = setting(
        0.4, "Seconds of forecast that obstacles and distances cover.", (0, 2), live=True
    )


class Occupant(NamedTuple):
    """`capsules` (times, links, 7) run from now to the end of the forecast."""

    id: int
    capsules: Array

    @property
    def swept(self) -> Array:
        """One capsule for each link, which holds it at all those times."""
        middle = (self.capsules.max(axis=0) + self.capsules.min(axis=0)) / 2
        strays = (np.linalg.norm((self.capsules - middle)[..., e], axis=2) for e in (START, END))
        middle[:, RADIUS] = (self.capsules[..., RADIUS] + np.maximum(*strays)).max(axis=0)
        return middle


class Occupancy:
    """Also remembers whoever was lost nearby a moment ago, since they are still about there."""

    def __init__(self) -> None:
        self._stamp = -math.inf
        self._last_seen: dict[int, tuple[float, Person]] = {}

    def note(self, stamp: float, people: Sequence[Person], camera: Array) -> None:
        self._stamp = stamp
        self._last_seen = {
            id: (when, person)
            for id, (when, person) in self._last_seen.items()
            if not is_jump(stamp - when, _LOST_MEMORY_S)
            and math.dist(person.joints[j.TORSO], camera) < _NEARBY_M
        } | {person.id: (stamp, person) for person in people}

    def occupants(self, seconds: float) -> list[Occupant]:
        """With `seconds` of forecast."""
        times = np.linspace(0, seconds, math.ceil(seconds / _STEP_S - 1e-6) + 1)
        return [
            Occupant(id, _capsules(person, times, abs(self._stamp - when)))
            for id, (when, person) in self._last_seen.items()
        ]


def _capsules(person: Person, times: Array, lost_for: float) -> Array:
    ends = np.array([person.forecast(time) for time in times.tolist()])[:, j.LINKS]
    forearms = ends[:, _FOREARMS]
    ends[:, _FOREARMS, 1] += _HAND_M * unit(forearms[:, :, 1] - forearms[:, :, 0] + 1e-9)
    sigmas = np.sqrt(np.linalg.eigvalsh(person.covariance)[:, -1])[j.LINKS].max(axis=1)
    radii = _FLESH_M + np.minimum(_SIGMAS * sigmas, _MAX_DOUBT_M) + _WANDER_M_S * lost_for
    radii = radii + _SURPRISE_M_S * times[:, None]
    return np.concatenate([ends.reshape(len(times), -1, 6), radii[..., None]], axis=2)
