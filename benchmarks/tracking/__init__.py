"""The tracker beside tuned filters, on real recordings with faults added."""
