"""A simulated Kinect that knows the truth: people, a room, depth, and a driver's faults."""
