"""People from depth alone."""
