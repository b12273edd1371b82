"""Who the robot should obey."""

from collections.abc import Mapping, Sequence

from ..body.level import Vertical
from .association import Track
from .settings import TrackerSettings, distance_outside

_VACANCY_S = 0.5  # With no operator between two, so that consumers see the change.
_ZONE_MARGIN_M = 0.15  # That the operator may sway out of the zone.


class Operator:
    """The first to qualify keeps the role until they leave or are released."""

    def __init__(self, settings: TrackerSettings, vertical: Vertical) -> None:
        self.id: int | None = None
        self.settings, self._vertical = settings, vertical
        self._vacant_for = _VACANCY_S
        self._released: set[int | None] = set()
        self._claimants: set[int | None] = set()

    def release(self) -> None:
        """End the role. That person needs to leave, or make the pose anew, to get it again."""
        if self.id is not None:
            self._released.add(self.id)
            self.id, self._vacant_for = None, 0.0

    def note_poses(self, poses: Mapping[int, Sequence[str]]) -> None:
        """Tell which names each person's label holds now, for `operator_pose`."""
        if wanted := self.settings.operator_pose:
            self._claimants = {person for person, names in poses.items() if wanted in names}
            self._released &= self._claimants

    def update(self, people: Sequence[Track], dt: float) -> None:
        """`people` are in the order of their arrival."""
        if self.id is not None:
            if not any(t.id == self.id and self._outside(t) <= _ZONE_MARGIN_M for t in people):
                self.id, self._vacant_for = None, 0.0
            return
        self._released &= {track.id for track in people}
        if self._vacant_for >= _VACANCY_S:
            self.id = next((track.id for track in people if self._qualifies(track)), None)
        self._vacant_for += dt

    def _qualifies(self, track: Track) -> bool:
        claims = not self.settings.operator_pose or track.id in self._claimants
        present = track.unseen_for == 0 and self._outside(track) == 0
        return claims and present and track.id not in self._released

    def _outside(self, track: Track) -> float:
        zone = self.settings.operator_zone
        return distance_outside(zone, track.centre @ self._vertical.rotation) if any(zone) else 0.0
