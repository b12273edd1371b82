# zed-ros2-wrapper, with body tracking on. Its bodies have x ahead and z up.
/**:
  ros__parameters:
    source: zed
    up: [0.0, 0.0, 1.0]
    camera_info_topic: zed/zed_node/depth/camera_info
