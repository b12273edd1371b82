"""Who the robot should obey. The role never passes to a bystander by itself."""

import math
from collections.abc import Iterable, Mapping, Sequence

from ..body.level import Vertical
from .identity import PERHAPS_NATS, SAME_NATS, Identity
from .settings import TrackerSettings, distance_outside

_VACANCY_S = 0.5  # With no operator between two, so that consumers see the change.
_ZONE_MARGIN_M = 0.15  # That the operator may sway out of the zone.
_EARLIEST_S, _LATEST_S = 0.25, 3.0  # After somebody appears, in which they can be known again.
_BYSTANDER_SLACK_M, _NATS_PER_S = 0.5, 0.5


class Operator:
    """`id` is None while the role is free, or is kept for somebody who is away."""

    def __init__(self, settings: TrackerSettings, vertical: Vertical) -> None:
        self.id: int | None = None
        self.settings, self._vertical = settings, vertical
        self._holder: Identity | None = None
        self._people: Sequence[Identity] = ()
        self._time, self._in_place_at, self._released_at = 0.0, -math.inf, -math.inf
        self._released: set[int | None] = set()
        self._claimants: set[int | None] = set()

    @property
    def is_taken(self) -> bool:
        return self._holder is not None

    def release(self) -> None:
        """End the role. That person needs to leave, or make the pose anew, to get it again."""
        if self._holder:
            self._released.add(self._holder.id)
            self.id, self._holder, self._released_at = None, None, self._time

    def assign(self, id: int) -> None:
        """Give the role to somebody who is tracked, whoever has it now."""
        if not (chosen := next((who for who in self._people if who.id == id), None)):
            ids = ", ".join(str(who.id) for who in self._people) or "nobody"
            raise ValueError(f"there is no person {id}; the tracker has {ids}")
        self._give(chosen)

    def note_poses(self, poses: Mapping[int, Sequence[str]]) -> None:
        """Tell which names each person's label holds now, for `operator_pose`."""
        if wanted := self.settings.operator_pose:
            self._claimants = {person for person, names in poses.items() if wanted in names}
            self._released &= self._claimants

    def note_newcomer(self, who: Identity, absent: Iterable[Identity]) -> None:
        """A bystander does not become a newcomer by stepping out of sight."""
        bystanders = (
            own for own in absent if own.is_bystander and own.last_seen > self._released_at
        )
        who.is_bystander |= _best_odds(who, bystanders) > PERHAPS_NATS

    def start_over(self, everybody: Iterable[Identity]) -> None:
        """Time has looped. With nobody to be confused with, the first to appear is the operator."""
        if not any(who.is_bystander for who in everybody):
            self.id = self._holder = None

    def update(self, people: Sequence[Identity], absent: Sequence[Identity], time: float) -> None:
        """`people` are tracked, in the order of their arrival. `absent` are those not in sight."""
        self._people, self._time = people, time
        if holder := self._holder:
            if holder.last_seen < time and (back := self._returned(holder, absent)):
                self._give(holder := back)
            margin = _ZONE_MARGIN_M * (self.id is not None)
            is_in_place = holder in people and self._outside(holder) <= margin
            self.id = holder.id if is_in_place else None
            if is_in_place and holder.last_seen == time:
                self._in_place_at = time
                for who in people:
                    who.is_bystander = who is not holder
            elif not is_in_place and time - self._in_place_at > self.settings.operator_timeout:
                self._holder = None
        elif time - max(self._released_at, self._in_place_at) >= _VACANCY_S:
            self._released &= {who.id for who in people}
            if first := next(filter(self._qualifies, people), None):
                self._give(first)

    def _give(self, who: Identity) -> None:
        self.id, self._holder, self._in_place_at = who.id, who, self._time
        for other in self._people:
            other.is_bystander = other is not who

    def _returned(self, holder: Identity, absent: Sequence[Identity]) -> Identity | None:
        """The one new person who is surely the holder, and more like them than like a bystander."""
        bystanders = [who for who in absent if who.is_bystander]
        likely = [
            who
            for who in self._people
            if _EARLIEST_S <= self._time - who.first_seen <= _LATEST_S
            and who.last_seen == self._time
            if who.odds_of_being(holder) > max(_needed_odds(who), _best_odds(who, bystanders))
        ]
        return likely[0] if len(likely) == 1 else None

    def _qualifies(self, who: Identity) -> bool:
        may = who.id in self._claimants if self.settings.operator_pose else not who.is_bystander
        is_there = who.last_seen == self._time and self._outside(who) == 0
        return may and is_there and not who.is_static and who.id not in self._released

    def _outside(self, who: Identity) -> float:
        zone = self.settings.operator_zone
        return distance_outside(zone, who.place @ self._vertical.rotation) if any(zone) else 0.0


def _best_odds(who: Identity, others: Iterable[Identity]) -> float:
    return max((who.odds_of_being(own, _BYSTANDER_SLACK_M) for own in others), default=-math.inf)


def _needed_odds(who: Identity) -> float:
    """More with each look, since a stranger who is watched for long will once seem alike."""
    return SAME_NATS + _NATS_PER_S * (who.last_seen - who.first_seen - _EARLIEST_S)
