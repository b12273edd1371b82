"""How far to shrink covariances towards one variance for each group of like units.

A rule takes each component's covariance, the mean fourth power of its tangents' lengths, and its
effective number of points. All are in units that give each group a mean variance of one.
"""

from collections.abc import Callable

import numpy as np

from ..arrays import Array
from .moments import Moments

Rule = Callable[[Array, Array, Array], Array]

_SHARES_OF_ORACLE = 3.0 ** -np.arange(14)


def oracle(covariances: Array, fourths: Array, sizes: Array) -> Array:
    """Chen, Wiesel, Eldar and Hero (2010), without the terms in 2 / dim."""
    squares, dim = np.einsum("kij,kij->k", covariances, covariances), covariances.shape[1]
    return _ratio(squares + dim**2, (sizes + 1) * (squares - dim))


def ledoit_wolf(covariances: Array, fourths: Array, sizes: Array) -> Array:
    """Ledoit and Wolf (2004). It makes no assumption that the points are Gaussian."""
    squares, dim = np.einsum("kij,kij->k", covariances, covariances), covariances.shape[1]
    return _ratio(fourths - squares, sizes * (squares - dim))


def validated(covariances: Array, fourths: Array, sizes: Array) -> Array:
    """The oracle's ratio, or less where that would predict a left-out point better.

    The oracle minds the large variances, and blurs a tight constraint that many points agree on.
    """
    ratios = oracle(covariances, fourths, sizes)[:, None] * _SHARES_OF_ORACLE
    variances = np.maximum(np.linalg.eigvalsh(covariances), 1e-12)[:, None]
    trials = (1 - ratios[..., None]) * variances + ratios[..., None]
    distances = (variances / trials).sum(axis=2)
    # A typical point's distance grows by this factor when it is left out of the covariance.
    growths = 1 / np.maximum(1 - (1 - ratios) * (distances + 1) / sizes[:, None], 1e-9)
    losses = np.log(trials).sum(axis=2) + distances * growths
    return ratios[np.arange(len(ratios)), losses.argmin(axis=1)]


RULES: dict[str | None, Rule | None] = {
    "auto": validated,
    "oas": oracle,
    "ledoit_wolf": ledoit_wolf,
    None: None,
}


def shrunk(moments: Moments, rule: Rule, groups: Array) -> Array:
    """`groups` (G, dim) is one where a coordinate is in a group."""
    scatters = moments.spreads
    variances = np.diagonal(scatters, axis1=1, axis2=2) @ groups.T / groups.sum(axis=1)
    precisions = 1 / np.maximum(variances, 1e-100)
    scales = np.sqrt(precisions) @ groups
    ratios = rule(
        scatters * scales[:, None] * scales[:, :, None],
        np.einsum("kg,kgh,kh->k", precisions, moments.tails, precisions),
        moments.masses**2 / moments.squares,
    )[:, None, None]
    return (1 - ratios) * scatters + ratios * (variances @ groups)[:, None] * np.eye(
        scales.shape[1]
    )


def _ratio(noise: Array, excess: Array) -> Array:
    return np.clip(noise / np.maximum(excess, 1e-100), 0, 1)
