"""Rotations of space."""

import math
from dataclasses import dataclass

import numpy as np

from ..common.arrays import Array
from .manifold import Manifold
from .sphere import Sphere

_QUATERNIONS = Sphere(3)
_POLE = np.array([1.0, 0, 0, 0])

# A quaternion q's frame has the rows q, q i, q j and q k, each a signed shuffle of q.
_SHUFFLES = np.array([[0, 1, 2, 3], [3, 2, 1, 0], [2, 3, 0, 1], [1, 0, 3, 2]])
_SIGNS = np.array([[1, 1, 1, 1], [1, 1, -1, -1], [-1, 1, 1, -1], [1, -1, 1, -1]])


@dataclass(frozen=True)
class Rotations(Manifold):
    """SO(3): unit quaternions (x, y, z, w), as in ROS and SciPy. q and -q are one point.

    A tangent is a rotation vector, in radians about the base's own axes.
    """

    @property
    def dim(self) -> int:
        return 3

    @property
    def ambient_dim(self) -> int:
        return 4

    @property
    def reach(self) -> float:
        return math.pi

    def log(self, base: Array, points: Array) -> Array:
        local = np.einsum("...ij,...j->...i", _frame(base), points)
        # The sign of the first part that is not zero, so that half turns are one point too.
        leading = np.take_along_axis(local, (local != 0).argmax(axis=-1)[..., None], axis=-1)
        return 2 * _QUATERNIONS.log(_POLE, local * np.sign(leading))

    def exp(self, base: Array, tangents: Array) -> Array:
        return np.einsum("...ij,...i->...j", _frame(base), _QUATERNIONS.exp(_POLE, tangents / 2))

    def log_stretch(self, base: Array, tangents: Array) -> Array:
        return -2 * np.log(np.sinc(np.linalg.norm(tangents, axis=-1) / (2 * np.pi)))

    def contains(self, points: Array) -> Array:
        return _QUATERNIONS.contains(points)

    def remedy(self) -> str:
        return "scale each quaternion to unit length"


def _frame(quaternions: Array) -> Array:
    return quaternions[..., _SHUFFLES] * _SIGNS
