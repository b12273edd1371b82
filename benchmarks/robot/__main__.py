"""Prints the tables of docs/benchmarks/robot.md."""

import typer

from .cameras import calibration, cameras
from .endurance import endurance
from .fuzz import fuzz
from .recovery import flood, restarts

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)
for command in (cameras, calibration, restarts, flood, endurance, fuzz):
    app.command()(command)
app()
