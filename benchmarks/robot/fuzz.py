"""Generated bad messages and files. Each must be refused or give finite results, and soon."""

import tempfile
from pathlib import Path

import numpy as np

from ..tables import print_table
from .bad_files import bad_files
from .bad_messages import bad_messages


def fuzz(count: int = 10_000, seed: int = 0, samples: Path | None = None):
    """Half messages and half files. `samples` is a folder of further recordings to damage."""
    rng = np.random.default_rng(seed)
    with tempfile.TemporaryDirectory() as folder:
        rows = [
            ["Messages", *bad_messages(count // 2, rng)],
            [
                "Files",
                *bad_files(
                    count // 2, rng, Path(folder), sorted(samples.iterdir()) if samples else []
                ),
            ],
        ]
    print_table(["Input", "Outcomes", "Slowest, s"], rows, 2)
