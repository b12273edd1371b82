"""Raised hands. Each arm is judged by itself; starting is quick, and ending needs evidence."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ..body.hands import BESIDE_HEAD, LOWERED, OVERHEAD, UNCLEAR, UNSEEN, WAVES
from .names import RAISED_NAMES

USUAL_HOLD_S = 0.2
# At rest, and while walking or bending, when drivers fling arms about.
_HOLDS_S = {WAVES: (0, 0), OVERHEAD: (0.13, 0.35), BESIDE_HEAD: (0.26, 0.6)}
_LAPSE_S = 0.4  # For which a hand that is seen need not be plainly up, as in a wave.
_DROPOUT_S = 0.3  # That a hand may go unseen while it is not yet raised.
_ROUNDING_S = 1e-3


@dataclass
class _Hand:
    """`up_for` runs from the first sight of it up to the latest, and is negative if it is down."""

    up_for: float = -1.0
    since_up: float = math.inf
    unclear_for: float = 0.0
    is_raised: bool = False

    def update(self, state: int, dt: float, is_busy: bool) -> None:
        self.since_up += dt
        self.unclear_for += dt * (state == UNCLEAR)
        if state < UNCLEAR:
            is_new = self.up_for < 0 or (not self.is_raised and self.since_up - dt > _DROPOUT_S)
            self.up_for = 0.0 if is_new else self.up_for + self.since_up
            self.since_up = self.unclear_for = 0.0
            hold = _HOLDS_S[state][is_busy]
            self.is_raised |= self.up_for >= hold - _ROUNDING_S
        elif state == LOWERED or self.unclear_for > _LAPSE_S * self.is_raised:
            self.up_for, self.is_raised = -1.0, False


class RaisedHands:
    """`name` is empty while there is none. `signals` waits for no hold time of the user's."""

    def __init__(self, hold_time: float, hold_times: Mapping[str, float]) -> None:
        self.name, self.signals, self.unseen_for = "", False, 0.0
        self._holds = {name: hold_times.get(name, hold_time) for name in RAISED_NAMES.values()}
        self._hands, self._outdated_for = [_Hand(), _Hand()], 0.0

    def update(self, states: Sequence[int], dt: float, is_busy: bool) -> None:
        hands = self._hands
        were_up, are_up = [hand.up_for >= 0 for hand in hands], [own < UNCLEAR for own in states]
        if LOWERED in states and any(are_up) and were_up == are_up[::-1]:
            hands.reverse()  # One hand fell as the other leapt up: their names were swapped.
        for hand, state in zip(hands, states, strict=True):
            hand.update(state, dt, is_busy)
        is_raised = hands[0].is_raised or hands[1].is_raised
        self.signals = is_raised or (self.signals and any(are_up))  # Whichever side it is called.
        name = self._held_name() if max(hands[0].up_for, hands[1].up_for) >= 0 else ""
        # Two hands seldom come down in one frame, and the one that is left is no new signal.
        self._outdated_for = self._outdated_for + dt if name and self.name not in ("", name) else 0
        if not 0 < self._outdated_for < USUAL_HOLD_S:
            self.name = name
        is_seen = any(s != UNSEEN for s, hand in zip(states, hands, strict=True) if hand.is_raised)
        self.unseen_for = self.unseen_for + dt if is_raised and not is_seen else 0.0

    def _held_name(self) -> str:
        for sides, name in RAISED_NAMES.items():
            hands, hold = [self._hands[side] for side in sides], self._holds[name]
            if hold == USUAL_HOLD_S:
                if any(hand.is_raised for hand in hands) and min(h.up_for for h in hands) >= 0:
                    return name
            elif min(hand.up_for for hand in hands) >= hold - _ROUNDING_S:
                return name
        return ""
