"""The E-step: each component's responsibility for each point, with a cache.

Most of them are negligible and stay so. A component therefore looks again only at the points near
it, and at all of them only once it has moved enough for others to have come near.
"""

import numpy as np

from ..common.arrays import Array
from .distribution import Distribution, log_totals

# Below a component's strongest responsibility.
_NEAR_NATS, _NEGLIGIBLE_NATS = 18.0, 14.0
# The mean change in its near points' log densities, summed over sweeps, that calls for a full look.
_MAX_DRIFT_NATS = 2.5


class EStep:
    """`logs` (K, N) are log densities, and `support` (K,) the weights before they sum to one."""

    def __init__(self, points: Array, components: Distribution, support: Array) -> None:
        self._points = points
        self.support = support
        self.logs = components.log_densities(points)
        self._drifts = np.zeros(len(support))
        self._total(None)

    def log_likelihoods(self) -> Array:
        return self._totals - np.log(self.support.sum())

    def responsibilities(self, index: int) -> tuple[Array, Array, Array]:
        """The rows near a component, and those that count, with its responsibilities."""
        gaps = self.logs[index] - self._totals
        best = gaps.max()
        near = np.flatnonzero(gaps > best - _NEAR_NATS)
        gaps = gaps[near]
        counted = gaps > best - _NEGLIGIBLE_NATS
        # The trace of one keeps an empty component well defined.
        return near, near[counted], self.support[index] * np.exp(gaps[counted]) + 1e-30

    def revise(
        self, first: int, components: Distribution, near: list[Array], support: Array
    ) -> None:
        """Take the refitted components from index `first` on, and the rows near each."""
        which = slice(first, first + len(components))
        logs, drifts = self.logs[which], self._drifts[which]
        self.support[which] = support
        if 2 * sum(map(len, near)) > logs.size:
            logs[:], drifts[:] = components.log_densities(self._points), 0
            return self._total(None)
        for index, rows in enumerate(near):
            own = slice(index, index + 1)
            fresh = components.log_densities(self._points, rows, own)[0]
            drifts[index] += np.abs(fresh - logs[index, rows]).mean()
            logs[index, rows] = fresh
        stale = np.flatnonzero(drifts > _MAX_DRIFT_NATS)
        if len(stale):
            logs[stale], drifts[stale] = components.log_densities(self._points, None, stale), 0
        if len(near) > 1:
            return self._total(None)
        affected = logs[0] + np.log(support[0]) > self._totals - _NEAR_NATS
        affected[near[0]] = True
        return self._total(np.flatnonzero(affected))

    def remove(self, index: int) -> None:
        self.logs, self.support, self._drifts = (
            np.delete(array, index, axis=0) for array in (self.logs, self.support, self._drifts)
        )
        self._total(None)

    def _total(self, rows: Array | None) -> None:
        if rows is None:
            self._totals = log_totals(self.logs, np.log(self.support))
        else:
            self._totals[rows] = log_totals(self.logs.take(rows, axis=1), np.log(self.support))
