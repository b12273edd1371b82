"""Expectation-maximisation, with a given number of components or by message length."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..arrays import Array
from .claims import Claims
from .distribution import Distribution
from .moments import Family, Members, Moments, Tally


class Fit(NamedTuple):
    components: Distribution
    moments: Moments
    sweeps: int
    converged: bool


@dataclass(frozen=True, eq=False)
class EM:
    """One data set and the rules for fitting it. `on_sweep` is called after each sweep."""

    family: Family
    points: Array
    weights: Array
    max_iter: int
    tol: float
    on_sweep: Callable[[], object]

    def around(self, centres: Array, nearest: Array) -> Moments:
        """Of the points nearest each centre. A centre that has none gets a trace of the first."""
        groups = [np.flatnonzero(nearest == index) for index in range(len(centres))]
        shares = [
            (g, np.ones(len(g))) if len(g) else (np.arange(1), np.array([1e-30])) for g in groups
        ]
        return self._maximised(shares, centres, None)

    def keeping_size(self, moments: Moments, earlier: Moments | None = None) -> Fit:
        """Plain EM. `earlier` sums up other points, which count as well as these."""
        components = self._components(moments, moments.masses)
        claims = Claims(self.points, components, moments.masses.copy())
        before = -np.inf
        for sweep in range(1, self.max_iter + 1):
            score = self._log_likelihood(claims) / self._size
            near, *shares = zip(*map(claims.responsibilities, range(len(components))), strict=True)
            moments = self._maximised(list(zip(*shares, strict=True)), moments.means, earlier)
            components = self._components(moments, moments.masses)
            self.on_sweep()
            converged, before = abs(score - before) < self.tol, score
            if converged or sweep == self.max_iter:
                break
            claims.revise(0, components, list(near), moments.masses)
        return Fit(components, moments, sweep, converged)

    def choosing_size(self, moments: Moments) -> Fit:
        """Figueiredo and Jain (2002): converge, drop the lightest, keep the shortest message."""
        support = self._worth * moments.masses
        claims = Claims(self.points, self._components(moments, support), support)
        shortest, best, sweeps, converged = np.inf, moments, 0, True
        while True:
            length = np.inf
            for _ in range(self.max_iter):
                moments = self._componentwise_sweep(claims, moments)
                sweeps += 1
                self.on_sweep()
                misfit = -self._log_likelihood(claims)
                before, length = length, self._model_length(claims.support) + misfit
                # Not only on convergence, by when a small but useful component may have starved.
                if length < shortest:
                    shortest, best = length, moments.at(slice(None))
                if abs(length - before) < self.tol * self._size:
                    break
            else:
                converged = False
            # Fewer components fit no better, so past this point not even one could be shorter.
            if len(claims.support) == 1 or misfit + self._model_length(np.ones(1)) > shortest:
                return Fit(self._components(best, best.masses), best, sweeps, converged)
            moments = _without(int(claims.support.argmin()), claims, moments)

    def _componentwise_sweep(self, claims: Claims, moments: Moments) -> Moments:
        """Refit one component at a time, so that a starved one's points go to the others."""
        index = 0
        while index < len(claims.support):
            near, rows, shares = claims.responsibilities(index)
            support = self._worth * (shares @ self.weights[rows]) - self._parameters / 2
            if support <= 0 and len(claims.support) > 1:
                moments = _without(index, claims, moments)
                continue
            which, supports = slice(index, index + 1), np.array([max(support, 1e-9)])
            own = self._maximised([(rows, shares)], moments.means[which], None)
            moments.put(which, own)
            claims.revise(index, self._components(own, supports), [near], supports)
            index += 1
        return moments

    def _maximised(
        self, shares: Sequence[tuple[Array, Array]], starts: Array, earlier: Moments | None
    ) -> Moments:
        """From each component's rows and its responsibilities for them."""
        members = [Members(rows, own * self.weights[rows]) for rows, own in shares]
        masses = np.array([own.weights.sum() for own in members])
        squares = np.array([(own * own) @ self._squares[rows] for rows, own in shares])
        if earlier is not None:
            masses, squares = masses + earlier.masses, squares + earlier.squares
        return self.family.moments(self.points, members, Tally(masses, squares), starts, earlier)

    def _components(self, moments: Moments, support: Array) -> Distribution:
        return self.family.components(moments, support / support.sum())

    def _log_likelihood(self, claims: Claims) -> float:
        return self._worth * float(np.einsum("n,n", claims.log_likelihoods(), self.weights))

    def _model_length(self, support: Array) -> float:
        # A component costs at least nothing; the asymptotic formula forgets that for tiny N.
        sizes = np.maximum(self._size * support / support.sum() / 12, 1)
        overhead = (self._parameters + 1 + np.log(max(self._size / 12, 1))) / 2
        return float((self._parameters / 2 * np.log(sizes) + overhead).sum())

    @cached_property
    def _parameters(self) -> int:
        return self.family.n_parameters

    @cached_property
    def _squares(self) -> Array:
        """A weight above one counts as repeats of its point, which are each squared."""
        return self.weights * np.minimum(self.weights, 1)

    @cached_property
    def _worth(self) -> float:
        """How many points a unit of weight stands for, so that tiny weights still count."""
        return float(self.weights.sum() / self._squares.sum())

    @cached_property
    def _size(self) -> float:
        return self._worth * float(self.weights.sum())


def _without(index: int, claims: Claims, moments: Moments) -> Moments:
    claims.remove(index)
    return moments.at(np.arange(len(moments.masses)) != index)
