"""Replay, the demo, and the client that commands use."""
