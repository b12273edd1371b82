"""The three nodes. Each converts its input, calls one stage of the pipeline, and publishes."""

NODES = ("kinect_bridge", "pose_tracker", "key_pose_labeller")
COMPOSED = "pose_nodes"  # All three in one process.
