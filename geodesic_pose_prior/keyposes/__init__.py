"""Key poses: two-level clustering, names, and online labelling."""
