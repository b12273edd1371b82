# kinect_ros2, for the Kinect v1.
/**:
  ros__parameters:
    source: depth
    depth_topic: kinect/depth/image_raw
