"""Recordings in files: clips and bags."""
