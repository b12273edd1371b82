# kinect2_ros2, for the Kinect v2.
/**:
  ros__parameters:
    source: depth
    depth_topic: kinect2/sd/image_depth
