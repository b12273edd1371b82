"""The body: joints, bones, orientations and angles."""
