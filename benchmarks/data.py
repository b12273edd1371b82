"""The recordings that benchmarks read."""

from pathlib import Path
from typing import Annotated

import typer

from geodesic_pose_prior import Clip

Data = Annotated[Path, typer.Argument(help="The folder with cmu, accad, ui_prmd and utd_mhad.")]


def clips(data, name, with_depth=False):
    """Each clip of one set, by the name of its file."""
    files = sorted((data / name).glob("*.npz"))
    if not files:
        raise SystemExit(f"there are no clips in {data / name}")
    return {file.stem: Clip.load(file, with_depth) for file in files}
