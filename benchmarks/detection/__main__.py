"""Prints the detector's tables of docs/benchmarks/depth.md."""

import typer

from .naming import naming
from .stages import cost, picture, ranges, rooms, stages

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)
for command in (rooms, stages, cost, ranges, naming, picture):
    app.command()(command)
app()
