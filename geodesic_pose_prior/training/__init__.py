"""Training the detector, on simulated rooms and real depth. Start at `detector.py`."""
