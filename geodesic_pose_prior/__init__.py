"""Steady skeletons and key poses from a Kinect. Nothing exported here needs ROS."""

from .lazy import exporter

_MODULES = {
    "JOINTS": "body.joints",
    "Clip": "recordings.clip",
    "DepthFrame": "depth.frame",
    "Detector": "detection.detector",
    "DetectorSettings": "detection.settings",
    "DetectorStream": "detection.stream",
    "Euclidean": "geometry",
    "Evidence": "body.joints",
    "GeodesicMixture": "mixture.estimators",
    "ImplicitSurface": "geometry",
    "KeyPoses": "keyposes.model",
    "Label": "keyposes.labeller",
    "Manifold": "geometry",
    "Person": "tracking.person",
    "PosePrior": "tracking.prior",
    "Product": "geometry",
    "Rotations": "geometry",
    "Skeleton": "body.joints",
    "Sphere": "geometry",
    "TangentMixture": "mixture.estimators",
    "Tracker": "tracking.tracker",
    "TrackerSettings": "tracking.settings",
    "VonMisesFisherMixture": "mixture.estimators",
    "verify": "depth.verification",
}
__all__ = list(_MODULES)
__getattr__ = exporter(__name__, _MODULES)
