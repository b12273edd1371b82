# Azure_Kinect_ROS_Driver, with body tracking on. Bodies may have 32 or 26 joints.
/**:
  ros__parameters:
    source: markers
