"""The mixture library: the paper's experiments, and speed."""
