# An OpenNI tracker, whose joints are TF frames with x ahead and z up.
/**:
  ros__parameters:
    source: tf
    up: [0.0, 0.0, 1.0]
