"""Messages as the Azure Kinect driver builds them."""

import array

import numpy as np
from builtin_interfaces.msg import Duration
from geometry_msgs.msg import Pose, Vector3
from sensor_msgs.msg import CameraInfo, Image
from std_msgs.msg import ColorRGBA, Header
from visualization_msgs.msg import Marker, MarkerArray

from ...common.arrays import Array
from ...depth.frame import DepthFrame
from ...drivers.azure import ungrouped
from .poses import points

_LOOK = {
    "type": Marker.SPHERE,
    "scale": Vector3(x=0.05, y=0.05, z=0.05),
    "color": ColorRGBA(g=1.0, a=1.0),
    "lifetime": Duration(nanosec=250_000_000),
}


def body_markers(header: Header, bodies: dict[int, Array]) -> MarkerArray:
    ids, positions = ungrouped(bodies)
    markers = [
        Marker(header=header, id=id, pose=Pose(position=point), **_LOOK)
        for id, point in zip(ids.tolist(), points(positions), strict=True)
    ]
    return MarkerArray(markers=markers)


def depth_image(header: Header, depth: DepthFrame) -> Image:
    height, width = depth.metres.shape
    readable = (depth.metres > 0) & (depth.metres < 65)
    millimetres = (np.where(readable, depth.metres, 0) * 1000 + 0.5).astype("<u2")
    image = Image(header=header, height=height, width=width, encoding="16UC1", step=2 * width)
    image.data = array.array("B", millimetres.tobytes())
    return image


def camera_info(header: Header, depth: DepthFrame) -> CameraInfo:
    height, width = depth.metres.shape
    model, count = ("equidistant", 4) if depth.camera.is_fisheye else ("rational_polynomial", 8)
    info = CameraInfo(header=header, height=height, width=width, distortion_model=model)
    info.d, info.k = depth.distortion[:count].tolist(), depth.camera_matrix.ravel()
    info.r, info.p = np.eye(3).ravel(), (depth.camera_matrix @ np.eye(3, 4)).ravel()
    return info
