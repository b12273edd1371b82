"""Benchmarks. Run each from the checkout: `./run python -m benchmarks.NAME --help`."""
