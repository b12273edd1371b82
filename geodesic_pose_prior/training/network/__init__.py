"""Trains the networks. Only this package needs PyTorch."""
