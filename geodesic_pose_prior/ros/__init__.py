"""The three nodes, and one-call decoders for their topics. The only package that imports ROS."""

from ..lazy import exporter

_MODULES = {
    "decode_key_poses": "labels",
    "decode_people": "clouds",
    "decode_pose": "poses",
    "decode_skeletons": "clouds",
}
__all__ = list(_MODULES)
__getattr__ = exporter(__name__, _MODULES)
