# openni2_camera, for the Xtion and its like.
/**:
  ros__parameters:
    source: depth
    depth_topic: camera/depth/image
