"""Prints the detector's tables of docs/benchmarks.md."""

import typer

from .naming import naming
from .stages import ranges, stages

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)
for command in (stages, ranges, naming):
    app.command()(command)
app()
