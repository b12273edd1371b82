"""Key poses on real people: clusters, names, teaching, gestures and pointing."""
