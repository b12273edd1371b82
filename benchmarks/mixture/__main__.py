"""Prints the tables of docs/benchmarks/mixture.md, and draws their pictures."""

import typer

from .motion import few, motion
from .speed import million, speed
from .synthetic import quadric, sphere

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)
for command in (sphere, quadric, few, motion, speed, million):
    app.command()(command)
app()
