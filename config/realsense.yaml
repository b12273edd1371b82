# realsense-ros.
/**:
  ros__parameters:
    source: depth
    depth_topic: camera/camera/depth/image_rect_raw
