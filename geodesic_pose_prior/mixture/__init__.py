"""Gaussian mixtures on manifolds. Nothing here knows of bodies."""

from .components import Components
from .estimator import GeodesicMixture

__all__ = ["Components", "GeodesicMixture"]
