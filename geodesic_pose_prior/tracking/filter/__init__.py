"""One person's Kalman filter. Start at `body_filter.py`."""
