"""Two-level mixtures: one for each bone's direction, then one over their posteriors."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ..arrays import Array
from ..geometry import Euclidean, Sphere
from ..mixture import Components, GeodesicMixture
from ..mixture.components import normalised
from ..storage import nested, part

# Raw posteriors are nearly one-hot, which loses how near two poses are. Wide cells keep it.
_CELL_DEVIATION = 0.35  # Radians.
# Without a floor, the second level learns the training subjects and not their poses.
_CODE_VARIANCE = 0.02


@dataclass(frozen=True)
class FirstLevel:
    """Describes a pose by how well each bone fits each component of its own mixture."""

    mixtures: tuple[Components, ...]

    @classmethod
    def fit(cls, directions: Array, size: int | None, rng: np.random.Generator) -> "FirstLevel":
        mixture = GeodesicMixture(Sphere(2), size, max_iter=20, tol=1e-3, random_state=rng)
        fitted = (mixture.fit(bone).components_ for bone in directions.swapaxes(0, 1))
        return cls(tuple(map(_widened, fitted)))

    @property
    def space(self) -> Euclidean:
        return Euclidean(sum(map(len, self.mixtures)))

    def encode(self, directions: Array) -> Array:
        """(T, bones, 3) to the square roots of all posteriors, whose distances are Hellinger's."""
        bones = zip(self.mixtures, directions.swapaxes(0, 1), strict=True)
        return np.sqrt(np.hstack([normalised(m.weighted_log_densities(d))[0] for m, d in bones]))


@dataclass(frozen=True)
class TwoLevelMixture:
    first: FirstLevel
    second: Components

    def posteriors(self, directions: Array) -> Array:
        """(T, bones, 3) to (T, components)."""
        return normalised(self.second.weighted_log_densities(self.first.encode(directions)))[0]

    def to_arrays(self) -> dict[str, Array]:
        arrays = nested("second", self.second.to_arrays())
        for index, mixture in enumerate(self.first.mixtures):
            arrays |= nested(f"first{index}", mixture.to_arrays())
        return arrays

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array], n_bones: int) -> "TwoLevelMixture":
        parts = (part(f"first{index}", arrays) for index in range(n_bones))
        first = FirstLevel(tuple(Components.from_arrays(Sphere(2), each) for each in parts))
        return cls(first, Components.from_arrays(first.space, part("second", arrays)))


def fit_second_level(
    codes: Array, size: int | None, rng: np.random.Generator, progress: str | None = None
) -> Components:
    mixture = GeodesicMixture(
        Euclidean(codes.shape[1]), size, max_components=48, max_iter=20, tol=1e-2, random_state=rng,
        diagonal=True, reg_covar=_CODE_VARIANCE, progress=progress,
    )  # fmt: skip
    return mixture.fit(codes).components_


def _widened(mixture: Components) -> Components:
    weights = np.full(len(mixture), 1 / len(mixture))
    covariances = mixture.covariances + _CELL_DEVIATION**2 * np.eye(2)
    return Components(mixture.manifold, weights, mixture.means, covariances)
