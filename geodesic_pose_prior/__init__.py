"""Steady skeletons and key poses from a Kinect. Nothing exported here needs ROS."""

import os
import sys

from .common import lazy_exports

# What install.sh has added is for us alone, so it must not be on every program's path.
if _venv := os.environ.get("GEODESIC_POSE_VENV"):
    sys.path.insert(0, f"{_venv}/lib/python3.{sys.version_info.minor}/site-packages")

_MODULES = {
    "JOINTS": "body.joints",
    "CameraSettings": "bridge.bridge",
    "Clip": "recordings.clip",
    "DepthFrame": "depth.frame",
    "Detector": "detection.detector",
    "DetectorSettings": "detection.detector",
    "DetectorStream": "detection.stream",
    "Euclidean": "geometry",
    "Evidence": "body.joints",
    "GeodesicMixture": "mixture.estimators",
    "ImplicitSurface": "geometry",
    "KeyPoses": "keyposes.model",
    "Label": "keyposes.labeller",
    "LabellerSettings": "keyposes.labeller",
    "Manifold": "geometry",
    "Person": "body.person",
    "Pipeline": "pipeline",
    "Placement": "body.placement",
    "PosePrior": "tracking.prior.pose_prior",
    "Product": "geometry",
    "Result": "keyposes.people",
    "Rotations": "geometry",
    "Skeleton": "body.joints",
    "Sphere": "geometry",
    "TangentMixture": "mixture.estimators",
    "Tracker": "tracking.tracker",
    "TrackerSettings": "tracking.settings",
    "VonMisesFisherMixture": "mixture.estimators",
    "lift": "lifting",
    "read_frames": "recordings.files",
    "smooth": "tracking.smoother",
    "verify": "depth.verification",
}
__all__ = list(_MODULES)
__getattr__ = lazy_exports(__name__, _MODULES)
