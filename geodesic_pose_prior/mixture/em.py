"""Expectation-maximisation, with a given number of components or by message length."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..common.arrays import Array
from .distribution import Distribution
from .e_step import EStep
from .moments import Family, Members, Moments


class Fit(NamedTuple):
    """`loss` ranks fits of the same points: the message length, or the negated log-likelihood."""

    components: Distribution
    moments: Moments
    sweeps: int
    converged: bool
    loss: float


@dataclass(frozen=True, eq=False)
class EM:
    """One data set and the rules for fitting it. `on_sweep` is called after each sweep."""

    family: Family
    points: Array
    weights: Array
    max_iter: int
    tol: float
    on_sweep: Callable[[], object]

    def initialise(self, centres: Array, nearest: Array) -> Moments:
        """Of the points nearest each centre. A centre that has none gets a trace of the first."""
        groups = [np.flatnonzero(nearest == index) for index in range(len(centres))]
        responsibilities = [
            (g, np.ones(len(g))) if len(g) else (np.arange(1), np.array([1e-30])) for g in groups
        ]
        return self._maximised(responsibilities, centres, None)

    def fit_fixed_size(self, moments: Moments, earlier: Moments | None = None) -> Fit:
        """Plain EM. `earlier` sums up other points, which count as well as these."""
        components = self._components(moments, moments.masses)
        e_step = EStep(self.points, components, moments.masses.copy())
        before = -np.inf
        for sweep in range(1, self.max_iter + 1):
            score = self._log_likelihood(e_step) / self._size
            near, *responsibilities = zip(
                *map(e_step.responsibilities, range(len(components))), strict=True
            )
            moments = self._maximised(
                list(zip(*responsibilities, strict=True)), moments.means, earlier
            )
            components = self._components(moments, moments.masses)
            self.on_sweep()
            converged, before = abs(score - before) < self.tol, score
            if converged or sweep == self.max_iter:
                break
            e_step.revise(0, components, list(near), moments.masses)
        return Fit(components, moments, sweep, converged, -score)

    def fit_by_message_length(self, moments: Moments) -> Fit:
        """Figueiredo and Jain (2002): converge, drop the lightest, keep the shortest message."""
        support = self._points_per_weight * moments.masses
        e_step = EStep(self.points, self._components(moments, support), support)
        shortest, best, sweeps, converged = np.inf, moments, 0, True
        while True:
            length = np.inf
            for _ in range(self.max_iter):
                moments = self._componentwise_sweep(e_step, moments)
                sweeps += 1
                self.on_sweep()
                misfit = -self._log_likelihood(e_step)
                before, length = length, self._model_length(e_step.support) + misfit
                # Not only on convergence, by when a small but useful component may have starved.
                if length < shortest:
                    shortest, best = length, moments.at(slice(None))
                if abs(length - before) < self.tol * self._size:
                    break
            else:
                converged = False
            # Fewer components fit no better, so past this point not even one could be shorter.
            if len(e_step.support) == 1 or misfit + self._model_length(np.ones(1)) > shortest:
                return Fit(self._components(best, best.masses), best, sweeps, converged, shortest)
            moments = _without(int(e_step.support.argmin()), e_step, moments)

    def _componentwise_sweep(self, e_step: EStep, moments: Moments) -> Moments:
        """Refit one component at a time, so that a starved one's points go to the others."""
        index = 0
        while index < len(e_step.support):
            near, rows, responsibilities = e_step.responsibilities(index)
            support = (
                self._points_per_weight * (responsibilities @ self.weights[rows])
                - self._parameters / 2
            )
            if support <= 0 and len(e_step.support) > 1:
                moments = _without(index, e_step, moments)
                continue
            which, supports = slice(index, index + 1), np.array([max(support, 1e-9)])
            own = self._maximised([(rows, responsibilities)], moments.means[which], None)
            moments.put(which, own)
            e_step.revise(index, self._components(own, supports), [near], supports)
            index += 1
        return moments

    def _maximised(
        self,
        responsibilities: Sequence[tuple[Array, Array]],
        starts: Array,
        earlier: Moments | None,
    ) -> Moments:
        """From each component's rows and its responsibilities for them."""
        groups = [(rows, own * self.weights[rows]) for rows, own in responsibilities]
        masses = np.array([weights.sum() for _, weights in groups])
        squares = np.array([(own * own) @ self._squares[rows] for rows, own in responsibilities])
        if earlier is not None:
            masses, squares = masses + earlier.masses, squares + earlier.squares
        return self.family.moments(self.points, Members(groups, masses, squares), starts, earlier)

    def _components(self, moments: Moments, support: Array) -> Distribution:
        return self.family.components(moments, support / support.sum())

    def _log_likelihood(self, e_step: EStep) -> float:
        return self._points_per_weight * float(
            np.einsum("n,n", e_step.log_likelihoods(), self.weights)
        )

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
    def _points_per_weight(self) -> float:
        """How many points a unit of weight stands for, so that tiny weights still count."""
        return float(self.weights.sum() / self._squares.sum())

    @cached_property
    def _size(self) -> float:
        return self._points_per_weight * float(self.weights.sum())


def _without(index: int, e_step: EStep, moments: Moments) -> Moments:
    e_step.remove(index)
    return moments.at(np.arange(len(moments.masses)) != index)
