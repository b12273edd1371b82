"""The three nodes, and one-call decoders for their topics. The only package that imports ROS."""

from ..common import lazy_exports

_MODULES = {
    "decode_key_poses": "messages.labels",
    "decode_people": "messages.clouds",
    "decode_pose": "messages.poses",
    "decode_skeletons": "messages.clouds",
}
__all__ = list(_MODULES)
__getattr__ = lazy_exports(__name__, _MODULES)
