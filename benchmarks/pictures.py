"""Figures for the docs."""

from pathlib import Path
from typing import Annotated

import typer
from matplotlib.figure import Figure

Picture = Annotated[Path | None, typer.Option(help="Where to save a PNG picture.")]


def panels(count, **kind):
    figure = Figure(figsize=(3.6 * count if count > 1 else 5.5, 3.4), layout="constrained")
    return figure, figure.subplots(1, count, squeeze=False, subplot_kw=kind)[0]


def save(figure, path):
    if path:
        figure.savefig(path, dpi=80)
