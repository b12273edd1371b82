"""Mixtures on manifolds. Nothing here knows of bodies.

The estimators in `estimators` import scikit-learn, so the nodes use `Components` alone.
"""

from .components import Components

__all__ = ["Components"]
