# OrbbecSDK_ROS2.
/**:
  ros__parameters:
    source: depth
    depth_topic: camera/depth/image_raw
