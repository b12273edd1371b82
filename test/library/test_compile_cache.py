"""A stale, damaged or unwritable cache costs time and nothing else."""

import os
import shutil
import subprocess
import sys

import pytest

from geodesic_pose_prior.common import jit

PROGRAM = """
from toy.common.jit import kernel
from toy.constant import FACTOR

@kernel
def scaled(x):
    return FACTOR * x

print(scaled(1))
"""


@pytest.fixture
def run(tmp_path):
    """Runs a package of one kernel, whose constant is in another file."""
    (tmp_path / "toy" / "common").mkdir(parents=True)
    shutil.copy(jit.__file__, tmp_path / "toy" / "common")
    (tmp_path / "toy" / "main.py").write_text(PROGRAM)
    (tmp_path / "toy" / "constant.py").write_text("FACTOR = 2")

    def run(**variables):
        environment = {n: text for n, text in os.environ.items() if not n.startswith("NUMBA")}
        command = [sys.executable, "-B", "-m", "toy.main"]
        return subprocess.check_output(
            command, cwd=tmp_path, env=environment | variables, text=True
        )

    return run


def test_a_changed_constant_and_a_damaged_file_are_compiled_again(run, tmp_path):
    assert run() == "2\n"
    assert "loaded" in run(NUMBA_DEBUG_CACHE="1")
    (tmp_path / "toy" / "constant.py").write_text("FACTOR = 3")
    assert run() == "3\n"
    [cached] = tmp_path.rglob("*.nbc")
    for damage in (b"", cached.read_bytes().replace(b"scaled", b"SCALED")):
        cached.write_bytes(damage)
        assert run() == "3\n"


def test_with_nowhere_to_write_it_still_runs(run, tmp_path):
    (blocked := tmp_path / "toy" / "__pycache__").touch()  # Permissions would not stop root.
    assert run(HOME=str(blocked), XDG_CACHE_HOME=str(blocked)) == "2\n"
