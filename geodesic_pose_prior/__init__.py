"""Steady skeletons and key poses from a Kinect. Nothing exported here needs ROS."""

from .common import lazy_exports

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
    "verify": "depth.verification",
}
__all__ = list(_MODULES)
__getattr__ = lazy_exports(__name__, _MODULES)
