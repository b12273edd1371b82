"""Grows the forests and fits their scores."""
