"""Depth images: the camera model, and what an image says of a skeleton."""
