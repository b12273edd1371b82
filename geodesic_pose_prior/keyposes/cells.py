"""The first level: a mixture for each bone, whose components are cells on its sphere."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ..arrays import Array, unit
from ..compiled import kernel
from ..geometry import Sphere
from ..storage import checked

_PATCH, _POINTS_PER_PATCH = 0.12, 3
_STRAY_POINTS = 200


@dataclass(frozen=True, eq=False)
class Cells:
    """`centres` is (bones, cells, 3), with zeros where a bone has fewer cells than the others.

    A mixture's own posteriors are nearly one-hot, which loses how near two poses are. So all
    cells get one weight and one wide deviation, `width`, in radians.
    """

    centres: Array
    width: float

    @classmethod
    def fit(cls, poses: Array, size: int | None, width: float, rng: np.random.Generator) -> "Cells":
        """With no `size`, message length chooses one for each bone of `poses` (T, bones, 3)."""
        from ..mixture.estimators import GeodesicMixture

        mixture = GeodesicMixture(
            Sphere(2), size, max_components=24, max_iter=12, tol=5e-3, random_state=rng,
            covariance_mask=np.zeros((2, 2)), reg_covar=0.25**2, progress=None,
        )  # fmt: skip
        means = [mixture.fit(_evened(bone, rng)).means_ for bone in poses.swapaxes(0, 1)]
        centres = np.zeros((len(means), max(map(len, means)), 3))
        for bone, own in enumerate(means):
            centres[bone, : len(own)] = own
        return cls(centres, width)

    def encode(self, poses: Array) -> Array:
        """(T, bones, 3) to (T, bones, cells): roots of posteriors, for Hellinger distances."""
        return _encode(np.ascontiguousarray(poses), self.centres, self.width)

    def to_arrays(self) -> dict[str, Array]:
        return {"centres": self.centres, "width": np.array(self.width)}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array], n_bones: int) -> "Cells":
        centres, width = checked(arrays, "centres", (n_bones, -1, 3)), float(arrays["width"])
        if not (
            0.1 < width < 10 and 0.99 < np.linalg.norm(centres, axis=2).max(axis=1).min() < 1.01
        ):
            raise ValueError("its first level is impossible")
        return cls(centres, width)


@kernel
def _encode(poses: Array, centres: Array, width: float) -> Array:
    codes = np.zeros((len(poses), *centres.shape[:2]))
    for frame, bone in np.ndindex(poses.shape[:2]):
        x, y, z = poses[frame, bone, 0], poses[frame, bone, 1], poses[frame, bone, 2]
        total = 0.0
        for cell in range(centres.shape[1]):
            a, b, c = centres[bone, cell, 0], centres[bone, cell, 1], centres[bone, cell, 2]
            if a * a + b * b + c * c > 0:
                codes[frame, bone, cell] = math.exp((a * x + b * y + c * z) / (2 * width**2))
                total += codes[frame, bone, cell] ** 2
        for cell in range(centres.shape[1]):
            codes[frame, bone, cell] /= math.sqrt(total)
    return codes


def _evened(directions: Array, rng: np.random.Generator) -> Array:
    """A few points from each patch that was visited, and some from anywhere.

    Otherwise the cells crowd where people rest, and miss the brief poses that matter.
    """
    patches = np.rint(directions / _PATCH).astype(int) @ (1, 100, 10_000)
    _, patch, counts = np.unique(patches, return_inverse=True, return_counts=True)
    kept = directions[rng.random(len(directions)) * counts[patch] < _POINTS_PER_PATCH]
    return np.concatenate([kept, unit(rng.normal(size=(_STRAY_POINTS, 3)))])
