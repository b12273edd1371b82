"""Matching two sets of things one to one."""

import math
from collections.abc import Mapping
from typing import TypeVar

First = TypeVar("First")
Second = TypeVar("Second")


def cheapest_pairs(
    costs: Mapping[tuple[First, Second], float], limit: float = math.inf
) -> dict[First, Second]:
    """Greedily, the cheapest first, of the pairs that cost less than `limit`."""
    pairs: dict[First, Second] = {}
    for first, second in sorted(costs, key=costs.__getitem__):
        if costs[first, second] < limit and first not in pairs and second not in pairs.values():
            pairs[first] = second
    return pairs
