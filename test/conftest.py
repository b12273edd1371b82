import os

from hypothesis import settings

# Before NumPy loads: the tests' matrices are small, and idle BLAS threads would starve the nodes.
os.environ["OPENBLAS_NUM_THREADS"] = "1"

settings.register_profile("quick", max_examples=60, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")
