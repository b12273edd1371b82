"""A surface that is known only by its equation.

A geodesic is a chain of chords that bends only along the surface's normal. Exp builds that chain
link by link, and Log pulls a chain taut between its ends, so each undoes the other.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..common.arrays import Array
from .manifold import Manifold
from .sphere import Sphere

_MAX_NEWTON_STEPS, _MAX_PULLS = 30, 60
_FLAT_RAD = 1e-3  # With less bend between two points, the chord is the geodesic.
_TAUT_SHARE = 1e-7  # The last pull, over the distance.


@dataclass(frozen=True)
class ImplicitSurface(Manifold):
    """The points where `function` is zero, such as a quadric.

    Args:
        function: Maps points (..., size) to (...).
        gradient: Maps them to (..., size). It must not vanish on the surface.
        size: The numbers in a point.
        halvings: A geodesic has 2 ** halvings chords. One more quarters the error.
    """

    function: Callable[[Array], Array]
    gradient: Callable[[Array], Array]
    size: int = 3
    halvings: int = 4

    def __post_init__(self) -> None:
        if self.size < 2 or not 1 <= self.halvings <= 10:
            raise ValueError("a surface needs a size of 2 or more, and 1 to 10 halvings")

    def __repr__(self) -> str:
        return f"ImplicitSurface(size={self.size}, halvings={self.halvings})"

    @property
    def dim(self) -> int:
        return self.size - 1

    @property
    def ambient_dim(self) -> int:
        return self.size

    def log(self, base: Array, points: Array) -> Array:
        normals = self._normals(base)
        chords = points - base
        bends = np.abs(_dot(_unit(chords), normals)) + _length(self._normals(points) - normals)
        if (curved := bends[..., 0] > _FLAT_RAD).any():
            chains = self._taut(
                np.stack([ends[curved] for ends in np.broadcast_arrays(base, points)])
            )
            chords[curved] = (chains[1] - chains[0]) * 2**self.halvings
        basis = Sphere(self.dim).frame(normals)[..., 1:, :]
        return _length(chords) * _unit(np.einsum("...ij,...j->...i", basis, chords))

    def exp(self, base: Array, tangents: Array) -> Array:
        normals = self._normals(base)
        step = Sphere(self.dim).vectors(normals, tangents) / 2**self.halvings
        wanted = _length(step)
        for _ in range(5):  # Scale the step until its chord has the wanted length.
            point = self._dropped(base + step, normals)
            step = step * np.minimum(wanted / (_length(point - base) + 1e-300), 2)
        before = base
        for _ in range(2**self.halvings - 1):
            before, point = point, self._dropped(2 * point - before, self._normals(point))
        return self.project(point)

    def contains(self, points: Array) -> Array:
        return np.abs(self.function(points)) < 1e-3 * _length(self.gradient(points))[..., 0]

    def remedy(self) -> str:
        return "move the points onto the surface with its project method"

    def project(self, points: Array) -> Array:
        """Points of the surface near `points`."""
        return self._dropped(np.asarray(points, dtype=float), None)

    def _dropped(self, points: Array, along: Array | None, stride: Array | None = None) -> Array:
        """Newton's method, along the given directions or else along the gradient."""
        for _ in range(_MAX_NEWTON_STEPS):
            slopes = self.gradient(points)
            directions = slopes if along is None else along
            rates = _dot(slopes, directions)
            # A line that grazes the surface has no nearby crossing, so its point stays.
            grazing = np.abs(rates) <= 0.1 * _length(slopes) * _length(directions)
            moves = self.function(points)[..., None] / np.where(grazing, np.inf, rates) * directions
            if stride is not None:
                moves *= np.minimum(stride / (_length(moves) + 1e-300), 1)
            points = points - moves
            if not np.abs(moves).max(initial=0) > 1e-8 * np.abs(points).max(initial=0):
                break
        return points

    def _taut(self, chains: Array) -> Array:
        """From ends (2, n, size), the geodesics (chords + 1, n, size)."""
        spans = _length(chains[1] - chains[0])
        for _ in range(self.halvings):
            middles = (chains[1:] + chains[:-1]) / 2
            if len(chains) == 2:
                # The middle of opposite points has no nearest point, so lean to one side.
                basis = Sphere(self.dim).frame(self._normals(chains[0]))[:, 1:]
                middles += 1e-3 * spans * basis.sum(axis=1)
            # Near a surface's axis the gradient is tiny, and a full Newton step would fly off.
            middles = self._dropped(middles, None, spans / 4)
            chains = np.insert(chains, range(1, len(chains)), middles, axis=0)
        self._pull(chains, spans[:, 0])
        return chains

    def _pull(self, chains: Array, spans: Array) -> None:
        """Descend on the chains' energy, in place, with Barzilai and Borwein's step lengths."""
        inner = len(chains) - 2
        slack = np.linalg.inv(2 * np.eye(inner) - np.eye(inner, k=1) - np.eye(inner, k=-1))
        active, gains = np.arange(len(spans)), np.full(len(spans), 0.8)
        earlier: tuple[Array, Array] | None = None
        for _ in range(_MAX_PULLS):
            nodes = chains[:, active]
            normals = self._normals(nodes[1:-1])
            forces = _across(nodes[:-2] - 2 * nodes[1:-1] + nodes[2:], normals)
            pulls = _across(np.tensordot(slack, forces, 1), normals)
            if earlier is not None:
                work = np.einsum("ijk,ijk->j", *earlier)
                relief = work - np.einsum("ijk,ijk->j", earlier[0], forces)
                gains = np.clip(gains * work / np.maximum(relief, 1e-3 * work), 0.05, 100)
            sizes = np.sqrt(np.einsum("ijk,ijk->j", pulls, pulls) / inner) / spans[active]
            gains = np.minimum(gains, 0.1 / (sizes + 1e-300))
            chains[1:-1, active] = self.project(nodes[1:-1] + gains[:, None] * pulls)
            if not (loose := sizes > _TAUT_SHARE).any():
                return
            active, gains = active[loose], gains[loose]
            earlier = pulls[:, loose], forces[:, loose]

    def _normals(self, points: Array) -> Array:
        return _unit(self.gradient(points))


def _dot(first: Array, second: Array) -> Array:
    products = first * second
    size = products.shape[-1]
    return (products.reshape(-1, size) @ np.ones(size)).reshape(*products.shape[:-1], 1)


def _length(vectors: Array) -> Array:
    return np.sqrt(_dot(vectors, vectors))


def _unit(vectors: Array) -> Array:
    """Unlike `arrays.unit`, this takes tiny vectors, and leaves zero as it is."""
    return vectors / (_length(vectors) + 1e-300)


def _across(vectors: Array, normals: Array) -> Array:
    return vectors - _dot(vectors, normals) * normals
