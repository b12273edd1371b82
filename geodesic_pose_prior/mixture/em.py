"""Expectation-maximisation, with a given number of components or by message length."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from ..arrays import Array
from ..geometry import Manifold
from .components import Components, normalised
from .covariance import CovarianceModel

_NEGLIGIBLE = 1e-8  # Of a component's largest responsibility.
_MAX_MEAN_STEPS = 8
_SEEDING_SAMPLE = 5000


@dataclass(frozen=True)
class Fit:
    components: Components
    sweeps: int
    converged: bool


@dataclass(frozen=True, eq=False)
class EM:
    """One data set and the rules for fitting it. `on_sweep` is called after each sweep."""

    manifold: Manifold
    points: Array
    covariance: CovarianceModel
    max_iter: int
    tol: float
    on_sweep: Callable[[], object]

    def seeded(self, count: int, rng: np.random.Generator) -> Components:
        """Components around spread-out points (k-means++), from the points nearest each."""
        sample = self.points[rng.permutation(len(self.points))[: max(_SEEDING_SAMPLE, count)]]
        groups = self.covariance.unit_groups
        variances = np.bincount(groups, self.manifold.log(sample[0], sample).var(axis=0))
        metric = 1 / np.maximum(variances[groups], 1e-12)

        def squared_distances(centre: Array, points: Array) -> Array:
            return self.manifold.log(centre, points) ** 2 @ metric

        centres, gaps = [sample[0]], squared_distances(sample[0], sample)
        while len(centres) < count:
            # The best of a few draws, since a single draw often lands on an outlier.
            odds = gaps + 1e-12
            draws = sample[rng.choice(len(sample), size=4, p=odds / odds.sum())]
            trials = np.minimum(gaps, squared_distances(draws[:, None], sample))
            best = trials.sum(axis=1).argmin()
            centres.append(draws[best])
            gaps = trials[best]
        nearest = np.argmin([squared_distances(centre, self.points) for centre in centres], axis=0)
        return self._maximised(np.eye(count)[nearest], np.array(centres))

    def keeping_size(self, components: Components) -> Fit:
        """Plain EM."""
        before = -np.inf
        for sweep in range(1, self.max_iter + 1):
            responsibilities, scores = normalised(components.weighted_log_densities(self.points))
            components = self._maximised(responsibilities, components.means)
            self.on_sweep()
            if abs(scores.mean() - before) < self.tol:
                return Fit(components, sweep, converged=True)
            before = scores.mean()
        return Fit(components, self.max_iter, converged=False)

    def choosing_size(self, components: Components) -> Fit:
        """Figueiredo and Jain (2002): converge, drop the lightest, keep the shortest message."""
        candidates, sweeps = [], 0
        while True:
            length, converged = np.inf, False
            for _ in range(self.max_iter):
                components, log_likelihood = self._componentwise_sweep(components)
                sweeps += 1
                self.on_sweep()
                before, length = length, self._message_length(components, log_likelihood)
                if converged := abs(length - before) < self.tol * len(self.points):
                    break
            candidates.append((length, components, converged))
            if len(components) == 1:
                _, best, converged = min(candidates, key=lambda candidate: candidate[0])
                return Fit(best, sweeps, bool(converged))
            kept = np.argsort(components.weights)[1:]
            components = self._assembled(
                components.weights[kept], components.means[kept], components.covariances[kept]
            )

    @property
    def _parameters_each(self) -> int:
        return self.manifold.dim + self.covariance.n_parameters

    def _message_length(self, components: Components, log_likelihood: float) -> float:
        each, size = self._parameters_each, len(self.points)
        # A component costs at least nothing; the asymptotic formula forgets that for tiny N.
        costs = each / 2 * np.log(np.maximum(size * components.weights / 12, 1))
        overhead = len(components) * (each + 1 + np.log(max(size / 12, 1))) / 2
        return float(costs.sum() + overhead - log_likelihood)

    def _componentwise_sweep(self, components: Components) -> tuple[Components, float]:
        """Refit one component at a time, so that a starved one's points go to the others."""
        weights, means = components.weights.copy(), components.means.copy()
        covariances = components.covariances.copy()
        logs = components.weighted_log_densities(self.points) - np.log(weights)
        for index in range(len(weights)):
            alive = np.flatnonzero(weights)
            responsibilities = np.zeros_like(logs)
            responsibilities[:, alive], _ = normalised(logs[:, alive] + np.log(weights[alive]))
            support = np.maximum(responsibilities.sum(axis=0) - self._parameters_each / 2, 0)
            if support[index] == 0 and len(alive) > 1:
                weights[index] = 0
                continue
            weights[index] = support[index] / support.sum() if len(alive) > 1 else 1
            weights /= weights.sum()
            means[index], covariances[index] = self._moments(
                responsibilities[:, index], means[index]
            )
            alone = self._assembled([1], [means[index]], [covariances[index]])
            logs[:, index] = alone.weighted_log_densities(self.points)[:, 0]
        alive = np.flatnonzero(weights)
        result = self._assembled(weights[alive], means[alive], covariances[alive])
        return result, float(normalised(logs[:, alive] + np.log(result.weights))[1].sum())

    def _maximised(self, responsibilities: Array, means: Array) -> Components:
        # The trace of weight leaves an empty component a well-defined, negligible one.
        columns = responsibilities.T + 1e-30
        moments = [self._moments(column, mean) for column, mean in zip(columns, means, strict=True)]
        return self._assembled(columns.sum(axis=1), *zip(*moments, strict=True))

    def _moments(self, responsibilities: Array, mean: Array) -> tuple[Array, Array]:
        """The weighted Frechet mean, sought from `mean`, and the covariance there."""
        members = responsibilities > _NEGLIGIBLE * responsibilities.max()
        points, shares = self.points[members], responsibilities[members]
        shares /= shares.sum()
        tangents = self.manifold.log(mean, points)
        for _ in range(_MAX_MEAN_STEPS):
            step = shares @ tangents
            mean = self.manifold.exp(mean, step)
            tangents = self.manifold.log(mean, points)
            if np.abs(step).max() < 0.02:  # The next step would be smaller by an order or two.
                break
        return mean, self.covariance.estimate(tangents, shares)

    def _assembled(
        self, weights: Sequence | Array, means: Sequence | Array, covariances: Sequence | Array
    ) -> Components:
        shares = np.asarray(weights) / np.sum(weights)
        return Components(self.manifold, shares, np.asarray(means), np.asarray(covariances))
