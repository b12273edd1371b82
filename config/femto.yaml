# A Femto Bolt or Mega, through Orbbec's K4A wrapper and the Azure Kinect driver.
/**:
  ros__parameters:
    source: markers
