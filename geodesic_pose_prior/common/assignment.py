"""Matching two sets of things one to one."""

from collections.abc import Mapping
from typing import TypeVar

import numpy as np

First = TypeVar("First")
Second = TypeVar("Second")


def optimal_pairs(gains: Mapping[tuple[First, Second], float]) -> dict[First, Second]:
    """The pairs whose `gains` add up to the most. One that gains nothing is never made."""
    pairs = [pair for pair, gain in gains.items() if gain > 0]
    firsts, seconds = dict(pairs), {second: first for first, second in pairs}
    if len(firsts) == len(seconds) == len(pairs):
        return firsts
    from scipy.optimize import linear_sum_assignment  # Only rivals for one partner need it.

    rows, columns = [*firsts], [*seconds]
    table = np.array([[max(gains.get((a, b), 0), 0) for b in columns] for a in rows])
    chosen = zip(*linear_sum_assignment(table, maximize=True), strict=True)
    return {rows[row]: columns[column] for row, column in chosen if table[row, column] > 0}


def warm_up() -> None:
    optimal_pairs({(0, 0): 1.0, (0, 1): 2.0})
