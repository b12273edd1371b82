import os
import tempfile

from hypothesis import settings

# Before NumPy loads: the tests' matrices are small, and idle BLAS threads would starve the nodes.
os.environ["OPENBLAS_NUM_THREADS"] = "1"

# What the developer has taught must not reach the tests, nor the reverse.
_DATA = tempfile.TemporaryDirectory()
os.environ["XDG_DATA_HOME"] = _DATA.name

settings.register_profile("quick", max_examples=60, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")
