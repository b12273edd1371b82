"""People from depth alone. Start at `detector.py`."""
